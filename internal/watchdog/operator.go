package watchdog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"swarph/internal/command"
	"swarph/internal/message"
)

// Commands are the operator's shell lines. "" is none.
type Commands struct{ Pending, Notify, Respawn string }

// variables is how a cell's details reach a command. They are never spliced in.
func (o *observation) variables(v Verdict) []string {
	return []string{
		"SWARPH_CELL=" + string(o.cell.Role),
		"SWARPH_CELL_DIR=" + o.cell.Dir,
		"SWARPH_STATE=" + v.State.String(),
		"SWARPH_SESSION_ID=" + o.seen.Memory.Client.SessionID,
		"SWARPH_TMUX_SESSION=" + o.cell.TmuxSession,
		"SWARPH_MARKER=" + o.cell.Marker,
		"SWARPH_CURSOR=" + o.cell.Cursor,
	}
}

func (o *observation) runCommand(ctx context.Context, line string, v Verdict, more ...string) error {
	cmd := command.Shell(line, slices.Concat(o.Environ, o.variables(v), more), o.Deadline)
	if _, err := os.Stat(o.cell.Dir); err == nil {
		cmd.Dir = o.cell.Dir
	}
	_, err := cmd.Output(ctx)
	return err
}

func (o *observation) askPending(ctx context.Context) Pending {
	if o.Commands.Pending == "" {
		return NotAsked
	}
	err := o.runCommand(ctx, o.Commands.Pending, Verdict{State: Idle})
	if err == nil {
		return WorkPending
	}
	if exit, ok := errors.AsType[*command.ExitError](err); ok && exit.Code == 1 {
		return NothingPending
	}
	o.note("whether work is waiting is unknown: --pending-cmd: %v", err)
	return PendingUnknown
}

func (o *observation) notify(ctx context.Context, v Verdict) error {
	if o.Commands.Notify == "" {
		return nil
	}
	text := fmt.Sprintf("%s is %s (%s): %s", o.cell.Role, v.State, v.Notice, strings.Join(v.Evidence, "; "))
	if err := o.runCommand(ctx, o.Commands.Notify, v, "SWARPH_NOTICE="+string(v.Notice), "SWARPH_MESSAGE="+message.Line(text)); err != nil {
		return fmt.Errorf("--notify-cmd: %w", err)
	}
	return nil
}
