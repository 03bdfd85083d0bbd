package probe

import (
	"cmp"
	"context"
	"errors"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

const movedOn = "it has moved on since it was judged"

// readPane reads, at this moment, everything that typing depends on.
func (o *Cell) readPane(ctx context.Context) rule.Pane {
	pane, screen, err := o.at.server.Look(ctx, o.at.pane)
	session := claude.ReadSession(o.session.ConfigDir, o.process.PID)
	if err = errors.Join(err, session.Err); err != nil {
		return rule.Pane{Read: true, Fault: "its pane cannot be read: " + err.Error()}
	}
	client, _ := proc.Find(o.process.PID)
	root, _ := proc.Find(pane.PID)
	typed, recognised := claude.ReadPrompt(screen, pane.CursorY)

	seen := rule.Pane{Read: true, Typed: typed, LastInput: pane.LastInput, LastVisit: pane.LastVisit}
	switch {
	case client.ID != o.process || !client.Foreground || client.Terminal != root.Terminal:
		seen.Obstacle = "the client is not the pane's foreground process"
	case pane.InMode:
		seen.Obstacle = "its pane is in copy mode"
	case pane.Diverted:
		seen.Obstacle = "its pane's input is switched off or synchronized with others"
	case session.Status == claude.Waiting:
		seen.Obstacle = "a dialog is open"
	case session.ID != o.session.ID || !session.StatusSince.Equal(o.session.StatusSince):
		seen.Obstacle = movedOn
	case !recognised:
		seen.Obstacle = "no prompt can be recognised on its screen"
	}
	return seen
}

// Look is the pane as a remedy must see it, just before it acts: the hook may have
// run since the cell was judged.
func (o *Cell) Look(ctx context.Context) rule.Pane {
	pane, moved := o.readPane(ctx), false
	err := readJournal(o.Env, o.Cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		fresh := e.Time.After(o.clock.Wall) && e.Time.After(o.last.Time) && !rule.InFuture(e.Time, time.Now())
		moved = moved || fresh && !o.byGuest(e)
		return fresh
	})
	if moved || err != nil {
		pane.Obstacle = cmp.Or(pane.Obstacle, movedOn)
	}
	return pane
}

// Pane is the live session's pane, and its server.
func (o *Cell) Pane() (tmux.Server, tmux.PaneID) { return o.at.server, o.at.pane.ID }
