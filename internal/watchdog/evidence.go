package watchdog

import (
	"time"

	"swarph/internal/claude"
)

// Evidence is all that Decide knows of a cell. Work, Pane and Pending are costly,
// so they stay zero until a Verdict says that it needs them.
type Evidence struct {
	// Faults are needed probes that failed.
	Faults []string
	Memory Memory

	Presence Presence
	// Whereabouts says where the client is, or how it is known to be gone.
	Whereabouts string
	// Session is the live session's file.
	Session claude.Session
	// Guest is set when the cell has never had a session of its own, and Session
	// is the newest of the others.
	Guest bool
	// Person describes a live guest that is interactive or on the cell's conversation.
	Person string

	// Activity is the newest of marker, cursor and journal, less a guest's.
	Activity Sign
	Failure  APIFailure

	Work    Work
	Pane    Pane
	Pending Pending
}

// Presence is whether the cell's client is there.
type Presence int

// The presences.
const (
	Unseen Presence = iota
	Live
	// Starting is a client that the watchdog started, with no session file yet.
	Starting
	// Exited is a clean exit on this boot and this tmux server.
	Exited
	// Gone is any other end.
	Gone
)

// Sign is a sign of life.
type Sign struct {
	At   time.Time
	What string
}

// clockSlack allows for a stamp that was taken a moment after "now" was.
const clockSlack = 2 * time.Second

func inFuture(t, now time.Time) bool { return t.After(now.Add(clockSlack)) }

// newest returns the newest of some signs. A time in the future is not one.
func newest(now time.Time, signs ...Sign) (latest Sign) {
	for _, sign := range signs {
		if sign.At.After(latest.At) && !inFuture(sign.At, now) {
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
	Open claude.ToolCall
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
