package rule

import "time"

// Pane is the cell's pane at this moment. Its text has had the white space taken out.
type Pane struct {
	Read  bool
	Fault string
	// Obstacle says why keys would not reach the client, or is "".
	Obstacle string
	// MovedOn is set when the session has shown life since it was judged.
	MovedOn bool
	// LastInput is from a tmux client attached now; LastVisit also from one since gone.
	LastInput, LastVisit time.Time
	// LastServerInput is from a tmux client attached now to any session of the server.
	LastServerInput time.Time
	// UnattributedKey is when the terminal last had input from anyone, swarph included. It is
	// set only while a control-mode client (tmux -CC) is attached, whose keys tmux does not time.
	UnattributedKey time.Time

	Dialog, LimitMenu bool
	HasPrompt         bool
	// Mode is the permission mode that the footer shows, as --permission-mode spells it.
	// It is "" when that cannot be read.
	Mode string
	// Inserting is vim's INSERT mode, which an Escape only leaves.
	Inserting     bool
	Typed, Queued string
	// MayBeHint is set when Typed cannot be told from a suggestion of the client's.
	MayBeHint bool
	// Stashed is set when a draft has been put aside with Ctrl-S.
	Stashed bool

	// Tokens is the spinner's count of the response so far, or 0 if it shows none.
	Tokens int
	// TokensCrowdedOut is set when the spinner has no room for that count.
	TokensCrowdedOut bool
	// Output is a digest of the text that the model has put out, or "" if there is none.
	Output string
	// Watched is set after a longer look, and Grew if the response grew during it.
	Watched, Grew bool
	// Hook names the hook that the client is waiting for, or is "".
	Hook string
	// Retry is the wait that the client announces before its next request, if any.
	Retry time.Duration
}

// Unreadable says why the prompt cannot be read, and what a person can do about it. Until
// they do, the guard bars every remedy but the respawn of a dead client. The cause is ""
// when the prompt is read, or when a dialog or an obstacle accounts for it.
func (p Pane) Unreadable() (cause, fix string) {
	switch {
	case !p.Read, p.Fault != "", p.Obstacle != "", p.Dialog, p.LimitMenu:
		return "", ""
	case !p.HasPrompt:
		return "no prompt can be recognised on its screen",
			"close whatever covers the prompt, or resize the pane so that the client draws it again"
	case p.MayBeHint:
		return "its screen has no colours, so the text in its prompt may be a draft or only a suggestion",
			"clear the prompt, or start the client without NO_COLOR"
	}
	return "", ""
}

// ShowsMoreThan reports whether the response has grown since an earlier look. Output that
// has gone, or a count that has, is no growth.
func (p Pane) ShowsMoreThan(output string, tokens int) bool {
	return p.Output != "" && p.Output != output || p.Tokens != 0 && p.Tokens != tokens
}

// MotionTime is the longest that a pane is watched to see whether a response grows.
const MotionTime = 10 * time.Second

// StillTime is how long this screen must stay the same to count as still.
func (p Pane) StillTime() time.Duration {
	// From a thousand, the count moves only at each hundred.
	if p.Tokens >= 1000 {
		return MotionTime
	}
	return 3 * time.Second
}

// Screen is what was last seen in a busy session's pane.
type Screen struct {
	// Output and Tokens have been the same since Since, and were last seen to grow at Grew.
	Output string    `json:"output,omitempty"`
	Tokens int       `json:"tokens,omitempty"`
	Since  time.Time `json:"since"`
	Grew   time.Time `json:"grew,omitzero"`
	// Retry is the wait that the client announced, which is over at RetryEnds.
	Retry     time.Duration `json:"retry_ns,omitempty"`
	RetryEnds time.Time     `json:"retry_ends,omitzero"`
}
