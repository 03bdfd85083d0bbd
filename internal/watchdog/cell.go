package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// cell is one cell on its way through a pass or a command.
type cell struct {
	*Watchdog
	machine machine
	role    cellyaml.Role
	origin  rule.Origin

	record rule.Record
	// recordErr is why the record could not be read. It must then not be written over.
	recordErr error
	// unsaved is set when nothing that is noticed will be remembered.
	unsaved bool

	found observation
	seen  rule.Evidence
	// respawn is the launch that the pass has rehearsed.
	respawn remedy.Order
}

func (w *Watchdog) open(role cellyaml.Role) *cell {
	c := &cell{Watchdog: w, machine: w.machine(), role: role, origin: rule.ByWatchdog}
	c.record, c.recordErr = c.machine.Load(role)
	return c
}

func (c *cell) observe(ctx context.Context, look snapshot) {
	c.found = look(ctx, c.role, c.record)
	if c.seen = c.found.Evidence(); c.recordErr != nil {
		c.seen = rule.Evidence{Role: c.seen.Role, Faults: []string{c.recordErr.Error()}}
		return
	}
	c.seen.Observed.Unsaved = c.unsaved
	c.record.Apply(c.seen.Observed)
	c.seen.Record = c.record
	if _, refusal := c.conversation(); refusal.Cause != "" && c.record.Client.Known() {
		c.seen.Rehearsal.Refusal = refusal
	}
}

// judge decides, reading whatever costly evidence the decision turns out to need, short
// of the need that it is told to stop at.
func (c *cell) judge(ctx context.Context, stopAt rule.Need) rule.Verdict {
	policy := c.Policy
	if running := c.record.Watch.Policy; c.FollowWatchdog && c.found.identity().Watched && running.Threshold > 0 {
		policy = running
	}
	for {
		v := rule.Decide(c.seen, policy, c.machine.Now())
		if v.Need == rule.NeedNothing || v.Need == stopAt {
			return v
		}
		c.read(ctx, v.Need)
	}
}

// read adds a costly piece to the evidence.
func (c *cell) read(ctx context.Context, need rule.Need) {
	switch need {
	case rule.NeedPending:
		answer, err := c.found.askPending(ctx)
		c.seen.Pending = answer
		if err != nil {
			c.seen.Notes = append(slices.Clip(c.seen.Notes), "whether work is waiting is unknown: --pending-cmd: "+err.Error())
		}
	case rule.NeedRehearsal:
		c.seen.Rehearsal.Read = true
		c.respawn, c.seen.Rehearsal.Refusal = c.prepare(ctx, startOrder{})
	default:
		c.seen = c.found.Read(ctx, need, c.seen)
	}
}

// inspect observes and judges without running --pending-cmd or the login shell.
func (c *cell) inspect(ctx context.Context, look snapshot) rule.Verdict {
	c.observe(ctx, look)
	c.seen.Pending, c.seen.Rehearsal.Read = rule.NotAsked, true
	return c.judge(ctx, rule.NeedNothing)
}

func (c *cell) commit(e rule.Event) error {
	c.record.Apply(e)
	c.record.Apply(rule.Saved{At: c.machine.Now()})
	return c.machine.Save(c.role, c.record)
}

func (c *cell) remedy() remedy.Remedy {
	r := remedy.Remedy{
		Controls: c.found, Clock: c.machine, Origin: c.origin, PaneActivity: c.Policy.PaneActivity, Unguarded: !c.seen.HasOwnSession(),
		Record: func() rule.Record { return c.record }, Commit: c.commit,
		Observe: func(ctx context.Context) rule.Evidence { return c.machine.snapshot()(ctx, c.role, c.record).Evidence() },
	}
	if c.origin == rule.ByOperator {
		r.PaneActivity = 0 // The person at the keyboard is the one who asks.
	}
	return r
}

// recorded takes an action between its ruling and its outcome in the log.
func (c *cell) recorded(v rule.Verdict, action func() (rule.Verdict, error)) (rule.Verdict, error) {
	if err := c.log(c.line(store.Ruling, v)); err != nil {
		return v.Do(""), fmt.Errorf("the %s cannot be recorded, so it is not done: %w", v.Action, err)
	}
	v, err := action()
	outcome := c.line(store.Outcome, v)
	if errors.Is(err, remedy.ErrLeftAlone) {
		v = v.Do("").Because(err.Error())
		outcome = c.line(store.Outcome, v)
	} else if err != nil {
		outcome.Error = err.Error()
	}
	return v, errors.Join(err, c.log(outcome))
}

func (c *cell) line(kind store.Kind, v rule.Verdict) store.Line {
	line := store.Line{Kind: kind, State: v.State.String(), Action: v.Action, Evidence: slices.Concat(v.Evidence, v.Context)}
	if kind != store.State {
		line.Origin = c.origin
	}
	return line
}

func (c *cell) log(line store.Line) error {
	line.Time, line.Role, line.DryRun = c.machine.Now(), c.role, c.DryRun
	return c.machine.Append(line)
}

func (c *cell) report(v rule.Verdict) Report {
	r, seen := c.record, c.seen
	v.Evidence, v.Context = slices.Concat(v.Evidence, v.Context), nil
	return Report{
		Identity: c.found.identity(), Verdict: v, PID: seen.Session.PID, SessionID: seen.Session.ID,
		Live: c.seen.HasOwnSession(), Guest: seen.OnlyGuests, HookRan: len(seen.Journal.Signs) > 0, Client: r.Client, Guests: seen.Guests,
		Held: r.Held, BreakerOpen: r.Breaker.Open(), Watch: r.Watch, DryWatch: r.DryWatch, RecordErr: c.recordErr,
	}
}
