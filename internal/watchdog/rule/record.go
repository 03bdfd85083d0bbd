package rule

import (
	"slices"
	"time"
)

// Record is what the watchdog keeps of a cell between passes. Only Apply changes it.
type Record struct {
	Version int `json:"v"`
	// Clock is the reading at the last look, and Saved when a lock holder last wrote this.
	Clock Clock     `json:"clock,omitzero"`
	Steps Steps     `json:"clock_steps,omitempty"`
	Saved time.Time `json:"saved,omitzero"`

	Client Client `json:"client,omitzero"`
	// Bystanders are the other sessions that ran in the cell's directory while Client did.
	// They neither take its place nor delay its respawn.
	Bystanders []ProcessID `json:"bystanders,omitempty"`
	Screen     Screen      `json:"screen,omitzero"`
	// Mode is the permission mode that Client was last seen in.
	Mode Mode `json:"mode,omitzero"`

	// Want is whether the cell is meant to run. Held is apart from that: do nothing.
	Want Want `json:"want,omitempty"`
	Held bool `json:"held,omitempty"`
	// Replaced is set when the fleet has given the cell's lane to a successor.
	Replaced bool `json:"replaced,omitempty"`

	// Attempts are the last few of each kind, oldest first.
	Attempts []Attempt    `json:"attempts,omitempty"`
	Respawn  RespawnState `json:"respawn,omitzero"`
	Breaker  Breaker      `json:"breaker,omitzero"`
	// Refused is why the last pass would not start a client, if it was asked to.
	Refused Obstacle `json:"refused,omitzero"`

	// Told are the notices that still stand, and Outbox those yet to be delivered.
	Told   []Told    `json:"told,omitempty"`
	Outbox []Message `json:"outbox,omitempty"`
	// Sending is how the notices have been getting out.
	Sending Sending `json:"sending,omitzero"`

	// Watch is the last pass, and DryWatch the last dry run.
	Watch    Watch `json:"watch,omitzero"`
	DryWatch Watch `json:"dry_watch,omitzero"`
}

// Want is what the operator wants of a cell.
type Want string

// A cell that was stopped, or seen to stop, stays down until a client is started.
const (
	Up   Want = ""
	Down Want = "down"
)

// Attempt is a remedy that was tried.
type Attempt struct {
	Kind   Action    `json:"kind"`
	At     time.Time `json:"at"`
	Origin Origin    `json:"origin"`
	// About is the subagent, the call or the sign of renewal that it was for.
	About string `json:"about,omitempty"`

	// The rest is a typed line's. Leftover is how much of our own text the prompt
	// held before it.
	Text     string `json:"text,omitempty"`
	Stage    Stage  `json:"stage,omitempty"`
	Leftover int    `json:"leftover,omitempty"`
}

// Origin is who asked for an attempt. Only the watchdog's count on its ladder.
type Origin string

// The origins.
const (
	ByWatchdog Origin = "watchdog"
	ByFleet    Origin = "fleet"
	ByOperator Origin = "operator"
	// byReboot is the watchdog's respawn after a reboot, which the breaker does not count.
	byReboot Origin = "reboot"
)

// Stage is how far an attempt got.
type Stage string

// The stages. One that is only intended does not count.
const (
	Intended Stage = "intended"
	Unechoed Stage = "unechoed"
	Entered  Stage = "entered"
)

// tried returns the watchdog's own attempts of some kinds, oldest first.
func (r Record) tried(kinds ...Action) (found []Attempt) {
	for _, a := range r.Attempts {
		if a.Origin == ByWatchdog && a.Stage != Intended && slices.Contains(kinds, a.Kind) {
			found = append(found, a)
		}
	}
	return found
}

// LastLine is the last attempt to type, whoever made it.
func (r Record) LastLine() Attempt {
	return last(without(r.Attempts, func(a Attempt) bool { return a.Text == "" }))
}

func last(attempts []Attempt) Attempt {
	if len(attempts) == 0 {
		return Attempt{}
	}
	return attempts[len(attempts)-1]
}

// Mode is a permission mode, as --permission-mode spells it, and when it was last on screen.
type Mode struct {
	Name string    `json:"name"`
	Seen time.Time `json:"seen"`
}
