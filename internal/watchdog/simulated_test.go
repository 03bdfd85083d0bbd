package watchdog

import (
	"context"
	"fmt"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// simulated is a machine with one cell on it. It can kill the pass, or suspend the
// machine, at any step.
type simulated struct {
	world
	record rule.Record
	// ruled is the action whose ruling this pass has logged.
	ruled rule.Action
	// rehearsed is the last launch that was planned.
	rehearsed launchOrder
	// These count down to the pass's death and to a suspend, if they are above zero.
	stepsToDeath, stepsToSuspend int
	// suspended is set if the machine has slept during this pass.
	suspended bool

	// pinged is the last fault, by when it began, to get a ping.
	pinged time.Duration
	// escaped is when an Escape last began a turn.
	escaped time.Time
	// killedAtKey is set once a pass has died between recording a key and sending it.
	killedAtKey bool
	// displaced is a conversation whose loss the operator has yet to hear of.
	displaced *conversation
	// wrong is the first thing that swarph did wrong.
	wrong error
}

type passKilled struct{}

const midPassSuspend = "a suspend in the middle of a pass"

func (m *simulated) mayDie() {
	m.stepsToDeath--
	if m.stepsToDeath == 0 {
		panic(passKilled{})
	}
}

func (m *simulated) maySuspend() {
	m.stepsToSuspend--
	if m.stepsToSuspend == 0 && m.clockIsOnRecord() {
		m.clock.Wall = m.clock.Wall.Add(time.Minute + m.upTo(10*time.Hour))
		m.suspended = true
		m.tally[midPassSuspend]++
	}
}

// clockIsOnRecord reports that a pass has saved the last step of the clock. Two steps with
// no pass between them look like one.
func (m *simulated) clockIsOnRecord() bool {
	now := m.reading()
	return now.Boot == m.record.Clock.Boot && !now.SteppedSince(m.record.Clock)
}

func (m *simulated) require(holds bool, what string) {
	if !holds && m.wrong == nil {
		m.wrong = fmt.Errorf("%s, while %s: %s", what, m.phase, m.describe())
	}
}

func (m *simulated) describe() string {
	r := m.record
	text := fmt.Sprintf("\npolicy %+v\nnow %+v\nturn %+v", m.policy, m.reading(), m.traces.Turn)
	for _, p := range m.processes[max(len(m.processes)-4, 0):] {
		text += fmt.Sprintf("\npid %d, on %s, %s at %v; ending %v at %v",
			p.PID, p.conversation.id, p.origin, p.Started, p.ending, p.ended)
	}
	text += fmt.Sprintf("\non record: pid %d\nrespawn %+v\nbreaker %+v", r.Client.Process.PID, r.Respawn, r.Breaker)
	steps := r.Steps[max(len(r.Steps)-3, 0):]
	return text + fmt.Sprintf("\nattempts %+v\nscreen %+v\nsteps %+v", r.Attempts, r.Screen, steps)
}

func (m *simulated) Lock(context.Context, cellyaml.Role, time.Duration) (func(), error) {
	return func() {}, nil
}

func (m *simulated) Load(cellyaml.Role) (rule.Record, error) { return m.record, nil }

func (m *simulated) Save(_ cellyaml.Role, r rule.Record) error {
	m.mayDie()
	m.record = r
	m.settled = m.ownIsOnRecord() && !r.Respawn.InProgress()
	m.paneIsOnRecord = r.Respawn.Phase == rule.PhaseLaunched && r.Respawn.Pane == m.own.ProcessID
	m.maySuspend()
	return nil
}

func (m *simulated) ownIsOnRecord() bool { return m.record.Client.Process.ProcessID == m.own.ProcessID }

func (m *simulated) Append(line store.Line) error {
	m.mayDie()
	if line.Kind == store.Ruling {
		m.ruled = line.Action
	}
	m.maySuspend()
	return nil
}

func (m *simulated) snapshot() snapshot {
	return func(_ context.Context, _ cellyaml.Role, record rule.Record) observation {
		found := m.observe(record)
		m.maySuspend()
		return found
	}
}
