package probe

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// readPane reads, at this moment, everything that typing depends on.
func (o *Cell) readPane(ctx context.Context) rule.Pane {
	if o.viewer == nil {
		return rule.Pane{Read: true, Obstacle: "it is open in no pane of its tmux session"}
	}
	pane, lines, err := o.at.server.Look(ctx, o.at.pane)
	now := claude.ReadSession(o.session.ConfigDir, o.session.PID)
	if err = errors.Join(err, now.Err); err != nil {
		return rule.Pane{Read: true, Fault: "its pane cannot be read: " + err.Error()}
	}
	seen := rule.Pane{Read: true, LastInput: pane.LastInput, LastVisit: pane.LastVisit, Dialog: now.Status == claude.Waiting}
	if now.Background && !isOpenIn(pane, now) {
		seen.Obstacle = "it is parked, and its pane does not have it open"
		return seen
	}
	screen := claude.ReadScreen(lines, pane.CursorY)
	seen.HasPrompt, seen.LimitMenu, seen.Inserting = screen.HasPrompt, screen.LimitMenu, screen.Inserting
	seen.Typed, seen.Queued, seen.Output, seen.Retry = screen.Typed, screen.Queued, screen.Output, screen.Retry

	client, _ := proc.Find(o.viewer.PID)
	root, _ := proc.Find(pane.PID)
	switch {
	case client.ID != o.viewer.process || !client.Foreground || client.Terminal != root.Terminal:
		seen.Obstacle = "the client is not the pane's foreground process"
	case pane.InMode:
		seen.Obstacle = "its pane is in copy mode"
	case pane.Diverted:
		seen.Obstacle = "its pane's input is switched off or synchronized with others"
	}
	seen.MovedOn = now.ID != o.session.ID || now.ParkedJobID != "" || !now.StatusSince.Equal(o.session.StatusSince)
	return seen
}

// isOpenIn reports whether a pane that shows a background session shows this one. The
// title is not always set, so it is asked only when another session is open somewhere.
func isOpenIn(pane tmux.Pane, s claude.Session) bool {
	all, err := claude.ReadSessions(s.ConfigDir)
	rival := err != nil || slices.ContainsFunc(all, func(other claude.Session) bool {
		p, listed := proc.Find(other.PID)
		return other.PID != s.PID && other.Background && !other.Unwatched && listed && other.WrittenBy(p.ID)
	})
	return !s.Unwatched && (!rival || s.Name != "" && strings.HasSuffix(pane.Title, s.Name))
}

// watchPane looks for a while at a pane that no earlier pass has seen in this silence.
func (o *Cell) watchPane(ctx context.Context, first rule.Pane) rule.Pane {
	pane := first
	for end := time.Now().Add(rule.MotionTime); pane.Output == first.Output && time.Now().Before(end) && ctx.Err() == nil; {
		time.Sleep(rule.MotionTime / 10)
		pane = o.readPane(ctx)
	}
	pane.Watched, pane.Grew = true, pane.Output != first.Output && pane.Output != ""
	return pane
}

// Look is the pane as a remedy must see it, just before it acts: the session may have
// shown life since the cell was judged.
func (o *Cell) Look(ctx context.Context) rule.Pane {
	pane, moved, read := o.readPane(ctx), false, 0
	err := readJournal(o.Env, o.Cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		known := slices.ContainsFunc(o.own, func(own hooks.Entry) bool { return own.Time.Equal(e.Time) })
		fresh := e.Time.After(o.clock.Wall) && !rule.InFuture(e.Time, time.Now())
		moved = fresh && !known && !o.byGuest(e)
		read++
		return !moved && (fresh || read < recentEntries)
	})
	// A tool's result, or the model's words, fire no hook.
	if turn, _ := o.readOwnTurn(); moved || err != nil || !turn.Moved.Equal(o.seen.Turn.Moved) {
		pane.MovedOn = true
	}
	return pane
}

// Pane is the live session's pane, and its server.
func (o *Cell) Pane() (tmux.Server, tmux.PaneID) { return o.at.server, o.at.pane.ID }
