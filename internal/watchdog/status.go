package watchdog

import (
	"context"
	"slices"

	"swarph/cellyaml"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// statusWorkers is above the number of cores, since some of the work is waiting for tmux.
const statusWorkers = 8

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
	// AfterReboot says why the cell would not come back after a reboot, though it would after a crash.
	AfterReboot rule.Refusal
	// Watch is the last pass that looked at the cell, and DryWatch the last dry run.
	Watch, DryWatch rule.Watch
	// NoticeFailure says whether its notices are failing.
	NoticeFailure rule.NoticeFailure
	// RecordErr is why the cell's record cannot be read, which leaves it unwatched.
	RecordErr error
}

// Status judges cells without changing anything. With no role named, it judges
// every cell that is registered or has a journal.
func (w *Watchdog) Status(ctx context.Context, roles ...cellyaml.Role) (reports []Report, err error) {
	s := w.Machine.Snapshot()
	if len(roles) == 0 {
		roles, err = s.Known()
	}
	return w.reportsFrom(ctx, s, roles), err
}

// reportsFrom is Status on a snapshot that has been taken already.
func (w *Watchdog) reportsFrom(ctx context.Context, s *probe.Snapshot, roles []cellyaml.Role) []Report {
	look := w.readOnlyObserver(s)
	return parallel.Map(roles, statusWorkers, func(role cellyaml.Role) Report {
		c := w.open(role, rule.ByOperator)
		c.unsaved = true
		v := c.inspect(ctx, look)
		canRehearse := c.record.Client.Known() && len(c.seen.Faults) == 0 && c.seen.Rehearsal.Refusal.Cause == ""
		if w.CheckCredentials && canRehearse {
			c.seen.Rehearsal = c.found.forecast(ctx)
			v = c.judge(ctx, rule.NeedNothing)
		}
		return c.report(v)
	})
}

func (c *cell) report(v rule.Verdict) Report {
	v.Evidence = slices.Concat(v.Evidence, v.Context)
	v.Context = nil
	return Report{
		Identity:      c.found.identity(),
		Verdict:       v,
		PID:           c.seen.Session.PID,
		SessionID:     c.seen.Session.ID,
		Live:          c.seen.HasOwnSession(),
		Guest:         c.seen.OnlyGuests,
		HookRan:       len(c.seen.Journal.Signs) > 0,
		Client:        c.record.Client,
		Guests:        c.seen.Guests,
		Held:          c.record.Held,
		BreakerOpen:   c.record.Breaker.Open(),
		AfterReboot:   c.seen.Rehearsal.AfterReboot,
		Watch:         c.record.Watch,
		DryWatch:      c.record.DryWatch,
		NoticeFailure: c.record.Sending.Shown(len(c.record.Outbox) > 0, c.host.Now()),
		RecordErr:     c.recordErr,
	}
}
