package rule

import (
	"time"
)

// Evidence is all that Decide knows of a cell. Work, Pane and Pending are costly,
// so they stay zero until a Verdict says that it needs them.
type Evidence struct {
	// Faults are needed probes that failed.
	Faults []string
	// Notes are worth telling, but decide nothing.
	Notes []string
	// Record has had Observed applied to it.
	Record   Record
	Observed Observed

	Presence Presence
	// Whereabouts says where the client is, or how it is known to be gone.
	Whereabouts string
	// Session is the live session's file.
	Session Session
	// OnlyGuests is set when the cell has never had a session of its own, and Session
	// is the newest of the others.
	OnlyGuests bool
	// Guests describes each live session there that is not its own.
	Guests []string
	// BlockingGuest describes a live guest that is interactive or on the cell's conversation.
	BlockingGuest string

	// Activity is the newest of marker, cursor and journal, less a guest's.
	Activity Sign
	// LastEvent and LastTool are from the session's newest entry in the journal.
	LastEvent, LastTool string
	Failure             APIFailure

	Work    Work
	Pane    Pane
	Pending Pending
}

// Session is what a live session says of itself.
type Session struct {
	ID                   string
	PID                  int
	Status               Status
	WaitingFor           string
	Started, StatusSince time.Time
}

// Status is the client's word for what a session is doing.
type Status string

// The statuses that the rule knows.
const (
	StatusBusy Status = "busy"
	StatusIdle Status = "idle"
	// StatusWaiting means that a dialog is open.
	StatusWaiting Status = "waiting"
	// StatusShell is idle with a command running in the background.
	StatusShell Status = "shell"
)

// ToolCall is a call that has no result yet.
type ToolCall struct {
	Name string
	At   time.Time
}

// Presence is whether the cell's client is there.
type Presence int

// The presences.
const (
	Unseen Presence = iota
	Live
	// Starting is a client that the watchdog started, with no session file yet.
	Starting
	// ExitedCleanly is a clean exit on this boot and this tmux server.
	ExitedCleanly
	// Lost is any other end.
	Lost
)

// Sign is a sign of life.
type Sign struct {
	At   time.Time
	What string
}

// clockSlack allows for a stamp that was taken a moment after "now" was.
const clockSlack = 2 * time.Second

// InFuture reports whether a stamp cannot be true yet.
func InFuture(t, now time.Time) bool { return t.After(now.Add(clockSlack)) }

// Newest returns the newest of some signs. A time in the future is not one.
func Newest(now time.Time, signs ...Sign) (latest Sign) {
	for _, sign := range signs {
		if sign.At.After(latest.At) && !InFuture(sign.At, now) {
			latest = sign
		}
	}
	return latest
}

// APIFailure is the error that ended the session's last turn, if one did.
type APIFailure struct {
	Error string
	At    time.Time
	// InARow counts the turns that have ended so, with nothing else between.
	InARow int
}

// passes reports whether the error goes away without a person.
func (f APIFailure) passes() bool {
	return f.Error == "rate_limit" || f.Error == "overloaded" || f.Error == "server_error"
}

// Work is what the transcripts and the worktree show.
type Work struct {
	Read     bool
	Fault    string
	Progress Sign
	// Open is a foreground tool call with no result yet.
	Open ToolCall
}

// Pane is the cell's pane at this moment.
type Pane struct {
	Read  bool
	Fault string
	// Obstacle says why keys would not reach the client's prompt, or is "".
	Obstacle string
	// Typed is what the prompt holds, without white space.
	Typed string
	// LastInput is from a client attached now; LastVisit also from one since gone.
	LastInput, LastVisit time.Time
}

// Pending is the answer of the operator's --pending-cmd.
type Pending int

// The answers. The zero value means that the question is still open.
const (
	PendingUnread Pending = iota
	NotAsked
	PendingUnknown
	NothingPending
	WorkPending
)
