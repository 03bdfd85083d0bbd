package rule

import "time"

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
