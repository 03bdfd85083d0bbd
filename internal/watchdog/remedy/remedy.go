// Package remedy carries a verdict out: it types, stops and starts. It does not
// decide whether a remedy is due. Each step is recorded before it is taken, so
// that the next pass can finish what a killed one began.
package remedy

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"swarph/internal/watchdog/rule"
)

const pollInterval = 100 * time.Millisecond

// Clock is the real time, or a simulation's.
type Clock interface {
	Now() time.Time
	Sleep(time.Duration)
}

// Controls are the steps that remedies are made of, for one cell.
type Controls interface {
	// Look reads its pane at this moment.
	Look(context.Context) rule.Pane
	Type(ctx context.Context, text string) error
	Enter(context.Context) error

	ProcessesToStop(rule.Record) ([]rule.ProcessID, error)
	Signal(rule.ProcessID, syscall.Signal) error
	Alive(rule.ProcessID) bool
	// Prepare works out how to start its client, and starts nothing.
	Prepare(rule.Record, rule.State) (start func(context.Context) error, err error)
}

// Remedy acts on one cell, whose lock the caller holds.
type Remedy struct {
	Controls
	Clock
	Policy rule.Policy
	// Record returns the record as it stands, and Commit applies an event and saves it.
	Record func() rule.Record
	Commit func(rule.Event) error
	// Observe takes a fresh snapshot of the cell.
	Observe func(context.Context) rule.Evidence
}

// ErrLeftAlone reports a condition that did not hold at the last moment.
var ErrLeftAlone = errors.New("left alone")

// guard looks at the pane, and is an error unless the action may go ahead.
func (r Remedy) guard(ctx context.Context, last rule.Nudge, action rule.Action) (rule.Pane, error) {
	pane := r.Look(ctx)
	if pane.Fault != "" {
		return pane, errors.New(pane.Fault)
	}
	if obstacle := pane.Guard(last, action, r.Policy.PaneActivity, r.Now()); obstacle != "" {
		return pane, fmt.Errorf("%w: %s", ErrLeftAlone, obstacle)
	}
	return pane, nil
}

// await asks until the answer is yes or the patience runs out.
func (r Remedy) await(patience time.Duration, done func() bool) bool {
	for deadline := r.Now().Add(patience); !done(); r.Sleep(pollInterval) {
		if !r.Now().Before(deadline) {
			return false
		}
	}
	return true
}
