package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// lockPatience outlasts a respawn by another watchdog.
const lockPatience = 2 * time.Minute

// locked runs one of the operator's commands on a cell. A dry run takes no lock.
func (w *Watchdog) locked(ctx context.Context, role cellyaml.Role, do func(*cell) error) error {
	if !w.DryRun {
		unlock, err := w.machine().Lock(ctx, role, lockPatience)
		if err != nil {
			return fmt.Errorf("cell %s: %w", role, err)
		}
		defer unlock()
	}
	return do(w.open(role))
}

// Hold has the watchdog leave a cell alone until Release.
func (w *Watchdog) Hold(ctx context.Context, role cellyaml.Role) error {
	return w.locked(ctx, role, func(c *cell) error {
		if c.recordErr != nil {
			return c.recordErr
		}
		return errors.Join(c.commit(rule.Held{}), c.log(store.Line{Kind: store.Hold}))
	})
}

// Release ends a hold and resets the breaker.
func (w *Watchdog) Release(ctx context.Context, role cellyaml.Role) error {
	return w.locked(ctx, role, func(c *cell) error {
		if c.recordErr != nil && !errors.Is(c.recordErr, store.ErrGarbled) {
			return c.recordErr
		}
		return errors.Join(c.commit(rule.Released{}), c.log(store.Line{Kind: store.Release}))
	})
}

// Type types a line into a cell's own session, under the conditions for a ping.
// Like a ping, it counts as sent to a client too frozen to echo it.
func (w *Watchdog) Type(ctx context.Context, role cellyaml.Role, text string) error {
	return w.locked(ctx, role, func(c *cell) error {
		v := c.inspect(ctx, c.machine.snapshot())
		switch {
		case c.seen.OnlyGuests:
			return fmt.Errorf("cell %s has only guests, and a guest is never typed into", role)
		case c.record.Held:
			return fmt.Errorf("cell %s is on hold", role)
		case c.seen.Presence != rule.Live, v.State == rule.Unknown, v.State == rule.Blocked:
			return fmt.Errorf("cell %s is %s: %s", role, v.State, v.Evidence[0])
		}
		if err := c.logVerdict(store.Ruling, v.Do(rule.Ping).Because("asked to type: "+text), nil); err != nil {
			return err
		}
		return c.remedy().TypeLine(ctx, text, rule.Ping)
	})
}

// ErrLive is Retire's refusal to go on while a cell's client is running.
var ErrLive = errors.New("its client is still running")

// Retire makes sure that a cell has stopped writing for good: it is put on hold,
// and its client, if mayStop allows, and its tools are stopped as for a respawn.
// It returns the evidence. In a dry run it only checks that it could.
func (w *Watchdog) Retire(ctx context.Context, role cellyaml.Role, mayStop bool) (evidence string, err error) {
	err = w.locked(ctx, role, func(c *cell) error {
		c.observe(ctx, c.machine.snapshot())
		switch seen := c.seen; {
		case len(seen.Faults) > 0:
			return errors.New(seen.Faults[0])
		case len(seen.Guests) > 0:
			return fmt.Errorf("%s is live, and a guest is never stopped", seen.Guests[0])
		case seen.BlockingGuest != "":
			return errors.New(seen.BlockingGuest + " is live")
		case seen.Presence == rule.Unseen:
			return errors.New("no session of its own has been seen, so it cannot be shown to have stopped")
		case seen.Presence == rule.Starting:
			return errors.New(seen.Whereabouts)
		case seen.Presence == rule.Live && !mayStop:
			return ErrLive
		}
		if evidence = c.seen.Whereabouts; c.seen.Presence == rule.Live {
			evidence = fmt.Sprintf("its client (pid %d) was stopped", c.seen.Session.PID)
		}
		if w.DryRun {
			return nil
		}
		if err := errors.Join(c.commit(rule.Held{}), c.log(store.Line{Kind: store.Stop, Evidence: []string{c.seen.Whereabouts}})); err != nil {
			return err
		}
		return c.remedy().Stop()
	})
	return evidence, err
}
