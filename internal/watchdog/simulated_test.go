package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// simulated is a machine with one cell on it. It judges each keystroke and signal
// by what the cell is really doing, and can kill the pass at any step.
type simulated struct {
	world
	record rule.Record
	// ruled is the action whose ruling this pass has logged.
	ruled rule.Action
	// stepsLeft counts down to the pass's death, if it is above zero.
	stepsLeft int
	// judged is the traces as the pass last observed them.
	judged rule.Evidence

	// pinged is the last fault, by when it began, to get a ping.
	pinged      time.Duration
	killedAtKey bool
	stoppedIn   phase
	wrong       error
}

type passKilled struct{}

func (m *simulated) mayDie() {
	if m.stepsLeft--; m.stepsLeft == 0 {
		panic(passKilled{})
	}
}

func (m *simulated) require(holds bool, what string) {
	if !holds && m.wrong == nil {
		m.wrong = fmt.Errorf("%s, while %s, at %v: %s", what, m.phase, m.clock, m.describe())
	}
}

// mendable reports whether the cell is at a fault that a remedy could end now.
func (m *simulated) mendable() bool {
	if m.phase == limited || m.phase == atMenu {
		return !m.clock.Wall.Before(m.traces.Turn.Failure.ResetsAt)
	}
	return m.broken() && m.clock.Awake >= m.until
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

func (m *simulated) identity() probe.Identity { return probe.Identity{} }

func (m *simulated) notify(context.Context, rule.Message) (bool, error) {
	m.mayDie()
	return true, nil
}

func (m *simulated) ReadClock() (rule.Clock, error) { return m.clock, nil }

func (m *simulated) leftBy(rule.Client) (string, rule.Unfinished) { return "", rule.Unfinished{} }

func (m *simulated) daemons(rule.Record) []string { return nil }

func (m *simulated) startedBySwarph() bool { return true }

// Evidence leaves the costly parts to Read, as the real probe does.
func (m *simulated) Evidence() rule.Evidence {
	if m.judged = m.traces; m.phase == exited && m.record.Respawn.InProgress() {
		m.phase = killed // To exit before it has been seen to come up is to fail to start.
	}
	seen := rule.Evidence{Presence: rule.Live, Whereabouts: "here", Session: m.traces.Session, Journal: m.traces.Journal, Turn: m.traces.Turn}
	seen.Observed = rule.Observed{Clock: m.clock, Client: rule.Client{Process: rule.Process{ProcessID: rule.ProcessID{PID: m.pid}}}}
	if m.gone() {
		seen.Presence, seen.Session = rule.Lost, rule.Session{}
	}
	// Once it has been seen to stop, a reboot may wipe out the traces of how it ended.
	if m.phase == exited && m.record.Want != rule.Down {
		seen.Presence = rule.ExitedCleanly
	}
	return seen
}

func (m *simulated) Read(_ context.Context, need rule.Need, seen rule.Evidence) rule.Evidence {
	switch need {
	case rule.NeedWork:
		seen.Work, seen.Work.Read = m.traces.Work, true
	case rule.NeedPane:
		seen.Pane = m.screen()
	case rule.NeedMotion:
		seen.Pane.Watched, seen.Pane.Grew = true, m.phase == streaming
	case rule.NeedRenewal:
		if seen.Renewal.Read = true; m.mendable() {
			seen.Renewal.Credentials = m.clock.Wall
		}
	}
	return seen
}

func (m *simulated) Look(context.Context) rule.Pane {
	pane := m.screen()
	if m.traces.Session != m.judged.Session || m.traces.Turn != m.judged.Turn {
		pane.MovedOn = true
	}
	return pane
}

func (m *simulated) onRecord(kinds ...rule.Action) bool {
	a := m.record.Attempts[len(m.record.Attempts)-1]
	return m.ruled != "" && slices.Contains(kinds, a.Kind) && a.Stage == rule.Entered
}

func (m *simulated) Paste(_ context.Context, text string) error {
	m.mayDie()
	m.require(m.phase == resting || m.mendable() && m.phase != atMenu, "typed into")
	m.require(m.ruled != "" && m.record.LastLine().Text == text, "typed before it was on record")
	if m.phase == frozen {
		m.pinged = m.began
	} else {
		m.prompt += rule.Squeeze(text)
	}
	return nil
}

func (m *simulated) Enter(context.Context) error {
	m.killedAtKey = m.killedAtKey || m.stepsLeft == 1
	m.mayDie()
	m.require(m.phase == resting || m.mendable() && m.phase != atMenu, "given an Enter")
	m.require(m.prompt != "" && m.onRecord(rule.Wake, rule.Ping, rule.Tell), "an Enter with no line, or not on record")
	if m.Sleep(time.Millisecond); m.phase == frozen {
		return nil
	}
	m.queue, m.prompt, m.pinged = m.queue+m.prompt, "", m.began
	switch m.phase {
	case resting, limited, loggedOut:
		m.beginTurn(true)
	case hungSubagent:
		m.traces.Turn.Prompted, m.traces.Turn.Ours, m.queue = m.clock.Wall, true, ""
		m.respond(true)
	}
	return nil
}

func (m *simulated) Escape(context.Context) error {
	m.killedAtKey = m.killedAtKey || m.stepsLeft == 1
	m.mayDie()
	m.require(m.mendable() && (m.phase == atMenu || m.queue != "" && !m.policy.NoInterrupt), "given an Escape")
	m.require(m.onRecord(rule.Interrupt, rule.CloseMenu), "an Escape that is not on record")
	if m.Sleep(time.Millisecond); m.phase == atMenu {
		m.phase, m.traces.Session.Status, m.traces.Session.StatusSince = limited, rule.StatusIdle, m.clock.Wall
		m.recovered[atMenu]++
		return nil
	}
	// If the next request hangs too, that is the same fault, and its ladder goes on.
	began, was := m.began, m.phase
	if m.beginTurn(true); was == hung && (m.phase == hung || m.phase == frozen) {
		m.began, m.until = began, began
	} else if m.phase == thinking {
		m.until = min(m.until, m.began+m.policy.Cycle-time.Second) // That is what the cycle means.
	}
	return nil
}

func (m *simulated) ProcessesToStop(r rule.Record) ([]rule.ProcessID, error) {
	return slices.DeleteFunc([]rule.ProcessID{r.Client.Process.ProcessID}, func(id rule.ProcessID) bool { return !m.Alive(id) }), nil
}

func (m *simulated) Alive(id rule.ProcessID) bool { return id.PID == m.pid && !m.gone() }

func (m *simulated) Signal(id rule.ProcessID, _ syscall.Signal) error {
	if m.mayDie(); m.Alive(id) {
		m.require((m.phase == hung || m.phase == frozen || m.phase == hungSubagent) && m.pinged == m.began, "stopped, though working or never pinged")
		m.require(m.ruled == rule.Respawn && slices.Contains(m.record.Respawn.Stopping, id), "signalled before it was on record")
		m.stoppedIn, m.phase = m.phase, killed
	}
	return nil
}

func (m *simulated) StopJob(context.Context, rule.Client) error {
	return errors.New("it is not parked")
}

func (m *simulated) Open(context.Context, rule.Client, launch.Plan) error {
	m.mayDie()
	m.require(m.phase == killed, "started, though live or left on purpose")
	m.require(m.ruled == rule.Respawn && m.record.Respawn.InProgress(), "started before it was on record")
	m.phase, m.stoppedIn = cmp.Or(m.stoppedIn, killed), ""
	m.startClient()
	return nil
}

func (m *simulated) describe() string {
	r := m.record
	return fmt.Sprintf("\npolicy %+v\nnow %v\nturn %+v\nattempts %+v\nscreen %+v\nsteps %+v", m.policy, m.clock.Wall, m.traces.Turn, r.Attempts, r.Screen, r.Steps[max(len(r.Steps)-3, 0):])
}

func (m *simulated) askPending(context.Context) (rule.Pending, error) {
	return []rule.Pending{rule.WorkPending, rule.NothingPending, rule.PendingUnknown}[m.rand.IntN(3)], nil
}

func (m *simulated) Unfinished() rule.Unfinished { return rule.Unfinished{} }

func (m *simulated) Resumable() (string, error) { return "", nil }

func (m *simulated) forecast(context.Context) rule.Rehearsal { return rule.Rehearsal{} }

func (m *simulated) rehearse(context.Context, launchOrder) (launch.Plan, rule.Refusal) {
	return launch.Plan{}, rule.Refusal{}
}
