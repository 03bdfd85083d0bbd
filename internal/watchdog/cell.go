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
	dog  *Watchdog
	host host
	role cellyaml.Role
	// origin is who is asking.
	origin rule.Origin

	record rule.Record
	// recordErr is why the record could not be read. It must then not be written over.
	recordErr error
	// unsaved is set when nothing that is noticed will be remembered.
	unsaved bool

	// found is the last look at the cell, and seen the evidence that has been read from it.
	found observation
	seen  rule.Evidence
	// respawn is the launch that the pass has rehearsed.
	respawn remedy.Order
}

func (w *Watchdog) open(role cellyaml.Role, origin rule.Origin) *cell {
	c := &cell{dog: w, host: w.host(), role: role, origin: origin}
	c.record, c.recordErr = c.host.Load(role)
	return c
}

// observe looks at the cell, and notes in its record what has to outlast the look.
func (c *cell) observe(ctx context.Context, look snapshot) {
	c.found = look(ctx, c.role, c.record)
	c.seen = c.found.Evidence()
	if c.recordErr != nil {
		c.seen = rule.Evidence{Role: c.seen.Role, Faults: []string{c.recordErr.Error()}}
		return
	}
	earlier := c.record.Client
	c.seen.Observed.Unsaved = c.unsaved
	c.record.Apply(c.seen.Observed)
	if mode := c.seen.Pane.Mode; mode != "" {
		c.record.Apply(rule.ModeSeen{Name: mode, Seen: c.record.Clock.Wall})
	}
	c.noteSuccession(earlier)
	c.seen.Record = c.record
	if _, refusal := c.conversation(); refusal.Cause != "" && c.record.Client.Known() {
		c.seen.Rehearsal.Refusal = refusal
	}
}

// policy is the pass's own or, for anyone else who asks, that of the watchdog that watches the cell.
func (c *cell) policy() rule.Policy {
	watching := c.record.Watch.Policy
	follows := c.origin != rule.ByWatchdog && c.dog.FollowWatchdog
	if follows && c.found.identity().Watched && watching.Threshold > 0 {
		return watching
	}
	return c.dog.Policy
}

// judge decides, and reads whatever costly evidence the decision turns out to need.
// If that is the need to stop at, it returns the provisional verdict.
func (c *cell) judge(ctx context.Context, stopAt rule.Need) rule.Verdict {
	for {
		v := rule.Decide(c.seen, c.policy(), c.host.Now())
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
			note := "whether work is waiting is unknown: --pending-cmd: " + err.Error()
			c.seen.Notes = append(slices.Clip(c.seen.Notes), note)
		}
	case rule.NeedRehearsal:
		c.seen.Rehearsal.Read = true
		c.respawn, c.seen.Rehearsal.Refusal = c.prepare(ctx, startOrder{action: rule.Respawn})
	default:
		c.seen = c.found.Read(ctx, need, c.seen)
	}
}

// inspect observes and judges, without running --pending-cmd or rehearsing a launch.
func (c *cell) inspect(ctx context.Context, look snapshot) rule.Verdict {
	c.observe(ctx, look)
	c.seen.Pending = rule.NotAsked
	c.seen.OnlyLooking = true
	return c.judge(ctx, rule.NeedNothing)
}

// clockStepped reports whether the machine has slept, or its clock has been set, since the last look.
func (c *cell) clockStepped() bool {
	looked := c.seen.Observed.Clock
	now, err := c.host.ReadClock()
	return !looked.Wall.IsZero() && (err != nil || now.SteppedSince(looked))
}

// commit applies an event to the record, and saves it.
func (c *cell) commit(e rule.Event) error {
	c.record.Apply(e)
	c.record.Apply(rule.Saved{At: c.host.Now()})
	return c.host.Save(c.role, c.record)
}

func (c *cell) remedy() remedy.Remedy {
	return remedy.Remedy{
		Controls:     c.found,
		Clock:        c.host,
		Origin:       c.origin,
		InputGrace:   c.policy().InputGrace(c.origin),
		Unguarded:    !c.seen.HasOwnSession(),
		Record:       func() rule.Record { return c.record },
		Commit:       c.commit,
		Observe:      c.lookAgain,
		ClockStepped: c.clockStepped,
	}
}

// lookAgain takes a new look for a remedy. The evidence behind the verdict stays as it is.
func (c *cell) lookAgain(ctx context.Context) rule.Evidence {
	again := *c
	again.observe(ctx, c.host.snapshot())
	c.record = again.record
	return again.seen
}

// logAround logs the ruling, takes the action, and logs its outcome.
func (c *cell) logAround(v rule.Verdict, action func() (rule.Verdict, error)) (rule.Verdict, error) {
	if err := c.log(c.line(store.Ruling, v)); err != nil {
		return v.Do(""), fmt.Errorf("the %s cannot be recorded, so it is not done: %w", v.Action, err)
	}
	v, err := action()
	leftAlone := errors.Is(err, remedy.ErrLeftAlone)
	if leftAlone {
		v = v.Do("").Because(err.Error())
	}
	outcome := c.line(store.Outcome, v)
	if err != nil && !leftAlone {
		outcome.Error = err.Error()
	}
	return v, errors.Join(err, c.log(outcome))
}

func (c *cell) line(kind store.Kind, v rule.Verdict) store.Line {
	line := store.Line{
		Kind: kind, State: v.State.String(), Action: v.Action, Evidence: slices.Concat(v.Evidence, v.Context),
	}
	if kind != store.State {
		line.Origin = c.origin
	}
	return line
}

func (c *cell) log(line store.Line) error {
	line.Time = c.host.Now()
	line.Role = c.role
	line.DryRun = c.dog.DryRun
	return c.host.Append(line)
}
