package probe

import (
	"context"
	"errors"
	"os"
	"slices"

	"swarph/internal/command"
	"swarph/internal/watchdog/rule"
)

// Commands are the operator's shell lines. "" is none.
type Commands struct{ Pending, Notify, Respawn string }

// Variables is how a cell's details reach a command. They are never spliced in.
func (o *Cell) Variables(state rule.State) []string {
	return []string{
		"SWARPH_CELL=" + string(o.Cell.Role),
		"SWARPH_CELL_DIR=" + o.Cell.Dir,
		"SWARPH_STATE=" + state.String(),
		"SWARPH_SESSION_ID=" + o.client.SessionID,
		"SWARPH_TMUX_SESSION=" + o.Cell.TmuxSession,
		"SWARPH_MARKER=" + o.Cell.Marker,
		"SWARPH_CURSOR=" + o.Cell.Cursor,
	}
}

// Command prepares one of the operator's lines to run in the cell's directory.
func (o *Cell) Command(line string, state rule.State) command.Cmd {
	cmd := command.Shell(line, slices.Concat(o.Environ, o.Variables(state)), o.Deadline)
	if _, err := os.Stat(o.Cell.Dir); err == nil {
		cmd.Dir = o.Cell.Dir
	}
	return cmd
}

func (o *Cell) askPending(ctx context.Context) rule.Pending {
	if o.Commands.Pending == "" {
		return rule.NotAsked
	}
	_, err := o.Command(o.Commands.Pending, rule.Idle).Output(ctx)
	if err == nil {
		return rule.WorkPending
	}
	if exit, ok := errors.AsType[*command.ExitError](err); ok && exit.Code == 1 {
		return rule.NothingPending
	}
	o.note("whether work is waiting is unknown: --pending-cmd: %v", err)
	return rule.PendingUnknown
}
