package watchdog

import (
	"context"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// machine is all that a pass reaches outside itself: this computer, or a simulation.
type machine interface {
	remedy.Clock
	snapshot() snapshot

	Lock(ctx context.Context, role cellyaml.Role, patience time.Duration) (unlock func(), err error)
	Load(cellyaml.Role) (rule.Record, error)
	Save(cellyaml.Role, rule.Record) error
	Append(store.Line) error
}

// snapshot is one look at a machine, from which any cell can be observed.
type snapshot func(context.Context, cellyaml.Role, rule.Record) observation

// observation is one cell in a snapshot.
type observation interface {
	remedy.Controls
	identity() probe.Identity
	// Evidence is what is cheap to read, and Read adds a costly piece to it.
	Evidence() rule.Evidence
	Read(context.Context, rule.Need, rule.Evidence) rule.Evidence
	askPending(context.Context) (rule.Pending, error)

	Unfinished() rule.Unfinished
	Resumable() (conversation string, err error)
	forecast(context.Context) rule.Rehearsal
	rehearse(context.Context, launchOrder) (launch.Plan, rule.Refusal)

	notify(context.Context, rule.Message) error
}

func (w *Watchdog) machine() machine {
	if w.simulated != nil {
		return w.simulated
	}
	return thisMachine{Files: store.Files{Env: w.Env, Log: w.Log}, dog: w}
}

type thisMachine struct {
	store.Files
	dog *Watchdog
}

// Now has no monotonic reading, so that it compares with stamps from files.
func (thisMachine) Now() time.Time { return time.Now().Round(0) }

func (thisMachine) Sleep(d time.Duration) { time.Sleep(d) }

func (m thisMachine) snapshot() snapshot { return m.dog.observer(m.dog.Snapshot()) }

// realCell is one cell of this computer, as a snapshot shows it.
type realCell struct {
	remedy.Real
	dog *Watchdog
	// record is as it was before the look, and seen is what the look found.
	record rule.Record
	seen   rule.Evidence
}

func (w *Watchdog) observer(s *probe.Snapshot) snapshot {
	return func(ctx context.Context, role cellyaml.Role, record rule.Record) observation {
		found := s.Observe(ctx, role, record)
		c := &realCell{Real: remedy.Real{Cell: found}, dog: w, record: record, seen: found.Evidence()}
		if c.seen.HasOwnSession() {
			if err := c.noteLaunch(ctx); err != nil {
				// The next look finds the client anew, and reads its launch again.
				c.seen.Faults = append(c.seen.Faults, err.Error())
				c.seen.Observed.Client = record.Client
			}
		}
		if len(c.seen.Faults) == 0 && c.seen.Observed.Client.Known() {
			c.seen.Rehearsal = c.checkLaunch()
		}
		return c
	}
}

func (c *realCell) identity() probe.Identity { return c.Identity }

func (c *realCell) Evidence() rule.Evidence { return c.seen }
