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
func readPane(ctx context.Context, t terminal) rule.Pane { return readPaneWith(ctx, t, t.server.Look) }

// paneLooker returns a pane and its visible lines.
type paneLooker func(context.Context, tmux.Pane) (tmux.Pane, []string, error)

func readPaneWith(ctx context.Context, t terminal, look paneLooker) rule.Pane {
	if t.viewer.PID == 0 {
		return rule.Pane{Read: true, Obstacle: "it is open in no pane of its tmux session"}
	}
	pane, lines, err := look(ctx, t.pane)
	session := claude.ReadSession(t.session.ConfigDir, t.session.PID)
	if err := errors.Join(err, session.Err); err != nil {
		return rule.Pane{Read: true, Fault: "its pane cannot be read: " + err.Error()}
	}
	if session.Background && !isOpenIn(pane, session) {
		return rule.Pane{Read: true, Obstacle: "it is parked, and its pane does not have it open"}
	}

	screen := claude.ReadScreen(lines, claude.Cursor{X: pane.CursorX, Y: pane.CursorY})
	if screen.MayBeHint && untouchedSincePrompt(pane.LastKey(), session) {
		screen.Typed, screen.MayBeHint = "", false
	}
	seen := rule.Pane{
		Read:             true,
		Obstacle:         obstacleToKeys(pane, t.viewer),
		MovedOn:          hasMovedOn(t.session, session),
		LastInput:        pane.LastInput,
		LastVisit:        pane.LastVisit,
		LastServerInput:  pane.LastServerInput,
		Dialog:           session.Status == claude.Waiting,
		LimitMenu:        screen.LimitMenu,
		HasPrompt:        screen.HasPrompt,
		Mode:             screen.Mode,
		Inserting:        screen.Inserting,
		Typed:            screen.Typed,
		Queued:           screen.Queued,
		MayBeHint:        screen.MayBeHint,
		Stashed:          screen.Stashed,
		Tokens:           screen.Tokens,
		TokensCrowdedOut: screen.TokensCrowdedOut,
		Output:           screen.Output,
		Hook:             screen.Hook,
		Retry:            screen.Retry,
	}
	if pane.Controlled {
		seen.UnattributedKey = pane.LastKey()
	}
	return seen
}

func hasMovedOn(before, now claude.Session) bool {
	return now.ID != before.ID || now.ParkedJobID != "" || !now.StatusSince.Equal(before.StatusSince)
}

// obstacleToKeys says why keys sent to the pane would not reach the client alone, or returns "".
func obstacleToKeys(pane tmux.Pane, viewer proc.ID) string {
	client, _ := proc.Find(viewer.PID)
	root, _ := proc.Find(pane.PID)
	switch {
	case client.ID != viewer || !client.Foreground || client.Terminal != root.Terminal:
		return "the client is not the pane's foreground process"
	case pane.InMode:
		return "its pane is in copy mode"
	case pane.Diverted:
		return "its pane's input is switched off or synchronized with others"
	}
	return ""
}

// untouchedSincePrompt reports that no key has come since the Enter that began the last
// turn, so that text in the prompt is the client's own. After a very short turn the
// terminal's time is too coarse to tell.
func untouchedSincePrompt(lastKey time.Time, s claude.Session) bool {
	return !lastKey.IsZero() && !lastKey.After(s.Prompted) && s.StatusSince.Sub(lastKey) > tmux.KeyResolution
}

// isOpenIn reports whether a pane that shows a background session shows this one. The
// title is not always set, so it is asked only when another session is open somewhere.
func isOpenIn(pane tmux.Pane, s claude.Session) bool {
	if s.Unwatched {
		return false
	}
	all, err := claude.ReadSessions(s.ConfigDir)
	anotherIsOpen := slices.ContainsFunc(all, func(other claude.Session) bool {
		p, listed := proc.Find(other.PID)
		return other.PID != s.PID && other.Background && !other.Unwatched && listed && other.WrittenBy(p.ID)
	})
	if err == nil && !anotherIsOpen {
		return true
	}
	return s.Name != "" && strings.HasSuffix(pane.Title, s.Name)
}

// watchPane looks at a pane until its response grows, or has stood still for long enough.
func watchPane(ctx context.Context, t terminal, first rule.Pane) rule.Pane {
	const interval = 300 * time.Millisecond
	pane := first
	end := time.Now().Add(first.StillTime())
	for !pane.Grew && time.Now().Before(end) && ctx.Err() == nil {
		time.Sleep(interval)
		pane = readPane(ctx, t)
		pane.Grew = pane.ShowsMoreThan(first.Output, first.Tokens)
	}
	pane.Watched = true
	return pane
}
