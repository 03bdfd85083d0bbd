package rule

import "time"

// Evidence is all that Decide knows of a cell. Its times are as the files give them.
// Work, Pane, Pending, Renewal and Rehearsal are costly, so they stay zero until a
// Verdict says that it needs them.
type Evidence struct {
	Role string
	// Faults are needed probes that failed. Notes are worth telling, but decide nothing.
	Faults, Notes []string
	// Foreign is set when its client is on another host, or in another pid namespace.
	Foreign bool
	// Own holds the values of the cell's own policy.
	Own Policy
	// Record has had Observed applied to it.
	Record   Record
	Observed Observed

	Presence Presence
	// CameAndWent is set when a respawn's client had worked, or was left by a person, before
	// the respawn was seen to be over.
	CameAndWent bool
	// Whereabouts says where the client is, or how it is known to be gone.
	Whereabouts string
	Session     Session
	// OnlyGuests is set when the cell has never had a session of its own, and the
	// session described is the newest of the others.
	OnlyGuests bool
	Guests     []Guest
	// BlockingGuest describes a live guest that is interactive or on the cell's conversation.
	// OtherWriter is set in the second case.
	BlockingGuest string
	OtherWriter   bool
	// Looping is set when BlockingGuest is a loop in its pane that may start a client.
	Looping bool

	Journal Journal
	// Outside are the marker and the cursor, where the journal does not account for them.
	Outside []Sign
	Turn    Turn

	Work      Work
	Pane      Pane
	Pending   Pending
	Renewal   Renewal
	Rehearsal Rehearsal
}

// HasOwnSession reports whether the cell has a live session of its own.
func (e Evidence) HasOwnSession() bool { return e.Presence == Live && !e.OnlyGuests }

// Presence is whether the cell's client is there.
type Presence int

// The presences.
const (
	Unseen Presence = iota
	Live
	// Starting is a client that swarph started, with no session file yet.
	Starting
	// ExitedCleanly is an end that a person brought about, or may have.
	ExitedCleanly
	// Lost is any other end.
	Lost
)

// Session is what a live session says of itself.
type Session struct {
	ID                   string
	PID                  int
	Status               Status
	WaitingFor           string
	Started, StatusSince time.Time
	// Unwatched is a parked session that no terminal has open.
	Unwatched bool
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

// AtRest reports whether the session's turn is over.
func (s Status) AtRest() bool { return s == StatusIdle || s == StatusShell }

// Guest is a live session in the cell's directory that is not its own.
type Guest struct {
	Name string
	Session
	// Turn takes in its subagents' transcripts.
	Turn Turn
}

// Sign is a sign of life.
type Sign struct {
	At   time.Time
	What string
}

// Journal is what the hook has recorded of the session.
type Journal struct {
	// Signs are its newest entries, and Event and Tool those of the last.
	Signs       []Sign
	Event, Tool string
	// Progress is its last tool call, or turn that ended well.
	Progress time.Time
	Failure  APIFailure
	// GuestFailure ended the last turn of a headless guest, such as one of a loop.
	GuestFailure APIFailure
	// SettingsChanged is when the file that binds the hook was last written.
	SettingsChanged time.Time
}

// APIFailure is the error that ended a session's last turn, if one did.
type APIFailure struct {
	Error string
	At    time.Time
	// InARow counts the turns that have ended so, with nothing else between.
	InARow int
	// ResetsAt is set for a usage limit.
	ResetsAt time.Time
}

// passes reports whether the error goes away without a person.
func (f APIFailure) passes() bool {
	return f.Error == "rate_limit" || f.Error == "overloaded" || f.Error == "server_error"
}

// Turn is the end of a transcript.
type Turn struct {
	Fault string
	// Moved is its last entry, Prompted the turn's start, and Responded the model's last word.
	Moved, Prompted, Responded time.Time
	// Ours is set when a line of swarph's began the turn.
	Ours              bool
	Over, Interrupted bool
	Open              ToolCall
	// Question is what an open dialog asks, if the transcript says.
	Question string
	Failure  APIFailure
}

// ToolCall is a call that has no result yet.
type ToolCall struct {
	ID, Name string
	At       time.Time
}

// Work is what a quiet session may be doing that its own transcript does not show.
type Work struct {
	Read  bool
	Fault string
	// Changes are those of the worktree, and of subagents that have ended.
	Changes   []Sign
	Subagents []Subagent
	Teammates int
	// Open is a command typed after "!", or a call that only the hook has seen.
	Open ToolCall
}

// Subagent is one that has not ended.
type Subagent struct {
	ID, Description string
	Moved           time.Time
	Open            ToolCall
}

// Pane is the cell's pane at this moment. Its text has had the white space taken out.
type Pane struct {
	Read  bool
	Fault string
	// Obstacle says why keys would not reach the client, or is "".
	Obstacle string
	// MovedOn is set when the session has shown life since it was judged.
	MovedOn bool
	// LastInput is from a client attached now; LastVisit also from one since gone.
	LastInput, LastVisit time.Time

	Dialog, LimitMenu bool
	HasPrompt         bool
	// Inserting is vim's INSERT mode, which an Escape only leaves.
	Inserting     bool
	Typed, Queued string
	// Output is a digest of what the model has put out, or "" if that is nothing.
	Output string
	// Retry is the wait that the client announces before its next request, if any.
	Retry time.Duration
	// Watched is set after a longer look, and Grew if Output changed during it.
	Watched, Grew bool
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

// Renewal is what shows that a login may work again.
type Renewal struct {
	Read bool
	// Credentials is when they were last written, and Response is the last good one
	// in another session that uses them.
	Credentials, Response time.Time
}

// Rehearsal is whether a new client would be the same cell.
type Rehearsal struct {
	Read bool
	// Refusal says why not, and the way out.
	Refusal string
}
