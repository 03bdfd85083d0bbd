package rule

import (
	"cmp"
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
	was, is := r.Client.Process, e.Client.Process
	if is.ProcessID != was.ProcessID || is.Boot != was.Boot {
		// A new client is wanted, whoever started it, and owes no answer to the old one's ping.
		r.Want = Up
		r.Replaced = false
		r.Screen = Screen{}
		r.Refused = Obstacle{}
		r.Attempts = without(r.Attempts, func(a Attempt) bool { return a.Kind != Respawn })
	}
	r.Client = e.Client
	r.Bystanders = e.Bystanders
	if r.Respawn.Phase == PhaseLaunched {
		r.Respawn.Pane = cmp.Or(e.OwnPane, r.Respawn.Pane)
	}
}

// ModeSeen is the permission mode that the client's screen shows.
type ModeSeen Mode

func (e ModeSeen) apply(r *Record) { r.Mode = Mode(e) }

// Saved comes with each write by a lock holder.
type Saved struct{ At time.Time }

func (e Saved) apply(r *Record) { r.Saved = e.At }

// Judged is a verdict, before it is acted on.
type Judged struct {
	Verdict
	DryRun bool
}

func (e Judged) apply(r *Record) {
	r.Screen = e.screen
	if e.State == Stopped && r.Client.Known() {
		r.Want = Down
	}
	if e.DryRun {
		return
	}
	if e.respawnOver {
		r.Respawn = RespawnState{}
	}
	r.Refused = Obstacle{}
	if e.Withheld.Kind == ObstacleNotItself {
		r.Refused = e.Withheld
	}
	r.noteProgress(e.progress)
	if e.State != Unknown {
		r.Told = without(r.Told, e.ends)
	}
	for _, m := range e.sideNotices {
		r.tell(m)
	}
}

// ends reports whether the verdict shows that something the operator was told of is over.
func (v Verdict) ends(told Told) bool {
	if told.Notice.isSide() {
		return !slices.ContainsFunc(v.sideNotices, told.covers)
	}
	return v.recovered
}

// Checked is the end of a pass, with the verdict as it then stands.
type Checked struct {
	Verdict
	// Watch says how the pass was run. Its Logged is set if the state was logged.
	Watch Watch
	// CanNotify is set when this pass has a way to notify the operator.
	CanNotify bool
	DryRun    bool
}

func (e Checked) apply(r *Record) {
	if e.DryRun {
		r.DryWatch = e.watchAfter(r.DryWatch)
		return
	}
	r.Watch = e.watchAfter(r.Watch)
	if e.CanNotify {
		r.Sending.LastCouldNotify = r.Clock.Wall
	}
	if e.Notice == NoticeRespawned {
		// The old client's troubles went with it.
		r.Told = without(r.Told, func(t Told) bool { return !t.Notice.isSide() && t.Notice != NoticeBreaker })
	}
	if e.Notice != "" {
		r.tell(e.Message())
	}
}

func (e Checked) watchAfter(before Watch) Watch {
	watch := e.Watch
	watch.State = e.State.String()
	watch.Action = e.Action
	watch.Since = before.Since
	if watch.State != before.State || before.Since.IsZero() {
		watch.Since = watch.Checked
	}
	if watch.Logged.IsZero() {
		watch.Logged = before.Logged
	}
	return watch
}

// Sent is a try at the oldest message in the outbox.
type Sent struct {
	At time.Time
	// Arrived takes the message out of the outbox. Failure is what went wrong, even so.
	Arrived bool
	Failure string
}

func (e Sent) apply(r *Record) {
	if e.Arrived {
		r.Outbox = append([]Message(nil), r.Outbox[1:]...)
	}
	r.Sending = r.Sending.After(e)
}

// attemptsKept is how many attempts of each kind and origin are remembered.
const attemptsKept = breakerLimit

// Attempted comes before each step of a remedy.
type Attempted Attempt

func (e Attempted) apply(r *Record) {
	alike := func(a Attempt) bool { return a.Kind == e.Kind && a.Origin == e.Origin }
	// A later stage of an attempt takes the place of the earlier.
	r.Attempts = without(r.Attempts, func(a Attempt) bool { return alike(a) && a.At.Equal(e.At) })

	// A line is not forgotten while it may be in the prompt, where it would pass for a draft.
	earlier := without(r.Attempts, func(a Attempt) bool { return !alike(a) })
	if len(earlier) >= attemptsKept && e.Leftover == 0 {
		oldest := earlier[:len(earlier)-attemptsKept+1]
		r.Attempts = without(r.Attempts, func(a Attempt) bool { return slices.Contains(oldest, a) })
	}
	r.Attempts = append(r.Attempts, Attempt(e))
}

// Started is a client that came up at the operator's word, which needs no notice.
type Started struct{}

func (Started) apply(r *Record) {
	r.Breaker = Breaker{}
	r.Told = nil
}

// WantedDown is the operator's word that the cell is to stay down, which needs no notice.
type WantedDown struct{}

func (WantedDown) apply(r *Record) {
	r.Want = Down
	if r.Client.Ended != "" {
		r.Client.Ended = EndedByStop
	}
	r.Respawn = RespawnState{Stopping: r.Respawn.Stopping}
	r.Told = nil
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
	r.Replaced = true
}

// Released ends a hold and closes the breaker.
type Released struct{}

func (Released) apply(r *Record) {
	r.Held = false
	r.Told = nil
	r.Breaker = Breaker{}
	r.Attempts = without(r.Attempts, func(a Attempt) bool { return a.Kind == Respawn })
}
