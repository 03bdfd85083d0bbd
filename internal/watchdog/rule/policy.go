// Package rule is the watchdog's judgement: what a cell is doing, what to do about
// it, and how its record changes. It is pure. It reads no clock, file or process.
package rule

import (
	"cmp"
	"time"
)

// Policy is the operator's idea of how long is too long, and of what may be done.
type Policy struct {
	// Threshold is how long a cell may be silent.
	Threshold time.Duration `json:"threshold_ns"`
	// Cycle is how long a ping or an interrupt may go unanswered.
	Cycle time.Duration `json:"cycle_ns"`
	// PaneActivity is how long after a person's last key the pane is theirs.
	PaneActivity time.Duration `json:"pane_activity_ns"`
	// ToolCeiling is how long one tool call may run before it is reported, and
	// ToolLimit, unless it is zero, before it is interrupted.
	ToolCeiling time.Duration `json:"tool_ceiling_ns"`
	ToolLimit   time.Duration `json:"tool_limit_ns,omitempty"`
	NoRespawn   bool          `json:"no_respawn,omitempty"`
	NoInterrupt bool          `json:"no_interrupt,omitempty"`
}

// DefaultPolicy is the policy when no flag changes it.
func DefaultPolicy() Policy {
	return Policy{
		Threshold:    30 * time.Minute,
		Cycle:        10 * time.Minute,
		PaneActivity: 10 * time.Minute,
		ToolCeiling:  6 * time.Hour,
	}
}

// with puts a cell's own values first. A cell can forbid a respawn, but never allow one.
func (p Policy) with(own Policy) Policy {
	p.Threshold = cmp.Or(own.Threshold, p.Threshold)
	p.Cycle = cmp.Or(own.Cycle, p.Cycle)
	p.ToolCeiling = cmp.Or(own.ToolCeiling, p.ToolCeiling)
	p.ToolLimit = cmp.Or(own.ToolLimit, p.ToolLimit)
	p.NoRespawn = p.NoRespawn || own.NoRespawn
	return p
}

// InputGrace is how long after a person's last key their pane is left alone. An operator
// who gives a command is that person.
func (p Policy) InputGrace(asker Origin) time.Duration {
	if asker == ByOperator {
		return 0
	}
	return p.PaneActivity
}
