package rule

import (
	"slices"
	"time"
)

const (
	// clockSlack allows for a stamp that was taken a moment after "now" was.
	clockSlack = 2 * time.Second
	// A step is kept for stepLife of time awake, and there are at most maxSteps.
	stepLife = 48 * time.Hour
	maxSteps = 512
)

// InFuture reports whether a stamp cannot be true yet.
func InFuture(t, now time.Time) bool { return t.After(now.Add(clockSlack)) }

// Clock is one reading of the machine's clocks.
type Clock struct {
	Boot string    `json:"boot"`
	Wall time.Time `json:"wall"`
	// Awake is the time since boot, less any spent suspended. Changes to the wall clock do not affect it.
	Awake time.Duration `json:"awake_ns"`
	// SinceBoot counts the time spent suspended too.
	SinceBoot time.Duration `json:"-"`
}

// stepSince is how much further the wall clock has moved than the time awake has.
func (c Clock) stepSince(before Clock) time.Duration {
	return c.Wall.Sub(before.Wall) - (c.Awake - before.Awake)
}

// SteppedSince reports whether the machine has slept, or its clock has been set, since an earlier reading.
func (c Clock) SteppedSince(before Clock) bool { return c.stepSince(before).Abs() > clockSlack }

// Step is a suspend or a setting of the clock, some time between two looks.
type Step struct {
	From  time.Time     `json:"from"`
	To    time.Time     `json:"to"`
	By    time.Duration `json:"by_ns"`
	Awake time.Duration `json:"awake_ns"`
}

// Steps are oldest first.
type Steps []Step

// adjustForClockSteps moves a stamp by the steps that came after it, so that its distance from now is
// time that the machine was awake. A clock that was set back shows some times twice; such
// a stamp is taken to be as young as it can be. One that no clock has shown becomes zero.
func (steps Steps) adjustForClockSteps(stamp, now time.Time) (adjusted time.Time) {
	if stamp.IsZero() {
		return adjusted
	}
	// Between two steps, the clock has shown the times from earliest to latest.
	var earliest time.Time
	considerStretch := func(latest time.Time) {
		shown := !InFuture(earliest, stamp) && !InFuture(stamp, latest)
		if shown && stamp.After(adjusted) {
			adjusted = stamp
		}
	}
	for _, step := range steps {
		setBack := min(step.By, 0)
		considerStretch(step.To.Add(-setBack))
		adjusted = step.move(adjusted)
		earliest = step.From.Add(setBack)
	}
	considerStretch(now)
	return adjusted
}

// move carries a time from before the step onto the clock as it is after it.
func (s Step) move(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	if moved := t.Add(s.By); moved.Before(s.To) {
		return moved
	}
	return s.To
}

// setClock notes a new reading. When the wall clock and the time awake have not moved
// together, the difference is a step.
func (r *Record) setClock(now Clock, unsaved bool) {
	before := r.Clock
	r.Clock = now
	if before.Boot != now.Boot {
		booted := now.Wall.Add(-max(now.SinceBoot, now.Awake))
		before = Clock{Wall: booted}
		r.Steps = nil
	}
	for len(r.Steps) > 0 && (len(r.Steps) >= maxSteps || now.Awake-r.Steps[0].Awake > stepLife) {
		r.Steps = r.Steps[1:]
	}
	if !now.SteppedSince(before) {
		return
	}
	step := Step{From: before.Wall, To: now.Wall, By: now.stepSince(before), Awake: now.Awake}
	if unsaved && step.By > 0 {
		// Each look would find the step anew, and excuse the silence for ever. So it is put as early as it can be.
		step.To = before.Wall.Add(step.By)
	}
	r.Steps = append(slices.Clip(r.Steps), step)
	r.moveTimes(step)
}

// moveTimes carries the record's own times across a step.
func (r *Record) moveTimes(step Step) {
	r.Attempts = slices.Clone(r.Attempts)
	r.Told = slices.Clone(r.Told)
	times := []*time.Time{&r.Screen.Since, &r.Screen.Grew, &r.Breaker.Since, &r.Watch.Since, &r.DryWatch.Since}
	for i := range r.Attempts {
		times = append(times, &r.Attempts[i].At)
	}
	for i := range r.Told {
		times = append(times, &r.Told[i].At)
	}
	for _, t := range times {
		*t = step.move(*t)
	}
	if !r.Screen.RetryEnds.IsZero() {
		r.Screen.RetryEnds = r.Screen.RetryEnds.Add(step.By) // It may rightly be in the future.
	}
}
