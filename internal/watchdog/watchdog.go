// Package watchdog recovers hung and dead cells, and never disturbs a working one.
//
// It is the pass, and the operator's commands, which take the same path. Data goes
// one way: probe gathers evidence, rule decides, remedy acts, store remembers.
// What cannot be read is unknown, and unknown means no action. An action that
// cannot be recorded is not taken.
package watchdog

import (
	"context"
	"errors"
	"sync"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// statusWorkers is above the number of cores, since some of it is waiting for tmux.
const statusWorkers = 8

// Watchdog watches cells from one environment.
type Watchdog struct {
	probe.Machine
	Policy   rule.Policy
	Commands Commands
	// Defaults are the settings of config.yaml, for a cell that has none of its own.
	Defaults spec.Settings
	// Every is the interval of a watchdog that keeps running.
	Every time.Duration
	// DryRun decides and remembers the cell's session, but takes and records no action.
	DryRun bool
	// FollowWatchdog has Status judge by the policy of the watchdog that is running.
	FollowWatchdog bool
	// CheckCredentials has Status run the login shell of each cell that has secrets, to
	// see that a respawn would get them back.
	CheckCredentials bool
	// Warn, if it is set, is told what a forced start overrides.
	Warn func(error)

	// unrecorded holds the roles whose records are of no use.
	unrecorded *sync.Map
	launches   *launchMemory
	simulated  machine
}

// New returns a watchdog with the default policy.
func New(env hooks.Env, environ []string) *Watchdog {
	machine := probe.Machine{Env: env, Environ: environ, Deadline: 20 * time.Second, Hung: &parallel.Stragglers{}}
	return &Watchdog{Machine: machine, Policy: rule.DefaultPolicy(), unrecorded: &sync.Map{}, launches: &launchMemory{}}
}

// Report is what is known of one cell.
type Report struct {
	probe.Identity
	rule.Verdict
	// PID and SessionID are those of the live session described, if there is one.
	PID       int
	SessionID string
	// Live is set when that session is the cell's own, and Guest when it is not.
	Live, Guest bool
	// HookRan is set when the journal has a line of that session's.
	HookRan bool
	Client  rule.Client
	Guests  []rule.Guest

	Held, BreakerOpen bool
	// Watch is the last pass that looked at the cell, and DryWatch the last dry run.
	Watch, DryWatch rule.Watch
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
	return parallel.Map(roles, statusWorkers, func(role cellyaml.Role) Report {
		c := w.open(role)
		c.unsaved = true
		v := c.inspect(ctx, w.observer(s))
		if w.CheckCredentials && v.Unprotected == "" {
			c.seen.Rehearsal = c.found.forecast(ctx)
			c.seen.Rehearsal.Read = true
			v = c.judge(ctx, rule.NeedNothing)
		}
		return c.report(v)
	}), err
}

// Rehearse is an error if a respawn would be refused. It starts nothing.
func (w *Watchdog) Rehearse(ctx context.Context, role cellyaml.Role) error {
	c := w.open(role)
	if c.observe(ctx, c.machine.snapshot()); len(c.seen.Faults) > 0 {
		return errors.New(c.seen.Faults[0])
	}
	if _, refusal := c.conversation(); refusal.Cause != "" {
		return c.refused(refusal)
	}
	return c.refused(c.found.forecast(ctx).Refusal)
}
