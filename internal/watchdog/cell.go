package watchdog

import (
	"context"

	"swarph/cellyaml"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// cell is one cell on its way through a pass or a command.
type cell struct {
	*Watchdog
	machine machine
	role    cellyaml.Role

	record rule.Record
	// recordErr is why the record could not be read. It must then not be written over.
	recordErr error
	// unsaved is set when nothing that is noticed will be remembered.
	unsaved bool

	found observation
	seen  rule.Evidence
}

func (w *Watchdog) open(role cellyaml.Role) *cell {
	c := &cell{Watchdog: w, machine: w.machine(), role: role}
	c.record, c.recordErr = c.machine.Load(role)
	return c
}

func (c *cell) observe(ctx context.Context, look snapshot) {
	c.found = look(ctx, c.role, c.record)
	if c.seen = c.found.Evidence(); c.recordErr != nil {
		c.seen = rule.Evidence{Faults: []string{c.recordErr.Error()}}
		return
	}
	c.seen.Observed.Unsaved = c.unsaved
	c.record.Apply(c.seen.Observed)
	c.seen.Record = c.record
}

// judge decides, reading whatever costly evidence the decision turns out to need.
func (c *cell) judge(ctx context.Context) rule.Verdict {
	for {
		v := rule.Decide(c.seen, c.Policy, c.machine.Now())
		if v.Need == rule.NeedNothing {
			return v
		}
		c.found.Read(ctx, v.Need, &c.seen)
	}
}

// inspect observes and judges without running the operator's --pending-cmd.
func (c *cell) inspect(ctx context.Context, look snapshot) rule.Verdict {
	c.observe(ctx, look)
	c.seen.Pending = rule.NotAsked
	return c.judge(ctx)
}

func (c *cell) commit(e rule.Event) error {
	c.record.Apply(e)
	return c.machine.Save(c.role, c.record)
}

func (c *cell) remedy() remedy.Remedy {
	return remedy.Remedy{
		Controls: c.found, Clock: c.machine, Policy: c.Policy,
		Record: func() rule.Record { return c.record }, Commit: c.commit,
		Observe: func(ctx context.Context) rule.Evidence { return c.machine.snapshot()(ctx, c.role, c.record).Evidence() },
	}
}

func (c *cell) log(line store.Line) error {
	line.Time, line.Role, line.DryRun = c.machine.Now(), c.role, c.DryRun
	return c.machine.Append(line)
}

func (c *cell) logVerdict(kind store.Kind, v rule.Verdict, failure error) error {
	line := store.Line{Kind: kind, State: v.State.String(), Action: v.Action, Evidence: v.Evidence}
	if failure != nil {
		line.Error = failure.Error()
	}
	return c.log(line)
}

func (c *cell) report(v rule.Verdict) Report {
	r := Report{
		Verdict: v, PID: c.seen.Session.PID, SessionID: c.seen.Session.ID, Guest: c.seen.OnlyGuests,
		Held: c.record.Held, BreakerOpen: c.record.BreakerOpen, Checked: c.record.Checked, RecordErr: c.recordErr,
	}
	r.Cell, r.OtherDirs = c.found.identity()
	return r
}
