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
	// Awake is the time since boot, less any spent suspended. Nothing sets it.
	Awake time.Duration `json:"awake_ns"`
	// SinceBoot counts the time spent suspended too.
	SinceBoot time.Duration `json:"-"`
}

// Step is a suspend or a setting of the clock, some time between two looks.
type Step struct {
	From  time.Time     `json:"from"`
	To    time.Time     `json:"to"`
	By    time.Duration `json:"by_ns"`
	Awake time.Duration `json:"awake_ns"`
}

// Steps are oldest first.
type Steps []Step

// steady moves a stamp by the steps that came after it, so that its distance from now
// is time that the machine was awake. Where that is in doubt, it takes the stamp to be
// as young as it can be. It returns the zero time for one that no clock has shown.
func (steps Steps) steady(stamp, now time.Time) (t time.Time) {
	if stamp.IsZero() {
		return t
	}
	var earliest time.Time // that the clock has read since the last step
	take := func(latest time.Time) {
		if !InFuture(earliest, stamp) && !InFuture(stamp, latest) && stamp.After(t) {
			t = stamp
		}
	}
	for _, s := range steps {
		take(s.To.Add(-min(s.By, 0)))
		t, earliest = s.move(t), s.From.Add(min(s.By, 0))
	}
	take(now)
	return t
}

func (s Step) move(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return slices.MinFunc([]time.Time{t.Add(s.By), s.To}, time.Time.Compare)
}

// setClock notes a new reading. When the wall clock and the time awake have not moved
// together, the difference is a step, by which the record's own times are moved.
func (r *Record) setClock(now Clock, unsaved bool) {
	before := r.Clock
	if before.Boot != now.Boot {
		before, r.Steps = Clock{Wall: now.Wall.Add(-max(now.SinceBoot, now.Awake))}, nil
	}
	awake := now.Awake - before.Awake
	s := Step{From: before.Wall, To: now.Wall, By: now.Wall.Sub(before.Wall) - awake, Awake: now.Awake}
	for len(r.Steps) >= maxSteps || len(r.Steps) > 0 && now.Awake-r.Steps[0].Awake > stepLife {
		r.Steps = r.Steps[1:]
	}
	if r.Clock = now; s.By.Abs() <= clockSlack {
		return
	}
	if unsaved && s.By > 0 {
		// Each look would find the step anew, and excuse the silence for ever.
		s.To = now.Wall.Add(-awake)
	}
	r.Steps, r.Attempts, r.Told = append(slices.Clip(r.Steps), s), slices.Clone(r.Attempts), slices.Clone(r.Told)
	times := []*time.Time{&r.Screen.Since, &r.Screen.Grew, &r.Breaker.Since, &r.Watch.Since, &r.DryWatch.Since}
	for i := range r.Attempts {
		times = append(times, &r.Attempts[i].At)
	}
	for i := range r.Told {
		times = append(times, &r.Told[i].At)
	}
	for _, t := range times {
		*t = s.move(*t)
	}
	if !r.Screen.RetryEnds.IsZero() {
		r.Screen.RetryEnds = r.Screen.RetryEnds.Add(s.By)
	}
}
