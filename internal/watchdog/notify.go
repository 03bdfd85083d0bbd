package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	for _, m := range c.record.Outbox {
		if failure := c.found.notify(ctx, m); failure != nil {
			return errors.Join(err, failure)
		}
		err = errors.Join(err, c.commit(rule.Delivered{}))
	}
	return err
}

// tellGarbled has no record in which to note that it has told, so only a watchdog that
// keeps running does.
func (c *cell) tellGarbled(ctx context.Context) error {
	if _, told := c.garbled.Load(c.role); told || c.Every == 0 || c.DryRun {
		return nil
	}
	err := c.found.notify(ctx, rule.Message{Notice: rule.NoticeUnknown, State: rule.Unknown.String(), Text: string(c.role) + " is not being watched: " + c.recordErr.Error()})
	if err == nil {
		c.garbled.Store(c.role, true)
	}
	return err
}

func (c realCell) notify(ctx context.Context, m rule.Message) error {
	if c.Commands.Notify == "" {
		return nil
	}
	cmd := c.Command(c.Commands.Notify, rule.Unknown)
	cmd.Env = append(cmd.Env, "SWARPH_STATE="+m.State, "SWARPH_NOTICE="+string(m.Notice), "SWARPH_MESSAGE="+message.Line(m.Text))
	if _, err := cmd.Output(ctx); err != nil {
		return fmt.Errorf("--notify-cmd: %w", err)
	}
	return nil
}
