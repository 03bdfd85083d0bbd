package watchdog

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"swarph/cellyaml"
	"swarph/internal/parallel"
)

// passWorkers is how many cells are tended at once, since most of it is waiting.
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
	// The locks come before the survey, which would otherwise miss what another
	// watchdog did in between.
	claims := make([]claim, len(roles))
	for i, role := range roles {
		if claims[i] = (claim{role: role, unlock: func() {}}); !w.DryRun {
			claims[i].unlock, claims[i].err = w.lock(ctx, role, 0)
		}
	}
	s := w.survey()
	return parallel.Map(claims, passWorkers, func(c claim) Result {
		if c.err == nil {
			defer c.unlock()
			return s.tend(ctx, c.role)
		}
		o, v := s.glance(ctx, c.role)
		v = v.do("").notify("")
		if errors.Is(c.err, errBusy) {
			v.Unsure = false
			return Result{Report: o.report(v.because(c.err.Error()))}
		}
		return Result{o.report(v), fmt.Errorf("nothing can be recorded, so nothing is done: %w", c.err)}
	})
}

func (s *survey) tend(ctx context.Context, role cellyaml.Role) Result {
	o := s.observe(ctx, role)
	v := o.judge(ctx)
	if v.Action == Respawn && !s.DryRun {
		// The survey may be old by now, and this cannot be undone.
		o, v = s.Watchdog.survey().glance(ctx, role)
	}
	if !o.remembers || ctx.Err() != nil {
		return Result{Report: o.report(v.do(""))}
	}
	ctx = context.WithoutCancel(ctx)
	memory := &o.seen.Memory
	if s.DryRun {
		return Result{o.report(v), errors.Join(s.logVerdict(role, logState, v, nil), o.saveUnlessOvertaken(ctx))}
	}
	memory.Checked = s.clock.Wall

	var err error
	if v.Action != "" {
		v, err = o.act(ctx, v)
	} else if memory.State != v.State.String() || memory.Notified != v.Notice {
		err = s.logVerdict(role, logState, v, nil)
	}
	memory.State = v.State.String()
	if o.seen.Presence == Live && v.Action != Respawn && v.State != Stalled && v.State != Unknown {
		memory.Respawning, memory.Doomed = false, nil // It came round before it was stopped.
	}
	return Result{Err: errors.Join(err, o.tell(ctx, v), s.save(role, *memory)), Report: o.report(v)}
}

// saveUnlessOvertaken is how a dry run remembers the cell's session. It holds the
// lock only for a moment, so as not to make an armed watchdog miss its pass.
func (o *observation) saveUnlessOvertaken(ctx context.Context) error {
	unlock, err := o.lock(ctx, o.cell.Role, 0)
	if errors.Is(err, errBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	if now, err := o.load(o.cell.Role); err != nil || !reflect.DeepEqual(now, o.stored) {
		return err
	}
	return o.save(o.cell.Role, o.seen.Memory)
}

// act writes the ruling, carries it out, and returns the verdict as it then stands.
func (o *observation) act(ctx context.Context, v Verdict) (Verdict, error) {
	if err := o.logVerdict(o.cell.Role, logRuling, v, nil); err != nil {
		return v.do("").notify(NoticeFailed), fmt.Errorf("the %s cannot be recorded, so it is not done: %w", v.Action, err)
	}
	var err error
	switch v.Action {
	case OpenBreaker:
		o.seen.Memory.BreakerOpen = true
		return v, nil
	case Respawn:
		v, err = v.notify(NoticeRespawned), o.respawn(ctx, v)
	case Wake, Ping:
		if err = o.typeLine(ctx, nudgeText, v.Action); err == nil && o.seen.Memory.Nudge.Stage == Unechoed {
			v = v.because("the text never showed in its prompt, so it got no Enter and counts as an unanswered ping")
		}
	}
	switch {
	case errors.Is(err, errLeftAlone):
		v, err = v.do("").notify(NoticeUnreachable).because(err.Error()), nil
	case err != nil:
		err = fmt.Errorf("the %s failed: %w", v.Action, err)
		v = v.notify(NoticeFailed).because(err.Error())
	}
	return v, errors.Join(err, o.logVerdict(o.cell.Role, logOutcome, v, err))
}

// tell gives each notice once for as long as it holds, and every respawn's. One
// that could not be delivered is tried again on the next pass.
func (o *observation) tell(ctx context.Context, v Verdict) error {
	memory := &o.seen.Memory
	if v.Notice == NoticeRespawned || v.Notice != "" && v.Notice != memory.Notified {
		if err := o.notify(ctx, v); err != nil {
			return err
		}
	}
	if v.State != Unknown {
		memory.Notified = v.Notice
	}
	return nil
}
