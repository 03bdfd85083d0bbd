package watchdog

import (
	"context"
	"errors"
	"fmt"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
)

var (
	// ErrRunning is Start's answer for a cell that needs no start.
	ErrRunning = errors.New("it is already running")
	// ErrMidTurn is the refusal to stop a cell whose turn is not over.
	ErrMidTurn = errors.New("it is in the middle of a turn")
)

// StartOptions say how a cell is started. With none, it resumes its conversation, idle.
type StartOptions struct {
	Prompt string
	// Fresh begins a new conversation. Force goes ahead where a respawn would be refused.
	Fresh, Force bool
	// Like has a cell that has never run started as this other one was.
	Like cellyaml.Role
}

// Start starts a cell, and wants it up from then on.
func (w *Watchdog) Start(ctx context.Context, role cellyaml.Role, o StartOptions) error {
	order := startOrder{byHand: true, prompt: o.Prompt, fresh: o.Fresh || o.Like != "", force: o.Force}
	if o.Like != "" && w.DryRun {
		model := w.open(o.Like)
		if model.observe(ctx, model.machine.snapshot()); !model.record.Client.Known() {
			return model.recordErr
		}
		_, refusal := model.prepare(ctx, order)
		return model.refused(refusal)
	}
	return w.locked(ctx, role, func(c *cell) error {
		if o.Like != "" {
			model := w.open(o.Like)
			if c.record.Client.Known() {
				return ErrRunning
			} else if model.recordErr != nil {
				return model.recordErr
			}
			c.record.Apply(rule.Inherited(model.record.Client))
		}
		v := c.inspect(ctx, c.machine.snapshot())
		if c.seen.Foreign && o.Force {
			c.record.Apply(rule.Disowned{At: c.machine.Now()})
			v = c.inspect(ctx, c.machine.snapshot())
		}
		if c.seen.HasOwnSession() {
			return ErrRunning
		}
		return c.relaunch(ctx, v.Do(rule.Start), order)
	})
}

// Restart stops a cell's client and starts another on the same conversation. As after a
// respawn, it is prompted only if it has lost something.
func (w *Watchdog) Restart(ctx context.Context, role cellyaml.Role, force bool) error {
	return w.locked(ctx, role, func(c *cell) error {
		v := c.inspect(ctx, c.machine.snapshot())
		if err := c.mayStop(v, force); err != nil {
			return err
		}
		return c.relaunch(ctx, v.Do(rule.Restart), startOrder{force: force})
	})
}

// Stop stops a cell, and keeps it down until a client is started for it.
func (w *Watchdog) Stop(ctx context.Context, role cellyaml.Role, force bool) error {
	return w.locked(ctx, role, func(c *cell) error {
		if err := c.mayStop(c.inspect(ctx, c.machine.snapshot()), force); err != nil {
			return err
		}
		r := c.remedy()
		r.Unguarded = r.Unguarded || force
		return c.stop(ctx, r, rule.WantedDown{})
	})
}

func (c *cell) mayStop(v rule.Verdict, force bool) error {
	switch seen := c.seen; {
	case c.recordErr != nil, seen.Foreign, len(seen.Faults) > 0 && !force:
		return errors.New(seen.Faults[0])
	case seen.Presence == rule.Starting:
		return errors.New(seen.Whereabouts)
	case seen.OnlyGuests && seen.Presence == rule.Live:
		return errors.New("it has only guests, and a guest is never stopped")
	case c.seen.HasOwnSession() && !seen.Session.Status.AtRest() && !force:
		return fmt.Errorf("%w (%s: %s)", ErrMidTurn, v.State, v.Evidence[0])
	}
	return nil
}

// relaunch is a respawn at the operator's word. Nothing forces a second writer.
func (c *cell) relaunch(ctx context.Context, v rule.Verdict, order startOrder) error {
	r := c.remedy()
	r.Unguarded = r.Unguarded || order.force
	switch seen := c.seen; {
	case len(seen.Faults) > 0:
		return errors.New(seen.Faults[0])
	case seen.Presence == rule.Starting:
		return errors.New(seen.Whereabouts)
	case seen.OtherWriter && !order.fresh:
		return errors.New(seen.BlockingGuest + " is live, and there must not be two writers")
	case seen.BlockingGuest != "" && !order.force:
		return fmt.Errorf("%s is live. To go ahead beside it: swarph %s %s --force", seen.BlockingGuest, v.Action, c.role)
	}
	if _, err := r.Guard(ctx, v.Action); err != nil {
		return err
	}
	// --force is often given for another reason, such as a turn that has hung.
	if unforced := order; order.force && c.Warn != nil {
		unforced.force = false
		if _, refusal := c.prepare(ctx, unforced); refusal.Forcible {
			v = v.Because("forced, although " + refusal.Cause)
			c.Warn(fmt.Errorf("warning: %s will not come back as itself: %s", c.role, refusal.Cause))
		}
	}
	prepared, refusal := c.prepare(ctx, order)
	if refusal.Cause != "" || c.DryRun {
		return c.refused(refusal)
	}
	_, err := c.recorded(v, func() (rule.Verdict, error) {
		if err := r.Respawn(context.WithoutCancel(ctx), prepared); err != nil {
			return v, err
		}
		return v, c.commit(rule.Started{})
	})
	return err
}
