package tmux

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"swarph/internal/command"
)

// outsideOurUnit makes a call that may start a server. From tmux 3.7 a pane is PartOf=
// its server's systemd unit, so under a user manager the call gets a scope of its own.
// Elsewhere it must not: a scope would tie the cells to a manager that ends at logout.
func outsideOurUnit(ctx context.Context, call command.Cmd) ([]byte, error) {
	namesManager := func(variable string) bool { return strings.HasPrefix(variable, "MANAGERPID=") }
	if !slices.ContainsFunc(call.Env, namesManager) {
		return call.Output(ctx)
	}
	// By default, systemd ends a whole scope when the kernel kills one process in it for
	// lack of memory. A systemd that is too old to do that refuses the property.
	for _, properties := range [][]string{{"--property=OOMPolicy=continue"}, nil} {
		out, err := inScope(ctx, call, properties)
		if !errors.Is(err, errNoScope) {
			return out, err
		}
	}
	// A manager that gives the server no scope gives the panes none either,
	// and the unit's KillMode spares them.
	return call.Output(ctx)
}

// errNoScope reports that systemd gave no scope, and so tmux was not run.
var errNoScope = errors.New("systemd gave no scope")

// inScope makes a call in a new scope of the user's manager.
func inScope(ctx context.Context, call command.Cmd, properties []string) ([]byte, error) {
	scoped := call
	scoped.Args = slices.Concat(
		[]string{"systemd-run", "--user", "--scope", "--quiet", "--collect"},
		properties,
		[]string{"--description=tmux server started by swarph", "/bin/sh"},
	)
	// The call goes to a shell's input, since newer systemd-runs expand variables in their
	// arguments. The first line of output tells tmux's failure from systemd-run's.
	scoped.Stdin = "echo scoped; exec " + command.Join(call.Args...) + " </dev/null\n"
	out, err := scoped.Output(ctx)
	out, ran := bytes.CutPrefix(out, []byte("scoped\n"))
	if !ran {
		return nil, errNoScope
	}
	exit, failed := errors.AsType[*command.ExitError](err)
	if failed {
		exit.Program = "tmux"
	}
	return out, err
}
