package watchdog

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// passWorkers is how many cells are checked at once, since most of it is waiting.
const passWorkers = 8

// Result is what one pass found and did for a cell.
type Result struct {
	Report
	// Err is an action, a record or a notice that failed.
	Err error
}

// claim is a cell and the outcome of trying for its lock.
type claim struct {
	role   cellyaml.Role
	unlock func()
	err    error
}

// Check makes one pass. When ctx ends, probes are cut short, but an action that
// has begun is seen through.
func (w *Watchdog) Check(ctx context.Context, roles []cellyaml.Role) []Result {
	// The locks come before the snapshot, which would otherwise miss what another
	// watchdog did in between.
	claims := make([]claim, len(roles))
	for i, role := range roles {
		if claims[i] = (claim{role: role, unlock: func() {}}); !w.DryRun {
			claims[i].unlock, claims[i].err = w.machine().Lock(ctx, role, 0)
		}
	}
	look := w.machine().snapshot()
	return parallel.Map(claims, passWorkers, func(claim claim) Result {
		c := w.open(claim.role)
		if claim.err == nil {
			defer claim.unlock()
			return c.check(ctx, look)
		}
		v := c.inspect(ctx, look).Do("").Notify("")
		if errors.Is(claim.err, file.ErrLocked) {
			v.Unsure = false
			return Result{Report: c.report(v.Because("another watchdog is looking after it"))}
		}
		return Result{c.report(v), fmt.Errorf("nothing can be recorded, so nothing is done: %w", claim.err)}
	})
}

func (c *cell) check(ctx context.Context, look snapshot) Result {
	stored := c.record
	c.observe(ctx, look)
	v := c.judge(ctx)
	if v.Action == rule.Respawn && !c.DryRun {
		// The snapshot may be old by now, and this cannot be undone.
		v = c.inspect(ctx, c.machine.snapshot())
	}
	if c.recordErr != nil || ctx.Err() != nil {
		return Result{Report: c.report(v.Do(""))}
	}
	ctx = context.WithoutCancel(ctx)
	if c.DryRun {
		return Result{c.report(v), errors.Join(c.logVerdict(store.State, v, nil), c.saveUnlessOvertaken(ctx, stored))}
	}
	var err error
	if v.Action != "" {
		v, err = c.act(ctx, v)
	} else if c.record.State != v.State.String() || c.record.Notified != v.Notice {
		err = c.logVerdict(store.State, v, nil)
	}
	err = errors.Join(err, c.tell(ctx, v), c.commit(rule.Checked{Verdict: v, Live: c.seen.Presence == rule.Live}))
	return Result{c.report(v), err}
}

// saveUnlessOvertaken is how a dry run remembers the cell's session. It holds the
// lock only for a moment, so as not to make an armed watchdog miss its pass.
func (c *cell) saveUnlessOvertaken(ctx context.Context, stored rule.Record) error {
	unlock, err := c.machine.Lock(ctx, c.role, 0)
	if errors.Is(err, file.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	if now, err := c.machine.Load(c.role); err != nil || !reflect.DeepEqual(now, stored) {
		return err
	}
	return c.machine.Save(c.role, c.record)
}

// act writes the ruling, carries it out, and returns the verdict as it then stands.
func (c *cell) act(ctx context.Context, v rule.Verdict) (rule.Verdict, error) {
	if err := c.logVerdict(store.Ruling, v, nil); err != nil {
		return v.Do("").Notify(rule.NoticeFailed), fmt.Errorf("the %s cannot be recorded, so it is not done: %w", v.Action, err)
	}
	var err error
	switch v.Action {
	case rule.OpenBreaker:
		return v, c.commit(rule.BreakerOpened{})
	case rule.Respawn:
		v, err = v.Notify(rule.NoticeRespawned), c.remedy().Respawn(ctx, v.State)
	case rule.Wake, rule.Ping:
		if err = c.remedy().TypeLine(ctx, rule.NudgeText, v.Action); err == nil && c.record.Nudge.Stage == rule.Unechoed {
			v = v.Because("the text never showed in its prompt, so it got no Enter and counts as an unanswered ping")
		}
	}
	switch {
	case errors.Is(err, remedy.ErrLeftAlone):
		v, err = v.Do("").Notify(rule.NoticeUnreachable).Because(err.Error()), nil
	case err != nil:
		err = fmt.Errorf("the %s failed: %w", v.Action, err)
		v = v.Notify(rule.NoticeFailed).Because(err.Error())
	}
	return v, errors.Join(err, c.logVerdict(store.Outcome, v, err))
}

// tell gives each notice once for as long as it holds, and every respawn's. One
// that could not be delivered is tried again on the next pass.
func (c *cell) tell(ctx context.Context, v rule.Verdict) error {
	if v.Notice == rule.NoticeRespawned || v.Notice != "" && v.Notice != c.record.Notified {
		if err := c.found.notify(ctx, v); err != nil {
			return err
		}
	}
	if v.State != rule.Unknown {
		c.record.Apply(rule.Notified(v.Notice))
	}
	return nil
}
