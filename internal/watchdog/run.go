package watchdog

import (
	"context"
	"fmt"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
)

var (
	// ErrRunning matches Start's answer for a cell that needs no start.
	ErrRunning = rule.Obstacle{Kind: rule.ObstacleRunning, Cause: "it is already running"}
	// ErrMidTurn matches the refusal to stop a cell whose turn is not over.
	ErrMidTurn = rule.Obstacle{Kind: rule.ObstacleMidTurn, Cause: "it is in the middle of a turn"}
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
	order := startOrder{action: rule.Start, prompt: o.Prompt, fresh: o.Fresh || o.Like != "", force: o.Force}
	if o.Like != "" && w.DryRun {
		return w.rehearseLike(ctx, o.Like, order)
	}
	return w.locked(ctx, role, func(c *cell) error {
		if o.Like != "" {
			if err := c.inherit(o.Like); err != nil {
				return err
			}
		}
		v := c.inspect(ctx, c.host.snapshot())
		if c.seen.Foreign && o.Force {
			c.record.Apply(rule.Disowned{At: c.host.Now()})
			v = c.inspect(ctx, c.host.snapshot())
		}
		return c.relaunch(ctx, v, order)
	})
}

// rehearseLike is a dry run for a cell that may not be registered yet, so it asks of the model.
func (w *Watchdog) rehearseLike(ctx context.Context, model cellyaml.Role, order startOrder) error {
	c := w.open(model, rule.ByOperator)
	c.observe(ctx, c.host.snapshot())
	if !c.record.Client.Known() {
		return c.recordErr
	}
	if _, refusal := c.prepare(ctx, order); refusal.Cause != "" {
		return refusal.Obstacle()
	}
	return nil
}

// inherit gives a cell that has never run the launch of another.
func (c *cell) inherit(role cellyaml.Role) error {
	if c.record.Client.Known() {
		return ErrRunning
	}
	model, err := c.host.Load(role)
	if err != nil {
		return err
	}
	c.record.Apply(rule.Inherited(model.Client))
	return nil
}

// Restart stops a cell's client and starts another on the same conversation. As after a
// respawn, it is prompted only if it has lost something.
func (w *Watchdog) Restart(ctx context.Context, role cellyaml.Role, force bool) error {
	return w.locked(ctx, role, func(c *cell) error {
		v := c.inspect(ctx, c.host.snapshot())
		return c.relaunch(ctx, v, startOrder{action: rule.Restart, force: force})
	})
}

// Stop stops a cell, and keeps it down until a client is started for it.
func (w *Watchdog) Stop(ctx context.Context, role cellyaml.Role, force bool) error {
	return w.locked(ctx, role, func(c *cell) error {
		if err := c.discardGarbledRecord(); err != nil {
			return err
		}
		v := c.inspect(ctx, c.host.snapshot())
		if err := c.ask(v, rule.Request{Action: rule.Stop, Force: force}); err != nil {
			return err
		}
		r := c.remedy()
		r.Unguarded = r.Unguarded || force
		return c.stop(ctx, r, rule.WantedDown{})
	})
}

// relaunch is a respawn at the operator's word.
func (c *cell) relaunch(ctx context.Context, v rule.Verdict, asked startOrder) error {
	v = v.Do(asked.action)
	request := rule.Request{Action: asked.action, Force: asked.force, Fresh: asked.fresh}
	// The gate is asked before the login shell is run, and again with what that has shown.
	c.seen.Rehearsal = rule.Rehearsal{}
	if err := c.ask(v, request); err != nil {
		return err
	}
	if asked.force {
		v = c.warnOfForce(ctx, v, asked)
	}
	order, refusal := c.prepare(ctx, asked)
	refusal.Forcible = refusal.Forcible && !asked.force // If it stands even so, force does not help.
	c.seen.Rehearsal = rule.Rehearsal{Read: true, Refusal: refusal}
	if err := c.ask(v, request); err != nil || c.dog.DryRun {
		return err
	}

	if leftOut := order.Plan.LeftOut; len(leftOut) > 0 && c.dog.Warn != nil {
		c.dog.Warn(fmt.Errorf("warning: %s %s", c.role, rule.DescribeLeftOut(leftOut)))
	}

	r := c.remedy()
	r.Unguarded = r.Unguarded || asked.force
	_, err := c.logAround(v, func() (rule.Verdict, error) {
		if err := r.Respawn(context.WithoutCancel(ctx), order); err != nil {
			return v, err
		}
		return v, c.commit(rule.Started{})
	})
	return err
}

// warnOfForce says what --force overrides in the launch. It is often given for another
// reason, such as a turn that has hung.
func (c *cell) warnOfForce(ctx context.Context, v rule.Verdict, asked startOrder) rule.Verdict {
	asked.force = false
	_, refusal := c.prepare(ctx, asked)
	if !refusal.Forcible {
		return v
	}
	if c.dog.Warn != nil {
		c.dog.Warn(fmt.Errorf("warning: %s will not come back as itself: %s", c.role, refusal.Cause))
	}
	return v.Because("forced, although " + refusal.Cause)
}
