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
	if slices.ContainsFunc(call.Env, func(variable string) bool { return strings.HasPrefix(variable, "MANAGERPID=") }) {
		scoped := call
		scoped.Args = []string{"systemd-run", "--user", "--scope", "--quiet", "--collect", "--description=tmux server started by swarph", "/bin/sh"}
		// Newer systemd-runs expand variables in their arguments.
		scoped.Stdin = "echo scoped; exec " + command.Join(call.Args...) + " </dev/null\n"
		out, err := scoped.Output(ctx)
		if out, ran := bytes.CutPrefix(out, []byte("scoped\n")); ran {
			if exit, failed := errors.AsType[*command.ExitError](err); failed {
				exit.Program = "tmux"
			}
			return out, err
		}
	}
	// A manager that gives us no scope gives the panes none either, and our unit's KillMode spares them.
	return call.Output(ctx)
}
