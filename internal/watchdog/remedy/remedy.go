// Package remedy carries a verdict out: it types, interrupts, stops and starts. It does
// not decide whether a remedy is due. Every keystroke and signal for a cell's client passes
// one guard, and is recorded first, so that the next pass can finish what a killed one began.
package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"swarph/internal/watchdog/launch"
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
	Paste(ctx context.Context, text string) error
	Enter(context.Context) error
	Escape(context.Context) error

	ProcessesToStop(rule.Record) ([]rule.ProcessID, error)
	Alive(rule.ProcessID) bool
	Signal(rule.ProcessID, syscall.Signal) error
	// StopJob asks the client's background service to end a parked session.
	StopJob(context.Context, rule.Client) error

	// Open starts a client by a plan that has been rehearsed.
	Open(context.Context, launch.Plan) error
}

// Remedy acts on one cell, whose lock the caller holds.
type Remedy struct {
	Controls
	Clock
	Origin rule.Origin
	// InputGrace is how long after a person's last key the pane is theirs.
	InputGrace time.Duration
	// Unguarded is set when there is no live client to guard, or the operator says --force.
	Unguarded bool
	// Record returns the record as it stands, and Commit applies an event and saves it.
	Record func() rule.Record
	Commit func(rule.Event) error
	// Observe takes a fresh look at the cell, and notes in the record what it finds.
	Observe func(context.Context) rule.Evidence
	// ClockStepped reports whether the machine has slept, or its clock has been set, since
	// the cell was judged.
	ClockStepped func() bool
}

// ErrLeftAlone reports a condition that did not hold at the last moment.
var ErrLeftAlone = errors.New("left alone")

func leftAlone(why string) error { return fmt.Errorf("%w: %s", ErrLeftAlone, why) }

// Guard looks at the pane, and is an error unless the action may go ahead.
func (r Remedy) Guard(ctx context.Context, action rule.Action) (rule.Pane, error) {
	if r.Unguarded {
		return rule.Pane{}, nil
	}
	pane := r.Look(ctx)
	if pane.Fault != "" {
		return pane, errors.New(pane.Fault)
	}
	if r.ClockStepped() {
		return pane, leftAlone("the machine has slept, or its clock was set, since it was judged")
	}
	if obstacle := pane.Guard(r.Record(), action, r.InputGrace, r.Now()); obstacle != "" {
		return pane, leftAlone(obstacle)
	}
	return pane, nil
}

// press sends a key that must never be sent twice. The key is put on record first. The
// last look at the pane comes after that, so that no slow disk lies between it and the key.
func (r Remedy) press(
	ctx context.Context, a rule.Attempt, due func(rule.Pane) bool, key func(context.Context) error,
) error {
	a.Stage = rule.Entered
	if err := r.Commit(rule.Attempted(a)); err != nil {
		return err
	}
	pane, err := r.Guard(ctx, a.Kind)
	if err == nil && due(pane) {
		return key(ctx)
	}
	a.Stage = rule.Intended
	return errors.Join(cmp.Or(err, leftAlone("its screen changed")), r.Commit(rule.Attempted(a)))
}

// await asks until the answer is yes or the patience runs out.
func (r Remedy) await(patience time.Duration, done func() bool) bool {
	for waited := time.Duration(0); ; {
		began := r.Now()
		if done() {
			return true
		}
		if waited >= patience {
			return false
		}
		// The clock may be set meanwhile, which must neither end the wait nor prolong it.
		r.Sleep(pollInterval)
		waited += min(max(r.Now().Sub(began), pollInterval), time.Second)
	}
}
