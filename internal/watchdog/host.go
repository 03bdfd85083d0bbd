package watchdog

import (
	"context"
	"time"

	"swarph/cellyaml"
	"swarph/internal/proc"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// host is all that a pass reaches outside itself: this computer, or a simulation.
type host interface {
	remedy.Clock
	ReadClock() (rule.Clock, error)
	snapshot() snapshot

	Lock(ctx context.Context, role cellyaml.Role, patience time.Duration) (unlock func(), err error)
	Load(cellyaml.Role) (rule.Record, error)
	Save(cellyaml.Role, rule.Record) error
	Append(store.Line) error
}

// snapshot is one look at a host, from which any cell can be observed.
type snapshot func(context.Context, cellyaml.Role, rule.Record) observation

// observation is one cell in a snapshot.
type observation interface {
	remedy.Controls
	identity() probe.Identity
	// Evidence is what is cheap to read, and Read adds a costly piece to it.
	Evidence() rule.Evidence
	Read(context.Context, rule.Need, rule.Evidence) rule.Evidence
	askPending(context.Context) (rule.Pending, error)

	// These tell what goes with a client, and what has come in its place.
	Resumable() (conversation string, err error)
	Unfinished() rule.Unfinished
	LeftBy(predecessor rule.Client) (conversation string, left rule.Unfinished)
	daemons(rule.Record) []string

	forecast(context.Context) rule.Rehearsal
	rehearse(context.Context, launchOrder) (launch.Plan, rule.Refusal)

	notify(context.Context, rule.Message) (arrived bool, err error)
}

func (w *Watchdog) host() host {
	if w.simulated != nil {
		return w.simulated
	}
	return thisComputer{Files: store.Files{Env: w.Machine.Env, Log: w.Machine.Log}, dog: w}
}

type thisComputer struct {
	store.Files
	dog *Watchdog
}

// Now has no monotonic reading, so that it compares with stamps from files.
func (thisComputer) Now() time.Time { return time.Now().Round(0) }

func (thisComputer) Sleep(d time.Duration) { time.Sleep(d) }

func (thisComputer) ReadClock() (rule.Clock, error) {
	clock, err := proc.ReadClock()
	return rule.Clock(clock), err
}

func (h thisComputer) snapshot() snapshot { return h.dog.observer(h.dog.Machine.Snapshot()) }
