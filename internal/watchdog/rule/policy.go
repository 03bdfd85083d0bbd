// Package rule is the watchdog's judgement: what a cell is doing, what to do about
// it, and how its record changes. It is pure. It reads no clock, file or process,
// and imports nothing that can.
package rule

import "time"

// Policy is the operator's idea of how long is too long.
type Policy struct {
	// Threshold is how long a cell may be silent.
	Threshold time.Duration
	// Cycle is how long a ping may go unanswered.
	Cycle time.Duration
	// PaneActivity is how long after a person's last key the pane is theirs.
	PaneActivity time.Duration
	// ToolCeiling is how long one tool call may run before it is reported.
	ToolCeiling time.Duration
	NoRespawn   bool
}

// DefaultPolicy is the policy when no flag changes it.
func DefaultPolicy() Policy {
	return Policy{Threshold: 30 * time.Minute, Cycle: 10 * time.Minute, PaneActivity: 10 * time.Minute, ToolCeiling: 6 * time.Hour}
}
