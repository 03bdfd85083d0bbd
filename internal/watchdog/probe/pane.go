package probe

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// terminal is where a live session can be seen and typed into.
type terminal struct {
	server tmux.Server
	pane   tmux.Pane
	// session is the session file as it was when the cell was judged.
	session claude.Session
	// viewer is the client in the pane. It is zero for a parked session that no pane has open.
	viewer proc.ID
}

// readPane reads, at this moment, everything that typing depends on.
func readPane(ctx context.Context, t terminal) rule.Pane {
	if t.viewer.PID == 0 {
		return rule.Pane{Read: true, Obstacle: "it is open in no pane of its tmux session"}
	}
	pane, lines, err := t.server.Look(ctx, t.pane)
	now := claude.ReadSession(t.session.ConfigDir, t.session.PID)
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

	client, _ := proc.Find(t.viewer.PID)
	root, _ := proc.Find(pane.PID)
	switch {
	case client.ID != t.viewer || !client.Foreground || client.Terminal != root.Terminal:
		seen.Obstacle = "the client is not the pane's foreground process"
	case pane.InMode:
		seen.Obstacle = "its pane is in copy mode"
	case pane.Diverted:
		seen.Obstacle = "its pane's input is switched off or synchronized with others"
	}
	seen.MovedOn = now.ID != t.session.ID || now.ParkedJobID != "" || !now.StatusSince.Equal(t.session.StatusSince)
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
func watchPane(ctx context.Context, t terminal, first rule.Pane) rule.Pane {
	pane := first
	for end := time.Now().Add(rule.MotionTime); pane.Output == first.Output && time.Now().Before(end) && ctx.Err() == nil; {
		time.Sleep(rule.MotionTime / 10)
		pane = readPane(ctx, t)
	}
	pane.Watched, pane.Grew = true, pane.Output != first.Output && pane.Output != ""
	return pane
}
