package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"swarph/cellyaml"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// locked runs one of the operator's commands on a cell. A dry run takes no lock.
func (w *Watchdog) locked(ctx context.Context, role cellyaml.Role, do func(*cell) error) error {
	if !w.DryRun {
		unlock, err := w.machine().Lock(ctx, role, store.LockPatience)
		if err != nil {
			return fmt.Errorf("cell %s: %w", role, err)
		}
		defer unlock()
	}
	c := w.open(role)
	c.origin = rule.ByOperator
	return do(c)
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

// Release ends a hold and closes the breaker.
func (w *Watchdog) Release(ctx context.Context, role cellyaml.Role) error {
	return w.locked(ctx, role, func(c *cell) error {
		if c.recordErr != nil && !errors.Is(c.recordErr, store.ErrGarbled) {
			return c.recordErr
		}
		return errors.Join(c.commit(rule.Released{}), c.log(store.Line{Kind: store.Release}))
	})
}

// Remember notes a cell's session and how it was launched, and acts on nothing.
func (w *Watchdog) Remember(ctx context.Context, role cellyaml.Role) (r Report, err error) {
	err = w.locked(ctx, role, func(c *cell) error {
		v := c.inspect(ctx, c.machine.snapshot())
		if r = c.report(v); c.recordErr != nil || w.DryRun {
			return c.recordErr
		}
		return c.commit(rule.Judged{Verdict: v, DryRun: true})
	})
	return r, err
}

// Type types a line of the fleet's into an idle or stalled cell. It is no rung of the
// watchdog's ladder. Like a ping, it counts as sent to a client too frozen to echo it.
func (w *Watchdog) Type(ctx context.Context, role cellyaml.Role, text string) error {
	return w.locked(ctx, role, func(c *cell) error {
		c.origin = rule.ByFleet
		v := c.inspect(ctx, c.machine.snapshot())
		switch {
		case c.seen.OnlyGuests:
			return fmt.Errorf("cell %s has only guests, and a guest is never typed into", role)
		case c.record.Held:
			return fmt.Errorf("cell %s is on hold", role)
		case v.State != rule.Idle && v.State != rule.Stalled:
			return fmt.Errorf("cell %s is %s: %s", role, v.State, v.Evidence[0])
		}
		if _, err := c.remedy().Guard(ctx, rule.Tell); err != nil || w.DryRun {
			return err
		}
		v = v.Do(rule.Tell).Because("asked to type: " + text)
		_, err := c.recorded(v, func() (rule.Verdict, error) {
			_, err := c.remedy().TypeLine(ctx, rule.Tell, text, "")
			return v, err
		})
		return err
	})
}

// ErrLive is Retire's refusal to go on while a cell's client is running.
var ErrLive = errors.New("its client is still running")

// Retire makes sure that a cell has stopped writing for good: it is put on hold and
// wanted down, and its client, if mayStop allows, and its tools are stopped as for a respawn.
// It returns the evidence. In a dry run it only checks that it could.
func (w *Watchdog) Retire(ctx context.Context, role cellyaml.Role, mayStop bool) (evidence string, err error) {
	err = w.locked(ctx, role, func(c *cell) error {
		c.origin = rule.ByFleet
		v := c.inspect(ctx, c.machine.snapshot())
		switch seen := c.seen; {
		case len(seen.Faults) > 0:
			return errors.New(seen.Faults[0])
		case len(seen.Guests) > 0:
			return fmt.Errorf("%s is live, and a guest is never stopped", seen.Guests[0].Name)
		case seen.BlockingGuest != "":
			return errors.New(seen.BlockingGuest + " is live")
		case !c.record.Client.Known():
			return errors.New("no session of its own has been seen, so it cannot be shown to have stopped")
		case seen.Presence == rule.Starting:
			return errors.New(seen.Whereabouts)
		case c.seen.HasOwnSession() && !mayStop:
			return ErrLive
		case c.seen.HasOwnSession() && v.State != rule.Idle && v.State != rule.Stalled:
			return fmt.Errorf("it is %s: %s", v.State, v.Evidence[0])
		}
		if evidence = c.seen.Whereabouts; c.seen.HasOwnSession() {
			evidence = fmt.Sprintf("its client (pid %d) was stopped", c.seen.Session.PID)
		}
		return c.stop(ctx, c.remedy(), rule.Retired{})
	})
	return evidence, err
}

// stop logs a stop that the guard allows, and makes it.
func (c *cell) stop(ctx context.Context, r remedy.Remedy, why rule.Event) error {
	if _, err := r.Guard(ctx, rule.Stop); err != nil || c.DryRun {
		return err
	}
	if err := c.log(store.Line{Kind: store.Stop, Origin: c.origin, Evidence: []string{cmp.Or(c.seen.Whereabouts, "no client was running")}}); err != nil {
		return err
	}
	return r.Stop(context.WithoutCancel(ctx), why)
}
