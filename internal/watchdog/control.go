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

// ErrLive is Retire's refusal to go on while a cell's client is running.
var ErrLive = errors.New("its client is still running")

// locked runs one of the operator's commands on a cell. A dry run takes no lock.
func (w *Watchdog) locked(ctx context.Context, role cellyaml.Role, do func(*cell) error) error {
	if !w.DryRun {
		unlock, err := w.host().Lock(ctx, role, store.LockPatience)
		if err != nil {
			return fmt.Errorf("cell %s: %w", role, err)
		}
		defer unlock()
	}
	return do(w.open(role, rule.ByOperator))
}

// ask puts a command's request to the gate. The error is the gravest rule.Obstacle.
func (c *cell) ask(v rule.Verdict, request rule.Request) error {
	request.Origin = c.origin
	request.All = c.dog.All
	obstacles := rule.Gate(c.seen, c.policy(), v.State, request, c.host.Now())
	if len(obstacles) == 0 {
		return nil
	}
	return obstacles[0].Explain(string(c.role), request.Action)
}

// discardGarbledRecord starts a record afresh that is not one. Any other that cannot be read is an error.
func (c *cell) discardGarbledRecord() error {
	if errors.Is(c.recordErr, store.ErrGarbled) {
		c.recordErr = nil
	}
	return c.recordErr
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
		if err := c.discardGarbledRecord(); err != nil {
			return err
		}
		return errors.Join(c.commit(rule.Released{}), c.log(store.Line{Kind: store.Release}))
	})
}

// Type types a line of the fleet's into an idle or stalled cell. The watchdog does not count
// it as a ping of its own. Like a ping, it counts as sent to a client too frozen to echo it.
func (w *Watchdog) Type(ctx context.Context, role cellyaml.Role, text string) error {
	return w.locked(ctx, role, func(c *cell) error {
		c.origin = rule.ByFleet
		v := c.inspect(ctx, c.host.snapshot())
		if err := c.ask(v, rule.Request{Action: rule.Tell}); err != nil || w.DryRun {
			return err
		}
		v = v.Do(rule.Tell).Because("asked to type: " + text)
		_, err := c.logAround(v, func() (rule.Verdict, error) {
			_, err := c.remedy().TypeLine(ctx, rule.Tell, text, "")
			return v, err
		})
		return err
	})
}

// Retire makes sure that a cell has stopped writing for good. The cell is marked as replaced,
// and its tools are stopped, with its client if mayStop allows. It returns the evidence.
// In a dry run it only checks that it could.
func (w *Watchdog) Retire(ctx context.Context, role cellyaml.Role, mayStop bool) (evidence string, err error) {
	err = w.locked(ctx, role, func(c *cell) error {
		c.origin = rule.ByFleet
		v := c.inspect(ctx, c.host.snapshot())
		if c.seen.HasOwnSession() && !mayStop {
			return ErrLive
		}
		if err := c.ask(v, rule.Request{Action: rule.Stop}); err != nil {
			return err
		}
		evidence = c.seen.Whereabouts
		if c.seen.HasOwnSession() {
			evidence = fmt.Sprintf("its client (pid %d) was stopped", c.seen.Session.PID)
		}
		return c.stop(ctx, c.remedy(), rule.Retired{})
	})
	return evidence, err
}

// stop logs a stop that the gate has allowed, and makes it.
func (c *cell) stop(ctx context.Context, r remedy.Remedy, why rule.Event) error {
	if c.dog.DryRun {
		return nil
	}
	evidence := cmp.Or(c.seen.Whereabouts, "no client was running")
	if err := c.log(store.Line{Kind: store.Stop, Origin: c.origin, Evidence: []string{evidence}}); err != nil {
		return err
	}
	return r.Stop(context.WithoutCancel(ctx), why)
}
