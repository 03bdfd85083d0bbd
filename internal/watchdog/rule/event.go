package rule

import (
	"slices"
	"time"
)

// Event is something that happened to a cell, and that its record must show.
type Event interface{ apply(*Record) }

// Apply is the only way in which a record changes. It never writes into a list that
// a copy of the record may share.
func (r *Record) Apply(e Event) { e.apply(r) }

// without is a copy of a list, less some items. An empty one is nil, as JSON gives it.
func without[T any](list []T, drop func(T) bool) []T {
	return append([]T(nil), slices.DeleteFunc(slices.Clone(list), drop)...)
}

func (e Observed) apply(r *Record) {
	if e.Clock.Wall.IsZero() {
		return // Nothing could be observed.
	}
	r.setClock(e.Clock, e.Unsaved)
	// A new client is wanted, whoever started it, and owes no answer to the old one's ping.
	if was, is := r.Client.Process, e.Client.Process; is.ProcessID != was.ProcessID || is.Boot != was.Boot {
		r.Want, r.Screen = Up, Screen{}
		r.Attempts = without(r.Attempts, func(a Attempt) bool { return a.Kind != Respawn })
	}
	r.Client, r.Bystanders = e.Client, e.Bystanders
}

// Saved comes with each write by a lock holder.
type Saved struct{ At time.Time }

func (e Saved) apply(r *Record) { r.Saved = e.At }

// Judged is a verdict, before it is acted on.
type Judged struct {
	Verdict
	DryRun bool
}

func (e Judged) apply(r *Record) {
	if r.Screen = e.screen; e.State == Stopped && r.Client.Known() {
		r.Want = Down
	}
	if e.DryRun {
		return
	}
	if e.respawnOver {
		r.Respawn = Relaunch{}
	}
	r.noteProgress(e.progress)
	if e.State != Unknown {
		r.Told = without(r.Told, func(t Told) bool {
			stands := slices.ContainsFunc(e.asides, func(m Message) bool { return m.Notice == t.Notice && m.About == t.About })
			return t.Notice.isAside() && !stands || !t.Notice.isAside() && e.recovered
		})
	}
	for _, m := range e.asides {
		r.tell(m)
	}
}

// noteProgress closes the breaker on progress since the last respawn, or since it opened.
func (r *Record) noteProgress(at time.Time) {
	if at.After(last(r.tried(Respawn)).At) && at.After(r.Breaker.Since) {
		r.Breaker = Breaker{}
	}
}

// Checked is the end of a pass, with the verdict as it then stands.
type Checked struct {
	Verdict
	// Watch says how the pass was run. Its Logged is set if the state was logged.
	Watch  Watch
	DryRun bool
}

func (e Checked) apply(r *Record) {
	watch := &r.Watch
	if e.DryRun {
		watch = &r.DryWatch
	}
	before := *watch
	*watch = e.Watch
	if watch.State, watch.Action, watch.Since = e.State.String(), e.Action, before.Since; watch.State != before.State || before.Since.IsZero() {
		watch.Since = watch.Checked
	}
	if watch.Logged.IsZero() {
		watch.Logged = before.Logged
	}
	if e.DryRun || e.Notice == "" {
		return
	}
	if e.Notice == NoticeRespawned {
		r.Respawn = Relaunch{}
		r.Told = without(r.Told, func(t Told) bool { return !t.Notice.isAside() && t.Notice != NoticeBreaker })
	}
	r.tell(e.message())
}

// Delivered is the oldest message in the outbox.
type Delivered struct{}

func (Delivered) apply(r *Record) { r.Outbox = append([]Message(nil), r.Outbox[1:]...) }

// Attempted comes before each step of a remedy.
type Attempted Attempt

func (e Attempted) apply(r *Record) {
	alike := func(a Attempt) bool { return a.Kind == e.Kind && a.Origin == e.Origin }
	r.Attempts = without(r.Attempts, func(a Attempt) bool { return alike(a) && a.At.Equal(e.At) })
	// A line is not forgotten while it may be in the prompt, where it would pass for a draft.
	if others := without(r.Attempts, func(a Attempt) bool { return !alike(a) }); len(others) >= breakerLimit && e.Leftover == 0 {
		r.Attempts = without(r.Attempts, func(a Attempt) bool { return slices.Contains(others[:len(others)-breakerLimit+1], a) })
	}
	r.Attempts = append(r.Attempts, Attempt(e))
}

// BreakerOpened holds the respawns back.
type BreakerOpened struct{ At time.Time }

func (e BreakerOpened) apply(r *Record) { r.Breaker.Since = e.At }

// Started is a client that came up at the operator's word, which needs no notice.
type Started struct{}

func (Started) apply(r *Record) { r.Respawn, r.Breaker, r.Told = Relaunch{}, Breaker{}, nil }

// WantedDown is the operator's word that the cell is to stay down, which needs no notice.
type WantedDown struct{}

func (WantedDown) apply(r *Record) {
	r.Want, r.Respawn.Begun, r.Told = Down, false, []Told{{Notice: NoticeStopped, At: r.Clock.Wall}}
}

// Held has the watchdog leave the cell alone.
type Held struct{}

func (Held) apply(r *Record) { r.Held = true }

// Retired comes before a cell whose lane is replaced is stopped. A hold alone would not
// keep it down, since "release --all" ends every hold.
type Retired struct{}

func (Retired) apply(r *Record) {
	r.Apply(Held{})
	r.Apply(WantedDown{})
}

// Released ends a hold and closes the breaker.
type Released struct{}

func (Released) apply(r *Record) {
	r.Held, r.Bystanders, r.Told, r.Breaker = false, nil, nil, Breaker{}
	r.Attempts = without(r.Attempts, func(a Attempt) bool { return a.Kind == Respawn })
}
