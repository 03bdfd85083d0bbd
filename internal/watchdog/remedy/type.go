package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"swarph/internal/watchdog/rule"
)

const echoPatience = 5 * time.Second

// TypeLine sends the text, sees it in the prompt, and then sends Enter on its own,
// once. Text that never shows gets no Enter.
func (r Remedy) TypeLine(ctx context.Context, text string, action rule.Action) error {
	earlier, nudge := r.Record().Nudge, rule.Nudge{At: r.Now(), Text: text, Stage: rule.Intended}
	record := func(stage rule.Stage) error { return r.Commit(rule.Nudged{At: nudge.At, Text: text, Stage: stage}) }

	// The record comes before the look, so that no disk stands between look and keys.
	if err := record(rule.Intended); err != nil {
		return err
	}
	pane, err := r.guard(ctx, nudge, action)
	if err == nil && pane.Typed != "" && earlier.Stage == rule.Entered {
		err = fmt.Errorf("%w: its prompt still holds a line that has had its Enter", ErrLeftAlone)
	}
	if err != nil {
		return errors.Join(err, r.Commit(rule.Nudged(earlier)))
	}
	if pane.Typed == "" {
		if err := r.Type(ctx, text); err != nil {
			return err
		}
	}
	r.await(echoPatience, func() bool {
		pane, err = r.guard(ctx, nudge, action)
		return pane.Typed == rule.Squeeze(text)
	})
	switch {
	case err != nil:
		return err
	case pane.Typed == "":
		return record(rule.Unechoed)
	}

	// Once this is on record, no later pass can send a second Enter.
	if err := record(rule.Entered); err != nil {
		return err
	}
	if pane, err = r.guard(ctx, nudge, action); err != nil || pane.Typed != rule.Squeeze(text) {
		return errors.Join(cmp.Or(err, fmt.Errorf("%w: its prompt changed", ErrLeftAlone)), record(rule.Intended))
	}
	return r.Enter(ctx)
}
