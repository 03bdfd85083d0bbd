package watchdog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/rule"
)

// dirPatience is how long a cell's directory may take to answer before a command runs elsewhere.
const dirPatience = 2 * time.Second

// Commands are the operator's shell lines. "" is none.
type Commands struct{ Pending, Respawn string }

// variables is how a cell's details reach a command. They are never spliced into its text.
func (c *realCell) variables(state rule.State) []string {
	cell := c.Identity.Cell
	return []string{
		"SWARPH_CELL=" + string(cell.Role),
		"SWARPH_CELL_DIR=" + cell.Dir,
		"SWARPH_STATE=" + state.String(),
		"SWARPH_SESSION_ID=" + cmp.Or(c.seen.Observed.Client.Conversation.ID, c.record.Client.Conversation.ID),
		"SWARPH_TMUX_SESSION=" + cell.TmuxSession,
		"SWARPH_MARKER=" + cell.Marker,
		"SWARPH_CURSOR=" + cell.Cursor,
	}
}

// workDir is where the operator's commands run: the cell's directory, or "" if that cannot be used.
func (c *realCell) workDir() string {
	dir := c.Identity.Cell.Dir
	exists, _ := parallel.Within(c.dog.Machine.Hung, dir, dirPatience, func() bool { return file.Exists(dir) })
	if !exists {
		return ""
	}
	return dir
}

// command prepares one of the operator's lines to run for the cell.
func (c *realCell) command(line string, state rule.State) command.Cmd {
	cmd := command.Shell(line, slices.Concat(c.dog.Machine.Environ, c.variables(state)), c.dog.Machine.Deadline)
	cmd.Dir = c.workDir()
	return cmd
}

// askPending asks the operator's command whether work is waiting for the cell.
func (c *realCell) askPending(ctx context.Context) (rule.Pending, error) {
	line := cmp.Or(c.Settings.PendingCmd, c.dog.Commands.Pending)
	if line == "" {
		return rule.NotAsked, nil
	}
	_, err := c.command(line, rule.Idle).Output(ctx)
	if err == nil {
		return rule.WorkPending, nil
	}
	if exit, exited := errors.AsType[*command.ExitError](err); exited && exit.Code == 1 {
		return rule.NothingPending, nil
	}
	return rule.PendingUnknown, err
}
