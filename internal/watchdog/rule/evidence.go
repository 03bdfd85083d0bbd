package rule

import "time"

// Evidence is all that Decide knows of a cell. Its times are as the files give them.
// Work, Pane, Pending, Renewal and Rehearsal are costly, so they may be left zero until a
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
	// Ending is how its client ended, if it has.
	Ending Ending
	// Predecessor is how the remembered client ended, when this look has found another in its place.
	Predecessor Ending
	// ChangedVariables names those that its new client has otherwise than the last one did.
	// It is set only at the look that first finds the client.
	ChangedVariables []string
	// ClientAlive is set when the process that the record remembers is running, found or not.
	ClientAlive bool
	// Whereabouts says where the client is, or how it is known to be gone.
	Whereabouts string
	Session     Session
	// OnlyGuests is set when the cell has never had a session of its own, and the
	// session described is the newest of the others.
	OnlyGuests bool
	Guests     []Guest
	// BlockingGuest describes a live guest that has begun since the cell's client ended, or
	// that is on the cell's conversation.
	// OtherWriter is set in the second case.
	BlockingGuest string
	OtherWriter   bool
	// Looping is set when BlockingGuest is a loop in its pane that may start a client.
	Looping bool

	Journal Journal
	// MarkerSigns are the marker and the cursor, where the journal does not account for them.
	MarkerSigns []Sign
	Turn        Turn

	// TrustQuestion is what a new client would stop to ask a person, if anything.
	TrustQuestion Refusal

	// OnlyLooking is set when no remedy will follow, so that no launch has to be rehearsed.
	OnlyLooking bool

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
	// Suspended is set while its process is stopped, as by Ctrl-Z.
	Suspended bool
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

// Observed is what a look at the machine found that has to outlast the pass.
type Observed struct {
	Clock      Clock
	Client     Client
	Bystanders []ProcessID
	// OwnPane is the first process of the pane in which swarph is running the cell's client.
	// It is zero if someone else started that client.
	OwnPane ProcessID
	// Unsaved is set for a look that will not be remembered.
	Unsaved bool
}
