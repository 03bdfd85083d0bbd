package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/internal/message"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// deliver logs the notices that are new, and gives all that are waiting, oldest first.
// One that fails stays in the record for the next pass.
func (c *cell) deliver(ctx context.Context, waiting []rule.Message) (err error) {
	for _, m := range c.record.Outbox {
		if !slices.Contains(waiting, m) {
			err = errors.Join(err, c.log(store.Line{Kind: store.Notice, State: m.State, Notice: m.Notice, Message: m.Text}))
		}
	}
	if c.Commands.Notify == "" && c.record.Watch.NotifyCmd {
		return err // They are the running watchdog's to give.
	}
	for _, m := range c.record.Outbox {
		if failure := c.found.notify(ctx, m); failure != nil {
			return errors.Join(err, failure)
		}
		err = errors.Join(err, c.commit(rule.Delivered{}))
	}
	return err
}

// unrecorded is how long a cell's record has been of no use, and whether that was told.
type unrecorded struct {
	since time.Time
	told  bool
}

// tellUnrecorded is for a record that cannot be locked, read or written. Only a watchdog
// that keeps running can then know that it has told. It outwaits another's respawn.
func (c *cell) tellUnrecorded(ctx context.Context, cause error) error {
	if c.Every == 0 || c.DryRun {
		return nil
	}
	now := c.machine.Now()
	entry, _ := c.unrecorded.LoadOrStore(c.role, &unrecorded{since: now})
	trouble := entry.(*unrecorded)
	if trouble.told || now.Sub(trouble.since) < min(c.Policy.Threshold, store.LockPatience) {
		return nil
	}
	err := c.found.notify(ctx, rule.Message{Notice: rule.NoticeUnknown, State: rule.Unknown.String(), Text: string(c.role) + " is not being watched: " + cause.Error()})
	trouble.told = err == nil
	return err
}

func (c *realCell) notify(ctx context.Context, m rule.Message) error {
	if c.dog.Commands.Notify == "" {
		return nil
	}
	cmd := c.command(c.dog.Commands.Notify, rule.Unknown)
	cmd.Env = append(cmd.Env, "SWARPH_STATE="+m.State, "SWARPH_NOTICE="+string(m.Notice), "SWARPH_MESSAGE="+message.Line(m.Text))
	if _, err := cmd.Output(ctx); err != nil {
		return fmt.Errorf("--notify-cmd: %w", err)
	}
	return nil
}
