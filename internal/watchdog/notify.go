package watchdog

import (
	"context"
	"errors"
	"slices"

	"swarph/cellyaml"
	"swarph/internal/notify"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// deliver logs the notices that are new, and sends all that are waiting, oldest first.
// One that does not arrive stays in the record for the next pass.
func (c *cell) deliver(ctx context.Context, waiting []rule.Message) (err error) {
	for _, m := range c.record.Outbox {
		if !slices.Contains(waiting, m) {
			err = errors.Join(err, c.log(noticeLine(m)))
		}
	}
	if !c.dog.Notifier.Enabled() && c.record.Sending.OwedByAnother(c.host.Now()) {
		return err
	}
	for _, m := range c.record.Outbox {
		arrived, failure := c.found.notify(ctx, m)
		err = errors.Join(err, failure, c.noteSent(m, arrived, failure))
		if !arrived {
			break
		}
	}
	return err
}

// noteSent records a try at a notice. A failure is logged once, however often it recurs.
func (c *cell) noteSent(m rule.Message, arrived bool, failure error) (err error) {
	sent := rule.Sent{At: c.host.Now(), Arrived: arrived}
	if failure != nil {
		sent.Failure = failure.Error()
	}
	if failure != nil && sent.Failure != c.record.Sending.Failure {
		line := noticeLine(m)
		line.Error = sent.Failure
		err = c.log(line)
	}
	return errors.Join(err, c.commit(sent))
}

func noticeLine(m rule.Message) store.Line {
	return store.Line{Kind: store.Notice, State: m.State, Notice: m.Notice, Message: m.Text}
}

// notify sends a notice about the cell. With no way to notify, the log is all there is.
func (c *realCell) notify(ctx context.Context, m rule.Message) (arrived bool, err error) {
	sender := c.dog.Notifier
	if !sender.Enabled() {
		return true, nil
	}
	return sender.Send(ctx, notify.Notice{
		Cell: string(c.Identity.Cell.Role), Kind: string(m.Notice), State: m.State, Text: m.Text,
		Dir: c.workDir(), Variables: c.variables(rule.Unknown),
	})
}

// Announce logs and sends a notice that no cell's record keeps. The role is "" for one about the
// watchdog itself. A notice that has not arrived is the caller's to announce again, with the failure
// of this try as lastFailure, which is then not logged twice.
func (w *Watchdog) Announce(ctx context.Context, role cellyaml.Role, m rule.Message, lastFailure string) rule.Sent {
	sent := rule.Sent{At: w.host().Now(), Arrived: true}
	if w.Notifier.Enabled() {
		notice := notify.Notice{Cell: string(role), Kind: string(m.Notice), State: m.State, Text: m.Text}
		arrived, err := w.Notifier.Send(ctx, notice)
		sent.Arrived = arrived
		if err != nil {
			sent.Failure = err.Error()
		}
	}
	if sent.Arrived || sent.Failure != lastFailure {
		line := noticeLine(m)
		line.Time = sent.At
		line.Role = role
		line.Error = sent.Failure
		_ = w.host().Append(line) // A log that cannot be written must not have the notice sent twice.
	}
	return sent
}
