package remedy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

const (
	respawnPrompt = "[swarph] The watchdog restarted this session. Check what was in flight, then carry on."

	// launcher runs the script in $1 through the login shell, which tmux names in
	// SHELL. A shell is left afterwards, so that the client's last words stay on
	// screen and its exit never takes the tmux session with it.
	launcher = `SWARPH_LAUNCH=$1 "$SHELL" -l -c 'exec /bin/sh "$SWARPH_LAUNCH"'; exec "$SHELL" -l`
)

// Real is the controls of a cell on this machine.
type Real struct{ *probe.Cell }

// Type sends text to the pane, with no Enter.
func (o Real) Type(ctx context.Context, text string) error {
	server, pane := o.Pane()
	return server.Type(ctx, pane, text)
}

// Enter presses Enter in the pane.
func (o Real) Enter(ctx context.Context) error {
	server, pane := o.Pane()
	return server.Enter(ctx, pane)
}

// Signal signals a process, unless its pid has a new owner.
func (Real) Signal(id rule.ProcessID, signal syscall.Signal) error { return proc.ID(id).Signal(signal) }

// Alive looks at a process now.
func (Real) Alive(id rule.ProcessID) bool { return proc.ID(id).Alive() }

// Prepare writes the launch script.
func (o Real) Prepare(record rule.Record, state rule.State) (start func(context.Context) error, err error) {
	cell, server := o.Cell.Cell, o.Tmux(record.Client)
	script, err := o.script(record.Client, state)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		if _, err := os.Stat(server.Native); err == nil && !o.Alive(record.Client.Server) {
			server.Program = server.Native // The user's tmux may be unable to attach to another's server.
		}
		return server.Open(ctx, cell.TmuxSession, cell.Dir, []string{"/bin/sh", "-c", launcher, "sh", store.ScriptPath(o.Env, cell.Role)})
	}, store.WriteScript(o.Env, cell.Role, []byte(script))
}

// script is what the new pane runs. It is a file, because launch flags can be
// longer than a tmux command may be.
func (o Real) script(c rule.Client, state rule.State) (string, error) {
	if _, err := os.Stat(o.Cell.Cell.Dir); err != nil {
		return "", err
	}
	if !file.SameDir(c.Dir, o.Cell.Cell.Dir) {
		return "", fmt.Errorf("its client was started in %s, but the cell is now in %s; start it there by hand", c.Dir, o.Cell.Cell.Dir)
	}
	prompt := respawnPrompt
	if queued := claude.Undelivered(c.ConfigDir, c.SessionID, rule.NudgeText); len(queued) > 0 {
		prompt += fmt.Sprintf("\n\nThese messages were queued and never reached you:\n\n%.16000s", strings.Join(queued, "\n\n"))
	}
	var variables, args []string
	if c.Path != "" {
		variables = append(variables, "PATH="+c.Path)
	}
	if c.ConfigDir != claude.DefaultConfigDir(o.Env.Home()) {
		variables = append(variables, "CLAUDE_CONFIG_DIR="+c.ConfigDir)
	}
	if o.Cell.Cell.File == "" {
		variables = append(variables, string(hooks.SourceSelfVariable)+"="+string(o.Cell.Cell.Role))
	}
	switch {
	case o.Commands.Respawn != "":
		variables, args = slices.Concat(variables, o.Variables(state), []string{"SWARPH_PROMPT=" + prompt}), []string{"/bin/sh", "-c", o.Commands.Respawn}
	case len(c.Program) == 0:
		return "", errors.New("no pass saw how its client was launched; start it by hand once, or give --respawn-cmd")
	default:
		if _, err := os.Stat(c.Program[0]); err != nil {
			return "", fmt.Errorf("its client cannot be started again: %w", err)
		}
		resumable, err := claude.Resumable(c.ConfigDir, c.SessionID)
		if err != nil {
			return "", err
		}
		// The prompt goes first, or a flag with many values would swallow it.
		args = append(slices.Clone(c.Program), prompt)
		if resumable {
			args = append(args, "--resume", c.SessionID)
		}
		args = append(args, c.Flags...)
	}
	lines := []string{"cd " + command.Quote(o.Cell.Cell.Dir) + " || exit", "unset SWARPH_LAUNCH"}
	for _, variable := range variables {
		lines = append(lines, "export "+command.Quote(variable))
	}
	return strings.Join(append(lines, "exec "+command.Join(args...)), "\n") + "\n", nil
}
