package probe

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"swarph/internal/claude"
	"swarph/internal/message/span"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// explainEnd tells a client that was lost from one that a person ended. Where that
// cannot be told, it was a person.
func (o *Cell) explainEnd(ctx context.Context) {
	c := o.client
	if o.seen.OnlyGuests {
		return
	}
	presence, how, respawn := rule.Lost, "", o.record.Respawn
	o.seen.CameAndWent = respawn.Begun && !respawn.Launched.IsZero() &&
		(o.seen.Turn.Responded.After(respawn.Launched) || claude.EndedByPerson(c.Conversation.ConfigDir, c.Conversation.ID, respawn.Launched))
	if o.seen.CameAndWent && c.Process.ProcessID == respawn.Old {
		// No look saw the new client, and the file that the old one left says nothing of it.
		o.session, o.client.Process.Started = &session{}, respawn.Launched
		o.client.Conversation.Seen = respawn.Launched
	}
	switch parked := c.Place.Job != ""; {
	case respawn.Begun && !o.seen.CameAndWent:
		how = "is gone, and its respawn did not finish"
	case o.session.PID != 0:
		how = "is gone, and left its session file behind"
	case claude.EndedByPerson(c.Conversation.ConfigDir, c.Conversation.ID, o.lastKnownAlive()):
		presence, how = rule.ExitedCleanly, "was ended from its keyboard"
	case c.Process.Boot != o.clock.Boot:
		how = "ran before the machine was last started"
	case !parked && !o.table.Has(proc.ID(c.Place.Server)):
		how = "is gone, and so is its tmux server"
	case !parked && o.signalled(ctx):
		how = "was ended by a signal in the middle of a turn"
	default:
		presence, how = rule.ExitedCleanly, "exited cleanly"
	}
	o.seen.Presence, o.seen.Whereabouts = presence, fmt.Sprintf("its client (pid %d) %s", c.Process.PID, how)
}

// exitTime is how long a client may still be seen alive after the key that ends it.
const exitTime = 5 * time.Second

// lastKnownAlive leaves out an interruption that the client is known to have outlived.
func (o *Cell) lastKnownAlive() time.Time {
	if seen := o.client.Conversation.Seen.Add(-exitTime); seen.After(o.client.Process.Started) {
		return seen
	}
	return o.client.Process.Started
}

// signalled reports a turn cut short in a pane that is still there, with nobody at the
// keyboard since the client was last seen. Only that tells a signal from Ctrl-D.
func (o *Cell) signalled(ctx context.Context) bool {
	// A person who comes to look at a dead cell has not ended it.
	for _, w := range []rule.Watch{o.record.Watch, o.record.DryWatch} {
		if w.State == rule.Dead.String() && w.Checked.After(o.client.Conversation.Seen) && !o.seen.CameAndWent {
			return true
		}
	}
	if turn := o.seen.Turn; turn.Over || !turn.Moved.After(o.client.Process.Started) {
		return false
	}
	panes, err := o.list(ctx, o.Tmux(o.client))
	o.failed(err)
	seen := o.client.Conversation.Seen
	return slices.ContainsFunc(panes, func(pane tmux.Pane) bool {
		return string(pane.ID) == o.client.Place.Pane && !pane.LastVisit.After(seen) && pane.LastInput.Before(seen.Add(-exitTime))
	})
}

// longestPause is the longest sleep that is taken for a restart loop's.
const longestPause = 5 * time.Minute

// findRestartLoop looks for a shell in the old pane that is pausing, as in "while true; do
// claude; sleep 5; done". A client of ours beside its next would make two writers.
func (o *Cell) findRestartLoop(ctx context.Context) {
	for pid, p := range o.table {
		if p.Name != "sleep" || !p.Foreground || o.client.Process.Boot != o.clock.Boot {
			continue
		}
		launch, _ := proc.ReadLaunch(pid)
		if len(launch.Args) < 2 {
			continue
		}
		pause, err := span.Parse(launch.Args[1], true)
		if err != nil || pause > longestPause || launch.Getenv("CLAUDE_PID") == strconv.Itoa(o.client.Process.PID) {
			continue
		}
		at, found := o.onOwnServer(ctx, pid, launch)
		if found && at.pane.PID != pid && string(at.pane.ID) == o.client.Place.Pane && at.pane.ServerPID == o.client.Place.Server.PID {
			o.seen.BlockingGuest, o.seen.Looping = fmt.Sprintf("what may be a restart loop in its pane (pid %d, sleep)", pid), true
		}
	}
}
