package watchdog

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"swarph/internal/watchdog/rule"
)

// phase is what a simulated cell is really doing, which the pass never sees.
type phase string

// These end by themselves.
const (
	thinking   phase = "thinking"
	streaming  phase = "streaming"
	inTool     phase = "in a tool"
	delegating phase = "waiting for a subagent's tool"
	resting    phase = "resting"
	inDialog   phase = "in a dialog"
	retrying   phase = "waiting to retry"
	exited     phase = "exited"
)

// These last until the watchdog ends them.
const (
	hung         phase = "hung"
	frozen       phase = "frozen"
	killed       phase = "killed"
	hungSubagent phase = "hung subagent"
	hungCall     phase = "hung MCP call"
	limited      phase = "at a usage limit"
	atMenu       phase = "at the limit's menu"
	loggedOut    phase = "logged out"
)

var faults = []phase{hung, frozen, killed, hungSubagent, hungCall, limited, atMenu, loggedOut}

// world is one cell's true history, and the traces that it leaves.
type world struct {
	rand   *rand.Rand
	policy rule.Policy
	clock  rule.Clock

	phase phase
	// These are in time awake: when the phase began and ends, and when the API is back.
	// A fault's end is the moment from which it can be mended.
	began, until, outageEnds time.Duration
	pid, calls               int
	traces                   rule.Evidence
	prompt, queue            string
	// recovered counts the faults that have ended.
	recovered map[phase]int
}

func (w *world) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(w.rand.Int64N(int64(most)))
}

func (w *world) broken() bool { return slices.Contains(faults, w.phase) }

func (w *world) gone() bool { return w.phase == killed || w.phase == exited }

func (w *world) enter(next phase, lasting time.Duration) {
	if w.broken() && next != killed {
		w.recovered[w.phase]++
	}
	w.phase, w.began, w.until = next, w.clock.Awake, w.clock.Awake+lasting
	status := rule.StatusBusy
	switch next {
	case resting, limited, loggedOut:
		status = rule.StatusIdle
	case inDialog, atMenu:
		status = rule.StatusWaiting
	}
	if s := &w.traces.Session; s.Status != status {
		s.Status, s.StatusSince = status, w.clock.Wall
	}
}

// request is the client asking the model. A working model answers, or is seen to
// stream, within the threshold: that is what the threshold means.
func (w *world) request() {
	t, now, long := &w.traces, w.clock.Wall, 5*time.Second+w.upTo(6*w.policy.Threshold)
	t.Turn.Moved, t.Turn.Over, t.Turn.Open, t.Turn.Failure, t.Work = now, false, rule.ToolCall{}, rule.APIFailure{}, rule.Work{}
	fail := func(next phase, failure rule.APIFailure) {
		failure.At, failure.InARow = now, 1
		t.Turn.Over, t.Turn.Failure = true, failure
		w.enter(next, long)
	}
	switch roll := w.rand.IntN(200); {
	case w.clock.Awake < w.outageEnds:
		w.enter(hung, 0)
	case roll < 16:
		w.enter([]phase{hung, frozen, killed, exited}[roll%4], 0)
	case roll < 18:
		w.outageEnds = w.clock.Awake + 2*long
		w.enter(hung, 0)
	case roll < 24:
		fail([]phase{limited, atMenu}[roll%2], rule.APIFailure{Error: "rate_limit", ResetsAt: now.Add(long)})
	case roll < 27:
		fail(loggedOut, rule.APIFailure{Error: "authentication_failed"})
	case roll < 55:
		w.enter([]phase{streaming, retrying}[roll%2], long)
	default:
		w.enter(thinking, w.upTo(w.policy.Threshold))
	}
}

func (w *world) beginTurn(ours bool) {
	w.traces.Turn.Prompted, w.traces.Turn.Ours, w.queue = w.clock.Wall, ours, ""
	w.request()
}

// respond is the model's answer: a tool call, or the end of the turn.
func (w *world) respond(over bool) {
	t, now := &w.traces, w.clock.Wall
	t.Turn.Moved, t.Turn.Responded, t.Turn.Over = now, now, over
	t.Journal.Signs, t.Journal.Progress = []rule.Sign{{At: now, What: "hook"}}, now
}

// step ends a healthy phase. Tools, rests and dialogs take any time at all.
func (w *world) step() {
	t, now, roll, lasting := &w.traces, w.clock.Wall, w.rand.IntN(100), w.upTo(w.upTo(6*w.policy.Threshold))
	w.calls++
	call := rule.ToolCall{ID: strconv.Itoa(w.calls), Name: "Bash", At: now}
	switch {
	case w.phase == resting:
		w.beginTurn(false)
	case w.phase != thinking && w.phase != streaming:
		w.request()
	case roll < 5 && w.policy.ToolLimit > 0:
		w.respond(false)
		t.Turn.Open = rule.ToolCall{ID: call.ID, Name: "mcp__slow", At: now}
		w.enter(hungCall, w.policy.ToolLimit)
	case roll < 10:
		w.respond(true)
		t.Work.Subagents = []rule.Subagent{{ID: call.ID, Moved: now}}
		w.enter(hungSubagent, 0)
	case roll < 20:
		w.respond(true)
		t.Work.Subagents = []rule.Subagent{{ID: call.ID, Moved: now, Open: call}}
		w.enter(delegating, lasting)
	case roll < 70:
		w.respond(false)
		t.Turn.Open = call
		w.enter([]phase{inTool, inTool, inDialog}[roll%3], lasting)
	default:
		w.respond(true)
		w.enter(resting, lasting)
	}
}

func (w *world) Now() time.Time { return w.clock.Wall }

// Sleep lets the cell live on.
func (w *world) Sleep(d time.Duration) {
	end := w.clock.Awake + d
	for !w.broken() && w.phase != exited && w.until <= end {
		w.clock.Wall, w.clock.Awake = w.clock.Wall.Add(w.until-w.clock.Awake), w.until
		w.step()
	}
	w.clock.Wall, w.clock.Awake = w.clock.Wall.Add(end-w.clock.Awake), end
}

func (w *world) startClient() {
	w.pid++
	w.traces, w.prompt = rule.Evidence{Session: rule.Session{PID: w.pid, Started: w.clock.Wall}}, ""
	w.beginTurn(true)
}

// screen is what the pane shows.
func (w *world) screen() rule.Pane {
	p := rule.Pane{Read: true, Typed: w.prompt, Queued: w.queue, Output: strconv.FormatInt(w.traces.Turn.Responded.Unix(), 10)}
	p.Dialog, p.LimitMenu = w.traces.Session.Status == rule.StatusWaiting, w.phase == atMenu
	switch p.HasPrompt = !p.Dialog; w.phase {
	case streaming:
		p.Output = (w.clock.Awake / time.Second).String()
	case retrying:
		p.Retry = (w.until - w.clock.Awake).Truncate(time.Minute) + time.Minute
	}
	return p
}
