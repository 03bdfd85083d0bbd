package rule

import "time"

// Watch is how a cell was last checked.
type Watch struct {
	Checked time.Time `json:"checked"`
	// Every and Process are those of a watchdog that keeps running.
	Every   time.Duration `json:"every_ns,omitempty"`
	Process ProcessID     `json:"process,omitzero"`
	// ByHand is set for a pass that a person made at a terminal. No other is to be expected.
	ByHand bool `json:"by_hand,omitempty"`
	// Version is the release of swarph that made the pass.
	Version string `json:"version,omitempty"`
	// Policy is the flags', before the cell's own values.
	Policy Policy `json:"policy,omitzero"`
	// CanNotify is set when it has a way to notify, and RespawnCmd when it has --respawn-cmd.
	CanNotify  bool `json:"notify_cmd,omitempty"`
	RespawnCmd bool `json:"respawn_cmd,omitempty"`

	// State has held since Since. It was last written to Log, with Action, at Logged.
	Log    string    `json:"log,omitempty"`
	State  string    `json:"state,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Action Action    `json:"action,omitempty"`
	Logged time.Time `json:"logged,omitzero"`
}

// Overdue reports whether passes have stopped. cron's interval cannot be known.
func (w Watch) Overdue(now time.Time) bool {
	if w.ByHand {
		return true
	}
	if w.Every == 0 {
		return now.Sub(w.Checked) > 15*time.Minute
	}
	return now.Sub(w.Checked) > 2*w.Every+time.Minute
}

// Sending is how a cell's notices have been getting out.
type Sending struct {
	// LastCouldNotify is when a pass that has a way to notify last looked at the cell.
	LastCouldNotify time.Time `json:"sender,omitzero"`
	// Failure is why the last try at a notice failed by some way. Since is when the tries began
	// to fail or, if another way took the notice, when that was.
	Failure string    `json:"failure,omitempty"`
	Since   time.Time `json:"failing_since,omitzero"`
}

// senderPatience covers the longest interval at which cron is likely to run a watchdog.
const senderPatience = 25 * time.Hour

// OwedByAnother reports whether a pass that cannot notify has to leave the notices to one that can.
func (s Sending) OwedByAnother(now time.Time) bool {
	return now.Sub(s.LastCouldNotify) < senderPatience
}

// After returns how things stand after a try at a notice.
func (s Sending) After(try Sent) Sending {
	switch {
	case try.Failure == "":
		s.Since = time.Time{}
	case try.Arrived, s.Failure == "":
		s.Since = try.At
	}
	s.Failure = try.Failure
	return s
}

// NoticeFailure is a failure to notify, as the operator is shown it. The zero value is none.
type NoticeFailure struct {
	Cause string
	Since time.Time
	// Waiting is set while a notice has arrived by no way.
	Waiting bool
}

// failureShownFor is how long a failure is shown when no notice is waiting. Nothing is tried
// again then, so swarph cannot learn that the cause has been mended.
const failureShownFor = 24 * time.Hour

// Shown returns the failure that the operator is to be shown, given whether a notice is waiting.
func (s Sending) Shown(waiting bool, now time.Time) NoticeFailure {
	if s.Failure == "" || !waiting && now.Sub(s.Since) > failureShownFor {
		return NoticeFailure{}
	}
	return NoticeFailure{Cause: s.Failure, Since: s.Since, Waiting: waiting}
}
