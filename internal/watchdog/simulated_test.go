package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// simulated is a machine with one cell on it. It judges each keystroke and signal
// by what the cell is really doing, and can kill the pass at any step.
type simulated struct {
	world
	record rule.Record
	// ruled is the action whose ruling is on record and has had no outcome.
	ruled rule.Action
	// stepsLeft counts down to the pass's death, if it is above zero.
	stepsLeft int

	pinged    bool
	stoppedIn phase
	recovered map[phase]int
	wrong     error
}

type passKilled struct{}

func (m *simulated) mayDie() {
	if m.stepsLeft--; m.stepsLeft == 0 {
		panic(passKilled{})
	}
}

func (m *simulated) require(holds bool, what string) {
	if !holds && m.wrong == nil {
		m.wrong = fmt.Errorf("%s, in phase %d: %+v", what, m.phase, m.record)
	}
}

func (m *simulated) Lock(context.Context, cellyaml.Role, time.Duration) (func(), error) {
	return func() {}, nil
}

func (m *simulated) Load(cellyaml.Role) (rule.Record, error) { return m.record, nil }

func (m *simulated) Save(_ cellyaml.Role, r rule.Record) error {
	m.mayDie()
	m.record = r
	return nil
}

func (m *simulated) Append(line store.Line) error {
	if m.mayDie(); line.Kind == store.Ruling {
		m.ruled = line.Action
	}
	return nil
}

func (m *simulated) snapshot() snapshot {
	return func(context.Context, cellyaml.Role, rule.Record) observation { return m }
}

func (m *simulated) identity() (hooks.Cell, []string) { return hooks.Cell{}, nil }

func (m *simulated) notify(context.Context, rule.Verdict) error {
	m.mayDie()
	return nil
}

// Evidence leaves the costly parts to Read, as the real probe does.
func (m *simulated) Evidence() rule.Evidence {
	seen := rule.Evidence{Presence: rule.Live, Whereabouts: "here", Session: m.traces.Session, Activity: m.traces.Activity}
	seen.Observed = rule.Observed{Clock: m.clock, Client: rule.Client{Process: rule.ProcessID{PID: m.pid}}, Live: m.phase != killed, Progress: m.traces.Observed.Progress}
	if m.phase == killed {
		seen.Presence, seen.Session = rule.Lost, rule.Session{}
	}
	return seen
}

func (m *simulated) Read(ctx context.Context, need rule.Need, seen *rule.Evidence) {
	switch need {
	case rule.NeedWork:
		seen.Work, seen.Work.Read = m.traces.Work, true
	case rule.NeedPane:
		seen.Pane = m.Look(ctx)
	case rule.NeedPending:
		seen.Pending = []rule.Pending{rule.WorkPending, rule.NothingPending, rule.PendingUnknown}[m.rand.IntN(3)]
	}
}

func (m *simulated) Look(context.Context) rule.Pane { return rule.Pane{Read: true, Typed: m.prompt} }

func (m *simulated) Type(_ context.Context, text string) error {
	m.mayDie()
	m.require(m.phase == resting || m.broken(), "typed into a working cell")
	m.require(m.ruled != "" && m.record.Nudge.Text == text, "typed before it was on record")
	if m.pinged = m.broken(); m.phase != frozen {
		m.prompt += rule.Squeeze(text)
	}
	return nil
}

func (m *simulated) Enter(context.Context) error {
	m.mayDie()
	m.require(m.prompt != "" && m.record.Nudge.Stage == rule.Entered, "an Enter with no line, or not on record")
	if m.prompt, m.pinged = "", m.broken(); m.phase == resting {
		m.until = m.clock.Awake + time.Millisecond
	}
	return nil
}

func (m *simulated) ProcessesToStop(r rule.Record) ([]rule.ProcessID, error) {
	return slices.DeleteFunc([]rule.ProcessID{r.Client.Process}, func(id rule.ProcessID) bool { return !m.Alive(id) }), nil
}

func (m *simulated) Alive(id rule.ProcessID) bool { return id.PID == m.pid && m.phase != killed }

func (m *simulated) Signal(id rule.ProcessID, _ syscall.Signal) error {
	if m.mayDie(); m.Alive(id) {
		m.require(m.broken() && m.pinged, "stopped a cell that was working, or had had no ping")
		m.require(m.ruled == rule.Respawn && slices.Contains(m.record.Stopping, id), "signalled before it was on record")
		m.stoppedIn, m.phase = m.phase, killed
	}
	return nil
}

func (m *simulated) Prepare(rule.Record, rule.State) (func(context.Context) error, error) {
	return func(context.Context) error {
		m.mayDie()
		m.require(m.phase == killed, "started a second writer")
		m.require(m.ruled == rule.Respawn && m.record.Respawning, "started before it was on record")
		m.recovered[cmp.Or(m.stoppedIn, killed)]++
		m.stoppedIn, m.pinged = 0, false
		m.startClient()
		return nil
	}, nil
}
