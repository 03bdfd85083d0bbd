package watchdog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/message/span"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/watchdog/history"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

const (
	// passWorkers is how many cells are checked at once, since most of it is waiting.
	passWorkers = 8
	// stateRepeat is how often a state that lasts is logged again, so that any stretch
	// of the log can be read by itself.
	stateRepeat = time.Hour
)

// Result is what one pass found and did for a cell.
type Result struct {
	Report
	// Err is an action, a record or a notice that failed.
	Err error
}

// Check makes one pass. Each cell is locked only for its own turn. When ctx ends,
// probes are cut short, but an action that has begun is seen through.
func (w *Watchdog) Check(ctx context.Context, roles []cellyaml.Role) []Result {
	m := w.machine()
	taken, shared := m.Now(), m.snapshot()
	return parallel.Map(roles, passWorkers, func(role cellyaml.Role) Result {
		if !w.DryRun {
			unlock, err := m.Lock(ctx, role, w.Deadline)
			if err != nil {
				return w.open(role).lockedOut(ctx, err)
			}
			defer unlock()
		}
		c := w.open(role)
		if c.record.Saved.After(taken) {
			return c.check(ctx, m.snapshot()) // The shared one has missed what another swarph did.
		}
		return c.check(ctx, shared)
	})
}

// lockedOut only reports. The holder may be suspended, so the cell is not known to be looked after.
func (c *cell) lockedOut(ctx context.Context, err error) Result {
	v := c.inspect(ctx, c.machine.snapshot()).Do("").Notify("")
	if v.Unsure = true; errors.Is(err, file.ErrLocked) || ctx.Err() != nil {
		err = errors.New("another swarph has held its lock for over " + span.Format(c.Deadline) + ", and may be suspended")
		return Result{c.report(v.Because(err.Error())), c.tellUnrecorded(ctx, err)}
	}
	return Result{c.report(v), errors.Join(fmt.Errorf("nothing can be recorded, so nothing is done: %w", err), c.tellUnrecorded(ctx, err))}
}

func (c *cell) check(ctx context.Context, look snapshot) Result {
	stored := c.record
	c.observe(ctx, look)
	v := c.judge(ctx, rule.NeedRehearsal)
	if v.Need == rule.NeedRehearsal {
		// The snapshot may be old by now, and a respawn cannot be undone.
		c.observe(ctx, c.machine.snapshot())
		c.seen.Pending = rule.NotAsked
		v = c.judge(ctx, rule.NeedNothing)
	}
	switch {
	case c.recordErr != nil:
		return Result{c.report(v), c.tellUnrecorded(ctx, c.recordErr)}
	case ctx.Err() != nil, c.seen.Foreign && c.machine.Now().Sub(stored.Clock.Wall) < c.Policy.Threshold:
		// The record of a client elsewhere is left to the watchdog that can see it.
		return Result{Report: c.report(v.Do(""))}
	}
	ctx = context.WithoutCancel(ctx)
	c.record.Apply(rule.Judged{Verdict: v, DryRun: c.DryRun})
	watch, err := c.logState(v)
	if v.Notice == rule.NoticeRefused {
		err = errors.Join(err, c.refused(c.seen.Rehearsal.Refusal))
	}
	if c.DryRun {
		return Result{c.report(v), errors.Join(err, c.saveUnlessOvertaken(ctx, stored, rule.Checked{Verdict: v, Watch: watch, DryRun: true}))}
	}
	if v.Action != "" {
		v, err = c.act(ctx, v)
	}
	if failure := c.commit(rule.Checked{Verdict: v, Watch: watch}); failure != nil {
		return Result{c.report(v), errors.Join(err, failure, c.tellUnrecorded(ctx, failure))}
	}
	if c.Every > 0 {
		c.unrecorded.Delete(c.role)
	}
	return Result{c.report(v), errors.Join(err, c.deliver(ctx, stored.Outbox))}
}

// logState writes a line when there is something new in it, and says how this pass was run.
func (c *cell) logState(v rule.Verdict) (rule.Watch, error) {
	now, last := c.machine.Now(), c.record.Watch
	if c.DryRun {
		last = c.record.DryWatch
	}
	watch := rule.Watch{Every: c.Every, Policy: c.Policy, RespawnCmd: c.Commands.Respawn != "", NotifyCmd: c.Commands.Notify != ""}
	if c.Every > 0 {
		self, _ := proc.Find(os.Getpid())
		watch.Process = rule.ProcessID(self.ID)
	} else if !c.DryRun && last.Every > 0 && c.found.identity().Watched {
		watch = last // A pass by hand does not take the place of the watchdog that is running.
	}
	watch.Checked, watch.Log = now, c.Log
	line := c.line(store.State, v)
	if history.Routine(line.State) && v.Action == "" {
		line.Evidence = nil // These are most of the log.
	}
	switch {
	case last.Log == c.Log && last.Overdue(now):
		line.UnwatchedSince = last.Checked
	case last.Log != c.Log, last.State != line.State, c.DryRun && last.Action != v.Action:
	case now.Sub(last.Logged).Abs() >= stateRepeat:
		line.Evidence = nil
	default:
		return watch, nil
	}
	watch.Logged = now
	return watch, c.log(line)
}

// saveUnlessOvertaken is how a dry run remembers the cell's session. It holds the
// lock only for a moment, so as not to hold up an armed watchdog.
func (c *cell) saveUnlessOvertaken(ctx context.Context, stored rule.Record, e rule.Event) error {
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
	return c.commit(e)
}

// act carries a verdict out, and returns it as it then stands.
func (c *cell) act(ctx context.Context, ruled rule.Verdict) (rule.Verdict, error) {
	v, err := c.recorded(ruled, func() (rule.Verdict, error) {
		switch ruled.Action {
		case rule.OpenBreaker:
			return ruled, c.commit(rule.BreakerOpened{At: c.machine.Now()})
		case rule.Respawn:
			return ruled.Notify(rule.NoticeRespawned), c.remedy().Respawn(ctx, c.respawn)
		case rule.Interrupt:
			return ruled, c.remedy().Interrupt(ctx, ruled.Line, ruled.About)
		}
		return c.nudge(ctx, ruled)
	})
	switch {
	case errors.Is(err, remedy.ErrLeftAlone):
		return v.Notify(""), nil // If what stood in the way lasts, the next pass will tell of it.
	case err != nil:
		err = fmt.Errorf("the %s failed: %w", ruled.Action, err)
		v = v.Notify(rule.NoticeFailed).Because(err.Error())
	}
	return v, err
}

func (c *cell) nudge(ctx context.Context, v rule.Verdict) (rule.Verdict, error) {
	if v.AtMenu {
		if err := c.remedy().CloseMenu(ctx); err != nil {
			return v, err
		}
		if v = v.Because("its menu was given an Escape"); c.inspect(ctx, c.machine.snapshot()).Action != rule.Wake {
			return v, nil // It has gone on by itself, or the next pass will say why not.
		}
	}
	echoed, err := c.remedy().TypeLine(ctx, v.Action, v.Line, v.About)
	if err == nil && !echoed {
		v = v.Because("the text never showed in its prompt, so it got no Enter and counts as an unanswered ping")
	}
	return v, err
}
