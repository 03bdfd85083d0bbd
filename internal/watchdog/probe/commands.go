package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/parallel"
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
		"SWARPH_SESSION_ID=" + o.client.Conversation.ID,
		"SWARPH_TMUX_SESSION=" + o.Cell.TmuxSession,
		"SWARPH_MARKER=" + o.Cell.Marker,
		"SWARPH_CURSOR=" + o.Cell.Cursor,
	}
}

// Command prepares one of the operator's lines to run in the cell's directory.
func (o *Cell) Command(line string, state rule.State) command.Cmd {
	cmd := command.Shell(line, slices.Concat(o.Environ, o.Variables(state)), o.Deadline)
	cmd.Dir, _ = parallel.Within(o.Hung, o.Cell.Dir, homePatience, func() string {
		if !file.Exists(o.Cell.Dir) {
			return ""
		}
		return o.Cell.Dir
	})
	return cmd
}

func (o *Cell) askPending(ctx context.Context, seen *rule.Evidence) {
	line := cmp.Or(o.spec.PendingCmd, o.Commands.Pending)
	if seen.Pending = rule.NotAsked; line == "" {
		return
	}
	_, err := o.Command(line, rule.Idle).Output(ctx)
	switch exit, exited := errors.AsType[*command.ExitError](err); {
	case err == nil:
		seen.Pending = rule.WorkPending
	case exited && exit.Code == 1:
		seen.Pending = rule.NothingPending
	default:
		seen.Pending, seen.Notes = rule.PendingUnknown, append(slices.Clip(seen.Notes), "whether work is waiting is unknown: --pending-cmd: "+err.Error())
	}
}
