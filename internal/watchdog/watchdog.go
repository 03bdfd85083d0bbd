// Package watchdog recovers hung and dead cells, and never disturbs a working one.
//
// It observes a cell into Evidence, turns that into a Verdict with the pure
// function Decide, and only then acts. What cannot be read is unknown, and
// unknown means no action. An action that cannot be recorded is not taken.
package watchdog

import (
	"context"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/parallel"
)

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

// Overrides take the place of a cell file's keys. "" leaves a key as it is.
type Overrides struct{ Marker, Cursor, TmuxSession string }

// Watchdog watches cells from one environment.
type Watchdog struct {
	Env hooks.Env
	// Environ is the whole of Env, for the programs that it runs.
	Environ []string
	// WorkDir is the last place that a role is looked for.
	WorkDir   string
	Policy    Policy
	Overrides Overrides
	Commands  Commands
	// Deadline bounds each probe and each of the operator's commands.
	Deadline time.Duration
	// DryRun decides and remembers the cell's session, but takes and records no action.
	DryRun bool
	// Log is the JSON-lines log, or "" for none.
	Log string
}

// Report is what is known of one cell.
type Report struct {
	Cell hooks.Cell
	Verdict
	// Doing says in a few words what the session is at.
	Doing string
	// PID and SessionID are those of the live session described, if there is one.
	PID       int
	SessionID string
	// Guest is set when that session is not the cell's own.
	Guest bool
	// OtherDirs are other directories that use the same role.
	OtherDirs         []string
	Held, BreakerOpen bool
	// Checked is when a pass other than a dry run last looked at the cell.
	Checked time.Time
}

// Status judges cells without changing anything. With no role named, it judges
// every cell that is registered or has a journal.
func (w *Watchdog) Status(ctx context.Context, roles ...cellyaml.Role) ([]Report, error) {
	s := w.survey()
	s.readOnly = true
	if len(roles) == 0 {
		var err error
		if roles, err = s.resolver.Known(); err != nil {
			return nil, err
		}
	}
	return parallel.Map(roles, 2*parallel.Cores(), func(role cellyaml.Role) Report {
		o, v := s.glance(ctx, role)
		return o.report(v)
	}), nil
}
