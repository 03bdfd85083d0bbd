package remedy

import (
	"context"
	"slices"
	"time"

	"swarph/internal/watchdog/rule"
)

const echoPatience = 5 * time.Second

// TypeLine pastes a line, which then arrives whole in any editing mode, sees it in the
// prompt, and sends one Enter. Text that never shows gets no Enter, and is not echoed.
func (r Remedy) TypeLine(ctx context.Context, kind rule.Action, text, about string) (echoed bool, err error) {
	pane, err := r.Guard(ctx, kind)
	if err != nil {
		return false, err
	}
	a := rule.Attempt{Kind: kind, At: r.Now(), Origin: r.Origin, About: about, Text: text, Stage: rule.Intended, Leftover: len(pane.Typed)}
	shown := func(p rule.Pane) bool { return len(p.Typed) == a.Leftover+len(rule.Squeeze(text)) }
	// A client that has thawed, or a pass that was killed, may have left it there unsent.
	if earlier := r.Record().LastLine(); earlier.Text == text && earlier.Stage != rule.Entered && len(pane.Typed) > earlier.Leftover {
		if a.Leftover = earlier.Leftover; shown(pane) {
			return true, r.press(ctx, a, shown, r.Enter)
		}
		a.Leftover = len(pane.Typed)
	}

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
	switch {
	case err != nil:
		return false, err
	case len(pane.Typed) == a.Leftover:
		a.Stage = rule.Unechoed
		return false, r.Commit(rule.Attempted(a))
	}
	return true, r.press(ctx, a, shown, r.Enter)
}

// Interrupt sends one Escape, which cancels a hung request and delivers the line that
// is queued. With nothing queued it would leave the cell idle, so then it sends none.
// A line, if one is given, is typed first.
func (r Remedy) Interrupt(ctx context.Context, line, about string) error {
	if line != "" {
		if _, err := r.TypeLine(ctx, rule.Tell, line, about); err != nil {
			return err
		}
		if !r.await(echoPatience, func() bool { return r.Look(ctx).Queues(line) }) {
			return nil // The session took it at once, as it does when the call is a subagent's.
		}
	}
	queued := func(p rule.Pane) bool {
		return slices.ContainsFunc(r.Record().Attempts, func(a rule.Attempt) bool { return a.Origin == r.Origin && p.Queues(a.Text) })
	}
	if r.Look(ctx).Inserting {
		leave := rule.Attempt{Kind: rule.LeaveInsert, At: r.Now(), Origin: r.Origin}
		if err := r.press(ctx, leave, func(p rule.Pane) bool { return p.Inserting && queued(p) }, r.Escape); err != nil {
			return err
		}
		// If it is frozen in INSERT mode, the Escape below is as harmless as this one.
		r.await(echoPatience, func() bool { return !r.Look(ctx).Inserting })
	}
	return r.press(ctx, rule.Attempt{Kind: rule.Interrupt, At: r.Now(), Origin: r.Origin, About: about}, queued, r.Escape)
}

// CloseMenu closes the usage limit's menu, and chooses none of its rows.
func (r Remedy) CloseMenu(ctx context.Context) error {
	err := r.press(ctx, rule.Attempt{Kind: rule.CloseMenu, At: r.Now(), Origin: r.Origin}, func(p rule.Pane) bool { return p.LimitMenu }, r.Escape)
	if err == nil {
		r.await(echoPatience, func() bool { pane := r.Look(ctx); return pane.HasPrompt && !pane.Dialog })
	}
	return err
}
