package remedy

import (
	"context"
	"slices"
	"time"

	"swarph/internal/watchdog/rule"
)

// echoPatience is how long the client gets to show the effect of a key.
const echoPatience = 5 * time.Second

func (r Remedy) keyAttempt(kind rule.Action, about string) rule.Attempt {
	return rule.Attempt{Kind: kind, At: r.Now(), Origin: r.Origin, About: about}
}

// TypeLine pastes a line, which then arrives whole in any editing mode, sees it in the
// prompt, and sends one Enter. Text that never shows gets no Enter, and is not echoed.
func (r Remedy) TypeLine(ctx context.Context, kind rule.Action, text, about string) (echoed bool, err error) {
	pane, err := r.Guard(ctx, kind)
	if err != nil {
		return false, err
	}
	a := r.keyAttempt(kind, about)
	a.Text, a.Stage = text, rule.Intended
	shown := func(p rule.Pane) bool { return showsLine(p, a) }

	// A client that has thawed, or a pass that was killed, may have left it there unsent.
	earlier := r.Record().LastLine()
	if earlier.Text == text && earlier.Stage != rule.Entered && showsLine(pane, earlier) {
		a.Leftover = earlier.Leftover
		return true, r.press(ctx, a, shown, r.Enter)
	}

	a.Leftover = len(pane.Typed)
	if err := r.Commit(rule.Attempted(a)); err != nil {
		return false, err
	}
	if _, err := r.Guard(ctx, kind); err != nil {
		return false, err
	}
	if err := r.Paste(ctx, text); err != nil {
		return false, err
	}
	r.await(echoPatience, func() bool {
		pane, err = r.Guard(ctx, kind)
		return shown(pane)
	})
	if err != nil {
		return false, err
	}
	if len(pane.Typed) == a.Leftover {
		a.Stage = rule.Unechoed
		return false, r.Commit(rule.Attempted(a))
	}
	return true, r.press(ctx, a, shown, r.Enter)
}

// showsLine reports that the prompt has grown by exactly an attempt's text.
func showsLine(p rule.Pane, a rule.Attempt) bool {
	return len(p.Typed) == a.Leftover+len(rule.Squeeze(a.Text))
}

// Interrupt sends one Escape, which cancels a hung request and delivers the line that
// is queued. With nothing queued it would leave the cell idle, so then it sends none.
// A line, if one is given, is typed first.
func (r Remedy) Interrupt(ctx context.Context, line, about string) error {
	if line != "" {
		if _, err := r.TypeLine(ctx, rule.Tell, line, about); err != nil {
			return err
		}
		queued := r.await(echoPatience, func() bool { return r.Look(ctx).Queues(line) })
		if !queued {
			return nil // The session took it at once, as it does when the call is a subagent's.
		}
	}
	if r.Look(ctx).Inserting {
		if err := r.leaveInsertMode(ctx); err != nil {
			return err
		}
	}
	return r.press(ctx, r.keyAttempt(rule.Interrupt, about), r.queuesOurLine, r.Escape)
}

// leaveInsertMode sends the extra Escape that vim's INSERT mode takes.
func (r Remedy) leaveInsertMode(ctx context.Context) error {
	due := func(p rule.Pane) bool { return p.Inserting && r.queuesOurLine(p) }
	if err := r.press(ctx, r.keyAttempt(rule.LeaveInsert, ""), due, r.Escape); err != nil {
		return err
	}
	// If the client is frozen in INSERT mode, the next Escape is as harmless as this one.
	r.await(echoPatience, func() bool { return !r.Look(ctx).Inserting })
	return nil
}

func (r Remedy) queuesOurLine(p rule.Pane) bool {
	return slices.ContainsFunc(r.Record().Attempts, func(a rule.Attempt) bool {
		return a.Origin == r.Origin && p.Queues(a.Text)
	})
}

// CloseMenu closes the usage limit's menu, and chooses none of its rows.
func (r Remedy) CloseMenu(ctx context.Context) error {
	menuOpen := func(p rule.Pane) bool { return p.LimitMenu }
	if err := r.press(ctx, r.keyAttempt(rule.CloseMenu, ""), menuOpen, r.Escape); err != nil {
		return err
	}
	r.await(echoPatience, func() bool {
		pane := r.Look(ctx)
		return pane.HasPrompt && !pane.Dialog
	})
	return nil
}
