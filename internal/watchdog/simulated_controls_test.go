package watchdog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// This file judges each keystroke, signal and launch by what the cell is really doing.

const carriedOn = "told to carry on after another's resume"

// mendable reports whether the cell is at a fault that a remedy could end now.
func (m *simulated) mendable() bool {
	if m.phase == limited || m.phase == atMenu {
		return !m.clock.Wall.Before(m.traces.Turn.Failure.ResetsAt)
	}
	return m.broken() && m.clock.Awake >= m.until
}

// takesALine reports whether typing would disturb nothing.
func (m *simulated) takesALine() bool {
	needsOne := m.mendable() && m.phase != atMenu && m.phase != dead
	return (m.phase == resting || needsOne) && !m.hasDraft()
}

func (m *simulated) keyIsOnRecord(kinds ...rule.Action) bool {
	a := m.record.Attempts[len(m.record.Attempts)-1]
	return m.ruled != "" && slices.Contains(kinds, a.Kind) && a.Stage == rule.Entered
}

func (m *simulated) mayDieAtKey() {
	if m.stepsToDeath == 1 {
		// The key is on record, and none is sent twice.
		m.killedAtKey = true
		m.own.conversation.mayGoUntold = m.own.conversation.cutShort
	}
	m.mayDie()
}

func (m *simulated) Paste(_ context.Context, text string) error {
	m.mayDie()
	m.require(m.takesALine(), "typed into")
	m.require(m.ruled != "" && m.record.LastLine().Text == text, "typed before it was on record")
	if m.phase == frozen {
		m.pinged = m.began
	} else {
		m.prompt += rule.Squeeze(text)
	}
	return nil
}

func (m *simulated) Enter(context.Context) error {
	m.mayDieAtKey()
	m.require(m.takesALine(), "given an Enter")
	m.require(m.prompt != "", "an Enter with no line")
	m.require(m.keyIsOnRecord(rule.Wake, rule.Ping, rule.Tell), "an Enter that is not on record")
	m.Sleep(time.Millisecond)
	if m.phase == frozen {
		return nil
	}
	m.queue, m.prompt = m.queue+m.prompt, ""
	m.pinged = m.began
	switch m.phase {
	case resting, limited, loggedOut:
		if m.own.conversation.cutShort {
			m.tally[carriedOn]++
		}
		m.beginTurn(true)
	case hungSubagent:
		m.traces.Turn.Prompted, m.traces.Turn.Ours = m.clock.Wall, true
		m.queue = ""
		m.respond(true)
	}
	return nil
}

func (m *simulated) Escape(context.Context) error {
	m.mayDieAtKey()
	deliversALine := m.queue != "" && !m.policy.NoInterrupt && !m.hasDraft()
	m.require(m.mendable() && (m.phase == atMenu || deliversALine), "given an Escape")
	m.require(m.keyIsOnRecord(rule.Interrupt, rule.CloseMenu), "an Escape that is not on record")
	m.Sleep(time.Millisecond)
	if m.phase == atMenu {
		m.tally[recoveredFrom(string(atMenu))]++
		m.phase = limited
		m.traces.Session.Status, m.traces.Session.StatusSince = rule.StatusIdle, m.clock.Wall
		return nil
	}

	began, was := m.began, m.phase
	m.escaped = m.clock.Wall
	m.beginTurn(true)
	switch {
	case was == hung && (m.phase == hung || m.phase == frozen):
		m.began, m.until = began, began // That is the same fault, and its ladder goes on.
	case m.phase == awaiting:
		// The ladder gives an interrupted session one cycle to show life. Its first token is enough.
		m.until = min(m.until, m.began+m.policy.Cycle-time.Second)
	}
	return nil
}

func (m *simulated) ProcessesToStop(r rule.Record) ([]rule.ProcessID, error) {
	id := r.Client.Process.ProcessID
	if !m.Alive(id) {
		return nil, nil
	}
	return []rule.ProcessID{id}, nil
}

func (m *simulated) Alive(id rule.ProcessID) bool {
	return id == tmuxServer || id.PID != 0 && m.running(m.processes[id.PID-1])
}

func (m *simulated) Signal(id rule.ProcessID, _ syscall.Signal) error {
	m.mayDie()
	if !m.Alive(id) {
		return nil
	}
	stuck := m.phase == hung || m.phase == frozen || m.phase == hungSubagent
	// The request that an Escape began is on the same ladder, even if it hangs only after some thought.
	hungAgain := m.phase == hung && m.traces.Turn.Moved.Equal(m.escaped)
	m.require(id == m.own.ProcessID, "stopped a guest")
	m.require(stuck && (m.pinged == m.began || hungAgain), "stopped, though working or never pinged")
	m.require(!m.hasDraft(), "stopped with a draft")
	m.require(m.ruled == rule.Respawn && slices.Contains(m.record.Respawn.Stopping, id), "a signal not on record")

	began := m.began
	m.end(ending{string(m.phase), dead, rule.Traces{HadTerminal: true}})
	m.began = began // It is the same fault until a new client is up.
	if m.oneIn(6) {
		m.someoneComes()
	}
	return nil
}

func (m *simulated) StopJob(context.Context, rule.Client) error {
	return errors.New("it is not parked")
}

func (m *simulated) Open(context.Context, launch.Plan) error {
	m.mayDie()
	m.require(m.phase == dead, "started, though live or left on purpose")
	m.require(!m.respawnIsBarred(), "started beside a guest that came after its end")
	m.require(!m.shuttingDown, "started during a shutdown")
	m.require(m.ruled == rule.Respawn && m.record.Respawn.InProgress(), "started before it was on record")
	var want conversation
	if m.wanted != nil {
		want = *m.wanted
	}
	m.require(m.rehearsed.conversation == want.id, "did not resume "+want.id+", but "+m.rehearsed.conversation)
	m.require(m.rehearsed.prompt != "" || !want.mustBeTold(), "not told that its turn was cut short")
	m.require(m.rehearsed.prompt == "" || want.cutShort, "told to carry on, though it had lost nothing")
	if m.wrong != nil {
		return m.wrong
	}

	m.tally[recoveredFrom(m.own.ending.name)]++
	m.displaced = nil
	m.Sleep(time.Millisecond)
	m.startClient(bySwarph, m.wanted)
	if m.rehearsed.prompt != "" {
		m.beginTurn(true)
	}
	return nil
}

func (l *simulatedLook) notify(_ context.Context, message rule.Message) (bool, error) {
	m := l.simulated
	m.mayDie()
	namesIt := m.displaced != nil && strings.HasSuffix(message.Text, "--resume "+m.displaced.id)
	if message.Notice == rule.NoticeDisplaced && namesIt {
		m.tally[string(rule.NoticeDisplaced)]++
		m.displaced = nil
	}
	return true, nil
}
