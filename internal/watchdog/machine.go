package watchdog

import (
	"context"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// machine is all that a pass reaches outside itself: this one, or a simulation's.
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
	Evidence() rule.Evidence
	Read(context.Context, rule.Need, rule.Evidence) rule.Evidence
	identity() probe.Identity
	notify(context.Context, rule.Message) error
}

func (w *Watchdog) machine() machine {
	if w.simulated != nil {
		return w.simulated
	}
	return thisMachine{store.Files{Env: w.Env, Log: w.Log}, &w.Machine}
}

type thisMachine struct {
	store.Files
	probes *probe.Machine
}

// Now has no monotonic reading, so that it compares with stamps from files.
func (thisMachine) Now() time.Time { return time.Now().Round(0) }

func (thisMachine) Sleep(d time.Duration) { time.Sleep(d) }

func (m thisMachine) snapshot() snapshot { return observer(m.probes.Snapshot()) }

func observer(s *probe.Snapshot) snapshot {
	return func(ctx context.Context, role cellyaml.Role, record rule.Record) observation {
		return realCell{remedy.Real{Cell: s.Observe(ctx, role, record)}}
	}
}

type realCell struct{ remedy.Real }

func (c realCell) identity() probe.Identity { return c.Identity }
