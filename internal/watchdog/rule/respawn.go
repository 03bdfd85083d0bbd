package rule

import (
	"strings"
	"time"
)

// Relaunch is a respawn from its ruling until a new client has come up, so that the
// next pass can finish what a killed one began.
type Relaunch struct {
	Begun bool      `json:"begun"`
	Old   ProcessID `json:"old,omitzero"`
	// Launched is when the new client was started, once it has been.
	Launched time.Time `json:"launched,omitzero"`
	// Unfinished is read before the old client is stopped, which changes the traces.
	Unfinished Unfinished  `json:"unfinished,omitzero"`
	Stopping   []ProcessID `json:"stopping,omitempty"`
}

// Unfinished is the work that ends with a client.
type Unfinished struct {
	Turn bool `json:"turn,omitempty"`
	// Tool is the call that the turn was waiting on.
	Tool   string   `json:"tool,omitempty"`
	Tasks  []string `json:"background_tasks,omitempty"`
	WakeUp bool     `json:"wake_up,omitempty"`
}

// Any reports whether anything is unfinished.
func (u Unfinished) Any() bool { return u.Turn || u.WakeUp || len(u.Tasks) > 0 }

// Prompt tells a resumed session what it has lost. One that lost nothing gets none,
// and comes back idle.
func (u Unfinished) Prompt() string {
	if !u.Any() {
		return ""
	}
	text := "[swarph] The watchdog restarted this session."
	if u.Tool != "" {
		text += " Its " + u.Tool + " call was cut short, and may have run in part."
	} else if u.Turn {
		text += " The turn that it was in was cut short."
	}
	if len(u.Tasks) > 0 {
		text += " This background work was ended: " + strings.Join(u.Tasks, "; ") + "."
	}
	if u.WakeUp {
		text += " A scheduled wake-up may have been lost."
	}
	return text + " Check what was in flight, then carry on."
}

// RespawnBegun comes before anything is stopped.
type RespawnBegun struct{ Unfinished Unfinished }

func (e RespawnBegun) apply(r *Record) {
	r.Want, r.Respawn = Up, Relaunch{Begun: true, Old: r.Client.Process.ProcessID, Unfinished: e.Unfinished, Stopping: r.Respawn.Stopping}
}

// Stopping comes before these processes are signalled. Once the client is gone,
// nothing else may link some of them to it.
type Stopping []ProcessID

func (e Stopping) apply(r *Record) { r.Respawn.Stopping = e }

// Launching comes before a new client is started. The watchdog's count towards the breaker.
type Launching struct {
	At     time.Time
	Origin Origin
}

func (e Launching) apply(r *Record) {
	r.Apply(Attempted{Kind: Respawn, At: e.At, Origin: e.Origin})
	if r.Respawn.Stopping, r.Respawn.Launched = nil, e.At; e.Origin != ByWatchdog {
		return
	}
	if r.Breaker.RespawnsWithoutProgress++; r.Breaker.Open() {
		r.Breaker.Since, r.Breaker.Tries = e.At, r.Breaker.Tries+1
	}
}
