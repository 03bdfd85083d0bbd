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
	// LastInput is from a client attached now; LastVisit also from one since gone.
	LastInput, LastVisit time.Time

	Dialog, LimitMenu bool
	HasPrompt         bool
	// Mode is the permission mode that the footer shows, as --permission-mode spells it.
	// It is "" when that cannot be read.
	Mode string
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

// Screen is what was last seen in a quiet session's pane.
type Screen struct {
	// Output has been the same since Since, and was last seen to change at Grew.
	Output string    `json:"output,omitempty"`
	Since  time.Time `json:"since"`
	Grew   time.Time `json:"grew,omitzero"`
	// Retry is the wait that the client announced, which is over at RetryEnds.
	Retry     time.Duration `json:"retry_ns,omitempty"`
	RetryEnds time.Time     `json:"retry_ends,omitzero"`
}
