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
	"swarph/internal/proc"
	"swarph/internal/watchdog/history"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// stateRepeat is how often a state that lasts is logged again, so that any stretch of
// the log can be read by itself.
const stateRepeat = time.Hour

// Result is what one pass found and did for a cell.
type Result struct {
	Report
	// Err is an action, a record or a notice that failed.
	Err error
}

// pass is what the cells of one pass share.
type pass struct {
	dog *Watchdog
	// shared is one snapshot of the machine, and taken is when that was.
	shared snapshot
	taken  time.Time
	// lookers has a place for each cell that is being observed.
	lookers chan struct{}
}

func (w *Watchdog) newPass() pass {
	if !w.DryRun && w.simulated == nil {
		store.Tidy(w.Machine.Env)
	}
	taken := w.host().Now()
	return pass{dog: w, shared: w.host().snapshot(), taken: taken, lookers: make(chan struct{}, lookingAtOnce)}
}

// turn is one cell's part of a pass. It calls doneLooking before anything that can be slow.
func (p pass) turn(ctx context.Context, role cellyaml.Role, doneLooking func()) Result {
	w := p.dog
	if !w.DryRun {
		unlock, err := w.host().Lock(ctx, role, 0)
		if errors.Is(err, file.ErrLocked) {
			doneLooking()
			unlock, err = w.host().Lock(ctx, role, w.Machine.Deadline)
		}
		if err != nil {
			return w.open(role, rule.ByWatchdog).lockedOut(ctx, err)
		}
		defer unlock()
	}
	c := w.open(role, rule.ByWatchdog)
	stored := c.record
	look := p.shared
	if stored.Saved.After(p.taken) {
		look = c.host.snapshot() // The shared one has missed what another swarph did.
	}

	c.observe(ctx, look)
	v := c.judge(ctx, rule.NeedRehearsal)
	doneLooking()
	if v.Need == rule.NeedRehearsal || c.clockStepped() {
		// A respawn cannot be undone, and silence measured across a suspend is false. So look again.
		c.observe(ctx, c.host.snapshot())
		c.seen.Pending = rule.NotAsked
		v = c.judge(ctx, rule.NeedNothing)
	}
	return c.conclude(ctx, v, stored)
}

// lockedOut only reports. The holder may be suspended, so the cell is not known to be looked after.
func (c *cell) lockedOut(ctx context.Context, err error) Result {
	v := c.inspect(ctx, c.host.snapshot()).Do("").Notify("")
	v.Unsure = true
	if errors.Is(err, file.ErrLocked) || ctx.Err() != nil {
		waited := span.Format(c.dog.Machine.Deadline)
		held := fmt.Errorf("another swarph has held its lock for over %s, and may be suspended", waited)
		return Result{Report: c.report(v.Because(held.Error())), Err: c.tellLockedOut(ctx, v, held)}
	}
	failure := fmt.Errorf("nothing can be recorded, so nothing is done: %w", err)
	return Result{Report: c.report(v), Err: errors.Join(failure, c.tellUnrecorded(ctx, v, err))}
}

// conclude records a verdict, carries it out, and gives the notices that are due.
func (c *cell) conclude(ctx context.Context, v rule.Verdict, stored rule.Record) Result {
	// The record of a client elsewhere is left to the watchdog that can see it.
	watchedElsewhere := c.seen.Foreign && c.host.Now().Sub(stored.Clock.Wall) < c.dog.Policy.Threshold
	switch {
	case c.recordErr != nil:
		return Result{Report: c.report(v), Err: c.tellUnrecorded(ctx, v, c.recordErr)}
	case ctx.Err() != nil, watchedElsewhere, c.seen.Ending == rule.EndedInShutdown, c.clockStepped():
		return Result{Report: c.report(v.Do(""))}
	}

	ctx = context.WithoutCancel(ctx)
	c.record.Apply(rule.Judged{Verdict: v, DryRun: c.dog.DryRun})
	watch, err := c.logState(v)
	if v.Withheld.Kind == rule.ObstacleNotItself {
		err = errors.Join(err, errors.New(v.Evidence[len(v.Evidence)-1]))
	}
	if c.dog.DryRun {
		failure := c.saveUnlessOvertaken(ctx, stored, rule.Checked{Verdict: v, Watch: watch, DryRun: true})
		return Result{Report: c.report(v), Err: errors.Join(err, failure)}
	}
	if v.Action != "" {
		var failure error
		v, failure = c.act(ctx, v)
		err = errors.Join(err, failure)
	}
	failure := c.commit(rule.Checked{Verdict: v, Watch: watch, CanNotify: c.dog.Notifier.Enabled()})
	if failure != nil {
		return Result{Report: c.report(v), Err: errors.Join(err, failure, c.tellUnrecorded(ctx, v, failure))}
	}
	c.dog.unrecorded.forget(c.role)
	err = errors.Join(err, c.deliver(ctx, stored.Outbox))
	return Result{Report: c.report(v), Err: err}
}

// watch says how this pass was run.
func (c *cell) watch(last rule.Watch) rule.Watch {
	w := c.dog
	// A pass by hand does not take the place of the watchdog that is running.
	singlePass := w.Every == 0 && !w.DryRun
	anotherWatches := c.found.identity().Watched && (last.Every > 0 || w.ByHand)
	if singlePass && anotherWatches {
		last.Log = w.Machine.Log
		return last
	}
	watch := rule.Watch{
		Checked:    c.host.Now(),
		Every:      w.Every,
		ByHand:     w.ByHand && singlePass,
		Version:    w.Version,
		Policy:     w.Policy,
		CanNotify:  w.Notifier.Enabled(),
		RespawnCmd: w.Commands.Respawn != "",
		Log:        w.Machine.Log,
	}
	if w.Every > 0 {
		self, _ := proc.Find(os.Getpid())
		watch.Process = rule.ProcessID(self.ID)
	}
	return watch
}

// logState writes a line when there is something new in it, and says how this pass was run.
func (c *cell) logState(v rule.Verdict) (rule.Watch, error) {
	now, last := c.host.Now(), c.record.Watch
	if c.dog.DryRun {
		last = c.record.DryWatch
	}
	watch := c.watch(last)
	line := c.line(store.State, v)
	if history.Routine(line.State) && v.Action == "" {
		line.Evidence = nil // These are most of the log.
	}
	sameLog := last.Log == c.dog.Machine.Log
	changed := last.State != line.State || c.dog.DryRun && last.Action != v.Action
	switch {
	case sameLog && last.Overdue(now):
		line.UnwatchedSince = last.Checked
	case !sameLog, changed:
		// The line is logged as it is, with its evidence.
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
	unlock, err := c.host.Lock(ctx, c.role, 0)
	if errors.Is(err, file.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	now, err := c.host.Load(c.role)
	if err != nil || !reflect.DeepEqual(now, stored) {
		return err
	}
	return c.commit(e)
}
