package remedy

import (
	"context"
	"slices"
	"syscall"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// Real is the controls of a cell on this machine.
type Real struct {
	*probe.Cell
	Machine *probe.Machine
	// Boot is the one in which the cell was observed.
	Boot string
}

// Paste sends text to the pane, with no Enter.
func (o Real) Paste(ctx context.Context, text string) error {
	server, pane := o.Pane()
	return server.Paste(ctx, pane, text)
}

// Enter presses Enter in the pane.
func (o Real) Enter(ctx context.Context) error {
	server, pane := o.Pane()
	return server.Enter(ctx, pane)
}

// Escape presses Escape in the pane.
func (o Real) Escape(ctx context.Context) error {
	server, pane := o.Pane()
	return server.Escape(ctx, pane)
}

// Signal signals a process, unless it is gone or its pid has a new owner.
func (Real) Signal(id rule.ProcessID, signal syscall.Signal) error { return proc.ID(id).Signal(signal) }

// Alive looks at a process now.
func (Real) Alive(id rule.ProcessID) bool { return proc.ID(id).Alive() }

// StopJob runs "claude stop", which returns before the session has ended.
func (o Real) StopJob(ctx context.Context, c rule.Client) error {
	home, configDir := o.Machine.Env.Home(), c.Conversation.ConfigDir
	env := []string{"HOME=" + home, "PATH=" + c.Launch.Path}
	if !file.SameDir(configDir, claude.DefaultConfigDir(home)) {
		env = append(env, "CLAUDE_CONFIG_DIR="+configDir)
	}
	program := c.Launch.Program
	if len(program) == 0 || !file.Exists(program[0]) {
		program = []string{command.Find("claude", c.Launch.Path)}
	}
	args := slices.Concat(program, []string{"stop", c.Place.Job})
	_, err := command.Cmd{Args: args, Env: env, Dir: "/", Deadline: o.Machine.Deadline}.Output(ctx)
	return err
}

// Open starts the planned client in a pane.
func (Real) Open(ctx context.Context, plan launch.Plan) error { return plan.Open(ctx) }

// ProcessesToStop are the recorded client and what it has started, or a launch that never came up.
func (o Real) ProcessesToStop(r rule.Record) ([]rule.ProcessID, error) {
	ids, err := probe.ProcessesToStop(r, o.Boot)
	if err != nil || o.Evidence().Presence != rule.Starting {
		return ids, err
	}
	launched, err := probe.Launched(o.Machine.Env, o.Identity.Cell.Role)
	return append(ids, launched...), err
}
