package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
)

const (
	// nudgeText starts with no character that switches the prompt's mode, and
	// names no command, should a shell ever come to hold it.
	nudgeText    = "[swarph] Watchdog check: carry on, and take any waiting work."
	echoPatience = 5 * time.Second
	pollInterval = 100 * time.Millisecond
)

// errLeftAlone reports a condition for typing that did not hold at the last moment.
var errLeftAlone = errors.New("left alone")

// readPane reads, at this moment, everything that typing depends on.
func (o *observation) readPane(ctx context.Context) Pane {
	pane, screen, err := o.at.server.Look(ctx, o.at.pane)
	session := claude.ReadSession(o.seen.Session.ConfigDir, o.process.PID)
	if err = errors.Join(err, session.Err); err != nil {
		return Pane{Read: true, Fault: "its pane cannot be read: " + err.Error()}
	}
	client, _ := proc.Find(o.process.PID)
	root, _ := proc.Find(pane.PID)
	typed, recognised := claude.ReadPrompt(screen, pane.CursorY)

	seen := Pane{Read: true, Typed: typed, LastInput: pane.LastInput, LastVisit: pane.LastVisit}
	switch {
	case client.ID != o.process || !client.Foreground || client.Terminal != root.Terminal:
		seen.Obstacle = "the client is not the pane's foreground process"
	case pane.InMode:
		seen.Obstacle = "its pane is in copy mode"
	case pane.Diverted:
		seen.Obstacle = "its pane's input is switched off or synchronized with others"
	case session.Status == claude.Waiting:
		seen.Obstacle = "a dialog is open"
	case o.movedOn(session):
		seen.Obstacle = "it has moved on since it was judged"
	case !recognised:
		seen.Obstacle = "no prompt can be recognised on its screen"
	}
	return seen
}

// movedOn reports whether the session has shown life since the evidence was read.
func (o *observation) movedOn(now claude.Session) bool {
	moved := now.ID != o.seen.Session.ID || !now.StatusSince.Equal(o.seen.Session.StatusSince)
	err := hooks.ReadJournal(o.Env, o.cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		fresh := e.Time.After(o.clock.Wall) && e.Time.After(o.last.Time) && !inFuture(e.Time, time.Now())
		moved = moved || fresh && !o.byGuest(e)
		return fresh
	})
	return moved || err != nil
}

// typeLine sends the text, sees it in the prompt, and then sends Enter on its own,
// once. Text that never shows gets no Enter. It never sends Escape.
func (o *observation) typeLine(ctx context.Context, text string, action Action) error {
	memory := &o.seen.Memory
	record := func(stage Stage) error {
		memory.Nudge.Stage = stage
		return o.save(o.cell.Role, *memory)
	}
	look := func() (Pane, error) {
		pane := o.readPane(ctx)
		if pane.Fault != "" {
			return pane, errors.New(pane.Fault)
		}
		if obstacle := pane.obstacle(memory.Nudge, action, o.Policy.PaneActivity, time.Now()); obstacle != "" {
			return pane, fmt.Errorf("%w: %s", errLeftAlone, obstacle)
		}
		return pane, nil
	}

	// The record comes before the look, so that no disk stands between look and keys.
	earlier := memory.Nudge
	memory.Nudge = Nudge{At: time.Now().Round(0), Text: text, Stage: Intended}
	if err := record(Intended); err != nil {
		return err
	}
	pane, err := look()
	if err == nil && pane.Typed != "" && earlier.Stage == Entered {
		err = fmt.Errorf("%w: its prompt still holds a line that has had its Enter", errLeftAlone)
	}
	if err != nil {
		memory.Nudge = earlier
		return errors.Join(err, record(earlier.Stage))
	}
	if pane.Typed == "" {
		if err := o.at.server.Type(ctx, o.at.pane.ID, text); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(echoPatience); pane.Typed != squeeze(text) && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
		pane, err = look()
	}
	switch {
	case err != nil:
		return err
	case pane.Typed == "":
		return record(Unechoed)
	}

	// Once this is on record, no later pass can send a second Enter.
	if err := record(Entered); err != nil {
		return err
	}
	memory.Nudge.Stage = Intended
	if pane, err = look(); err != nil || pane.Typed != squeeze(text) {
		return errors.Join(cmp.Or(err, fmt.Errorf("%w: its prompt changed", errLeftAlone)), record(Intended))
	}
	memory.Nudge.Stage = Entered
	return o.at.server.Enter(ctx, o.at.pane.ID)
}
