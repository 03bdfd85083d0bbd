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

// These are no fault, and end by themselves or by a person's doing.
const (
	awaiting   phase = "waiting for the model's first token"
	thinking   phase = "thinking"
	streaming  phase = "streaming"
	inTool     phase = "in a tool"
	inHook     phase = "in a Stop hook"
	delegating phase = "waiting for a subagent's tool"
	resting    phase = "resting"
	inDialog   phase = "in a dialog"
	retrying   phase = "waiting to retry"
	left       phase = "left by a person"
)

// These last until the watchdog ends them.
const (
	hung         phase = "hung"
	frozen       phase = "frozen"
	dead         phase = "dead"
	hungSubagent phase = "hung subagent"
	hungCall     phase = "hung MCP call"
	limited      phase = "at a usage limit"
	atMenu       phase = "at the limit's menu"
	loggedOut    phase = "logged out"
)

var faults = []phase{hung, frozen, dead, hungSubagent, hungCall, limited, atMenu, loggedOut}

// world is one cell's true history, and the traces that it leaves.
type world struct {
	rand   *rand.Rand
	policy rule.Policy
	// clock.Awake runs on across a reboot, and booted is its value at the last one.
	clock  rule.Clock
	booted time.Duration
	// shuttingDown is set while the system stops.
	shuttingDown bool

	phase phase
	// These are in time awake: when the phase began and ends, and when the API is back.
	// A fault's end is the moment from which it can be mended.
	began, until, outageEnds time.Duration
	calls                    int
	traces                   rule.Evidence

	// own is the cell's client, or its last one. processes are all that have ever run.
	own       *process
	processes []*process
	// wanted is the conversation that a new client should resume, or nil for a new one.
	wanted *conversation
	// settled is set once the record names own, with no respawn in progress.
	settled bool
	// paneIsOnRecord is set from when a respawn has seen own in its pane, until it is settled.
	paneIsOnRecord bool

	// prompt and queue hold swarph's text. stuckTokens is the count at which a response hung.
	prompt, queue string
	stuckTokens   int
	draft         draft

	// mishap is set when a client ends, or one comes, by no doing of swarph's.
	mishap bool
	// tally counts what has happened, in all histories.
	tally map[string]int
}

// draft is what a person has written and not sent. The zero value is none.
type draft struct {
	until   time.Duration
	stashed bool
}

func (w *world) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(w.rand.Int64N(int64(most)))
}

func (w *world) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

// anyTime is as a rule short, but may be several thresholds.
func (w *world) anyTime() time.Duration { return w.upTo(w.upTo(6 * w.policy.Threshold)) }

func (w *world) broken() bool { return slices.Contains(faults, w.phase) }

func (w *world) gone() bool { return w.phase == dead || w.phase == left }

func (w *world) hasDraft() bool { return w.clock.Awake < w.draft.until }

func recoveredFrom(what string) string { return "recovered from: " + what }

func (w *world) enter(next phase, lasting time.Duration) {
	if w.broken() && w.phase != dead && next != dead {
		w.tally[recoveredFrom(string(w.phase))]++
	}
	w.phase, w.began, w.until = next, w.clock.Awake, w.clock.Awake+lasting
	w.stuckTokens = 0
	status := rule.StatusBusy
	switch next {
	case resting, limited, loggedOut:
		status = rule.StatusIdle
	case inDialog, atMenu:
		status = rule.StatusWaiting
	}
	session := &w.traces.Session
	if session.Status != status {
		session.Status, session.StatusSince = status, w.clock.Wall
	}
}

// request is the client asking the model. A working model shows its first token within the
// threshold: that is what the threshold means.
func (w *world) request() {
	turn, now := &w.traces.Turn, w.clock.Wall
	turn.Moved, turn.Over = now, false
	turn.Open, turn.Failure = rule.ToolCall{}, rule.APIFailure{}
	w.traces.Work = rule.Work{}
	w.enter(awaiting, w.upTo(w.policy.Threshold))

	long := 5*time.Second + w.upTo(6*w.policy.Threshold)
	fail := func(next phase, failure rule.APIFailure) {
		failure.At, failure.InARow = now, 1
		turn.Over, turn.Failure = true, failure
		w.enter(next, long)
	}
	roll := w.rand.IntN(200)
	switch {
	case w.clock.Awake < w.outageEnds:
		w.enter(hung, 0)
	case roll < 8:
		w.enter([]phase{hung, frozen}[roll%2], 0)
	case roll < 18:
		w.endSomehow()
	case roll < 20:
		w.outageEnds = w.clock.Awake + 2*long
		w.enter(hung, 0)
	case roll < 26:
		fail([]phase{limited, atMenu}[roll%2], rule.APIFailure{Error: "rate_limit", ResetsAt: now.Add(long)})
	case roll < 29:
		fail(loggedOut, rule.APIFailure{Error: "authentication_failed"})
	case roll < 57:
		w.enter([]phase{streaming, retrying}[roll%2], long)
	}
}

func (w *world) beginTurn(ours bool) {
	turn := &w.traces.Turn
	turn.Prompted, turn.Ours, turn.Fault = w.clock.Wall, ours, ""
	w.queue = ""
	w.wanted = w.own.conversation
	w.wanted.hadTurn = true
	w.wanted.cutShort, w.wanted.mayGoUntold = false, false
	w.request()
}

// respond is the model's answer: a tool call, or the end of the turn.
func (w *world) respond(over bool) {
	turn, journal, now := &w.traces.Turn, &w.traces.Journal, w.clock.Wall
	turn.Moved, turn.Responded, turn.Over = now, now, over
	journal.Signs, journal.Progress = []rule.Sign{{At: now, What: "hook"}}, now
	// A second session that neither a pass nor the journal shows beside the first cannot
	// be told from one that came in its place. So it comes just before a line of the journal.
	if w.settled && w.oneIn(40) {
		w.arrive(secondSession)
	}
	w.own.lastHook = w.clock.Awake
}

// step ends a healthy phase.
func (w *world) step() {
	switch {
	case w.phase == resting && w.oneIn(10):
		w.endSomehow()
	case w.phase == resting:
		w.beginTurn(false)
	case w.phase == inHook:
		w.enter(resting, w.anyTime())
	case w.phase == awaiting && w.oneIn(4):
		w.enter(thinking, w.anyTime())
	case w.phase == thinking && w.oneIn(10):
		tokens := w.screen().Tokens
		w.enter(hung, 0)
		w.stuckTokens = tokens
	case w.phase == awaiting, w.phase == thinking, w.phase == streaming:
		w.finishResponse()
	default:
		w.request()
	}
}

// finishResponse leads to a tool, a hook, a dialog or a rest, each of which takes any time at all.
func (w *world) finishResponse() {
	w.calls++
	now, roll := w.clock.Wall, w.rand.IntN(100)
	call := rule.ToolCall{ID: strconv.Itoa(w.calls), Name: "Bash", At: now}
	switch {
	case roll < 5 && w.policy.ToolLimit > 0:
		w.respond(false)
		w.traces.Turn.Open = rule.ToolCall{ID: call.ID, Name: "mcp__slow", At: now}
		w.enter(hungCall, w.policy.ToolLimit)
	case roll < 10:
		w.respond(true)
		w.traces.Work.Subagents = []rule.Subagent{{ID: call.ID, Moved: now}}
		w.enter(hungSubagent, 0)
	case roll < 20:
		w.respond(true)
		w.traces.Work.Subagents = []rule.Subagent{{ID: call.ID, Moved: now, Open: call}}
		w.enter(delegating, w.anyTime())
	case roll < 70:
		w.respond(false)
		w.traces.Turn.Open = call
		w.enter([]phase{inTool, inTool, inDialog}[roll%3], w.anyTime())
	case roll < 78:
		w.respond(true)
		w.enter(inHook, w.anyTime())
	default:
		w.respond(true)
		w.enter(resting, w.anyTime())
	}
}

func (w *world) Now() time.Time { return w.clock.Wall }

func (w *world) ReadClock() (rule.Clock, error) { return w.reading(), nil }

// reading is the clock as the kernel gives it.
func (w *world) reading() rule.Clock {
	clock := w.clock
	clock.Awake -= w.booted
	return clock
}

// Sleep lets the cell live on.
func (w *world) Sleep(d time.Duration) {
	end := w.clock.Awake + d
	for !w.broken() && !w.gone() && w.until <= end {
		w.advanceTo(w.until)
		w.step()
	}
	w.advanceTo(end)
}

func (w *world) advanceTo(awake time.Duration) {
	w.clock.Wall = w.clock.Wall.Add(awake - w.clock.Awake)
	w.clock.Awake = awake
}

// screen is what the pane shows.
func (w *world) screen() rule.Pane {
	atDialog := w.traces.Session.Status == rule.StatusWaiting
	p := rule.Pane{
		Read: true, Typed: w.prompt, Queued: w.queue, Tokens: w.stuckTokens,
		Output: strconv.FormatInt(w.traces.Turn.Responded.Unix(), 10),
		Dialog: atDialog, HasPrompt: !atDialog, LimitMenu: w.phase == atMenu,
	}
	p.Stashed = w.hasDraft() && w.draft.stashed
	if w.hasDraft() && !w.draft.stashed {
		p.Typed += rule.Squeeze("and then we should")
	}
	switch w.phase {
	case thinking:
		p.Tokens = 1 + int((w.clock.Awake-w.began)/(100*time.Millisecond))
	case streaming:
		p.Output = (w.clock.Awake / time.Second).String()
	case retrying:
		p.Retry = (w.until - w.clock.Awake).Truncate(time.Minute) + time.Minute
	case inHook:
		p.Hook = "Stop hook"
	}
	return p
}
