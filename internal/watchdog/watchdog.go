// Package watchdog recovers hung and dead cells, and never disturbs a working one.
//
// It is the pass, and the operator's commands, which take the same path. Data goes
// one way: probe gathers evidence, rule decides, remedy acts, store remembers.
// What cannot be read is unknown, and unknown means no action. An action that
// cannot be recorded is not taken.
package watchdog

import (
	"context"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// Watchdog watches cells from one environment.
type Watchdog struct {
	probe.Machine
	Policy rule.Policy
	// DryRun decides and remembers the cell's session, but takes and records no action.
	DryRun bool

	simulated machine
}

// New returns a watchdog with the default policy.
func New(env hooks.Env, environ []string) *Watchdog {
	return &Watchdog{Machine: probe.Machine{Env: env, Environ: environ, Deadline: 20 * time.Second}, Policy: rule.DefaultPolicy()}
}

// Report is what is known of one cell.
type Report struct {
	Cell hooks.Cell
	rule.Verdict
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
	// RecordErr is why the cell's record cannot be read, which leaves it unwatched.
	RecordErr error
}

// Status judges cells without changing anything. With no role named, it judges
// every cell that is registered or has a journal.
func (w *Watchdog) Status(ctx context.Context, roles ...cellyaml.Role) (reports []Report, err error) {
	s := w.Snapshot()
	if len(roles) == 0 {
		roles, err = s.Known()
	}
	return parallel.Map(roles, 2*parallel.Cores(), func(role cellyaml.Role) Report {
		c := w.open(role)
		c.unsaved = true
		return c.report(c.inspect(ctx, observer(s)))
	}), err
}
