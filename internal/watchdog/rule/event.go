package rule

import "time"

// Event is something that happened to a cell, and that its record must show.
type Event interface{ apply(*Record) }

// Apply is the only way in which a record changes.
func (r *Record) Apply(e Event) { e.apply(r) }

// Observed is what a look at the machine found that has to outlast the pass.
type Observed struct {
	Clock      Clock
	Client     Client
	Live       bool
	Bystanders []ProcessID
	// Progress is when the cell's own client last made a tool call or ended a turn.
	Progress time.Time
	// Unsaved is set for a look that will not be remembered.
	Unsaved bool
}

func (e Observed) apply(r *Record) {
	r.setClock(e.Clock, e.Unsaved)
	// A new client owes no answer to the old one's ping.
	if e.Client.Process != r.Client.Process || e.Client.Boot != r.Client.Boot {
		r.Nudge = Nudge{}
		if e.Live {
			r.Respawning, r.Stopping = false, nil
		}
	}
	r.Client, r.Bystanders = e.Client, e.Bystanders
	if n := len(r.Respawns); n > 0 && e.Progress.After(r.Respawns[n-1]) {
		r.RespawnsWithoutProgress = 0
	}
}

// setClock notes a new reading. When the wall clock and the time awake have not
// moved together, the machine slept or its clock was set, and no stamp from
// before can be compared with now: the silence starts over, ping and all.
func (r *Record) setClock(now Clock, unsaved bool) {
	awake, step := now.Awake, now.SinceBoot-now.Awake
	if r.Clock.Boot == now.Boot {
		awake -= r.Clock.Awake
		step = (now.Wall.Sub(r.Clock.Wall) - awake).Abs()
	}
	if r.Clock = now; step <= clockSlack {
		return
	}
	if r.SteadySince, r.Nudge.At = now.Wall, (time.Time{}); unsaved {
		// Starting over at every look would excuse the silence for ever.
		r.SteadySince = now.Wall.Add(-awake)
	}
}

// Checked is the end of a pass that was no dry run.
type Checked struct {
	Verdict Verdict
	Live    bool
}

func (e Checked) apply(r *Record) {
	v := e.Verdict
	r.Checked, r.State = r.Clock.Wall, v.State.String()
	if e.Live && v.Action != Respawn && v.State != Stalled && v.State != Unknown {
		r.Respawning, r.Stopping = false, nil // It came round before it was stopped.
	}
}

// Notified is the notice that the operator now knows to hold, or none.
type Notified Notice

func (e Notified) apply(r *Record) { r.Notified = Notice(e) }

// Nudged is a step in typing a line.
type Nudged Nudge

func (e Nudged) apply(r *Record) { r.Nudge = Nudge(e) }

// RespawnBegun comes before anything is stopped.
type RespawnBegun struct{}

func (RespawnBegun) apply(r *Record) { r.Respawning = true }

// Stopping comes before these processes are signalled. Once the client is gone,
// nothing else may link some of them to it.
type Stopping []ProcessID

func (e Stopping) apply(r *Record) { r.Stopping = e }

// Launching comes before a new client is started, and counts towards the breaker.
type Launching struct{ At time.Time }

func (e Launching) apply(r *Record) {
	r.Respawns = append(r.Respawns[max(len(r.Respawns)-breakerLimit+1, 0):], e.At)
	r.RespawnsWithoutProgress++
	r.Stopping = nil
}

// BreakerOpened ends the respawns.
type BreakerOpened struct{}

func (BreakerOpened) apply(r *Record) { r.BreakerOpen = true }

// Held has the watchdog leave the cell alone.
type Held struct{}

func (Held) apply(r *Record) { r.Held = true }

// Released ends a hold and resets the breaker.
type Released struct{}

func (Released) apply(r *Record) {
	r.Held, r.Bystanders, r.Notified = false, nil, ""
	r.BreakerOpen, r.Respawns, r.RespawnsWithoutProgress = false, nil, 0
}
