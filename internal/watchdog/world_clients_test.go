package watchdog

import (
	"fmt"
	"slices"
	"time"

	"swarph/internal/watchdog/rule"
)

// conversation outlasts the clients that hold it.
type conversation struct {
	id      string
	hadTurn bool
	// turn is the end of its transcript, as its last client left it.
	turn rule.Turn
	// cutShort is set from its client's death in a turn until its next turn.
	cutShort bool
	// mayGoUntold is set when swarph has good cause to think that it has heard of that.
	mayGoUntold bool
}

func (c conversation) mustBeTold() bool { return c.cutShort && !c.mayGoUntold }

// origin is how a simulated client came to run.
type origin string

// These are the cell's own.
const (
	bySwarph origin = "started by swarph"
	resumed  origin = "resumed by someone else"
	blank    origin = "a blank one in its place"
)

// These are guests, which come and go.
const (
	secondSession origin = "a second session in its tmux session"
	newcomer      origin = "a session in its directory, after its end"
	otherWriter   origin = "a headless session on its conversation"
)

// process is a client that runs, or ran.
type process struct {
	rule.Process
	origin       origin
	conversation *conversation
	// These are in time awake. until is set only for a guest.
	began, until, lastHook time.Duration
	// tookOver is set for a person's session that began after the cell's client had ended.
	tookOver bool

	// ending is nil while it runs. ended is when that was, and midTurn whether it was in a turn.
	ending  *ending
	ended   time.Time
	midTurn bool
}

// ending is a way for a client to go, with the traces that it leaves of itself.
type ending struct {
	name   string
	leaves phase
	traces rule.Traces
}

func (e ending) takesPane() bool {
	return e == closedPane || e.traces.ServerCrashed || e.traces.OOMKill
}

var (
	crash      = ending{"a crash", dead, rule.Traces{LeftSessionFile: true}}
	exit       = ending{"/exit", left, rule.Traces{PersonLeft: true, HadTerminal: true}}
	closedPane = ending{"a closed pane or kill-server", left, rule.Traces{}}
	powerCut   = ending{"a power cut", dead, rule.Traces{LeftSessionFile: true}}
	shutdown   = ending{"a shutdown", dead, rule.Traces{}}

	// endings can come at any moment.
	endings = []ending{
		crash, exit, closedPane,
		{"a crash whose file is cleared away", dead, rule.Traces{EndMissing: true}},
		{"SIGTERM", dead, rule.Traces{HadTerminal: true}},
		{"a crash of tmux", dead, rule.Traces{ServerCrashed: true}},
		{"an OOM kill of its shell", dead, rule.Traces{OOMKill: true}},
	}
)

func (p *process) isGuest() bool { return p.until != 0 }

func (w *world) running(p *process) bool {
	return p.ending == nil && p.Boot == w.clock.Boot && (!p.isGuest() || w.clock.Awake < p.until)
}

// live returns the clients that are running, oldest first.
func (w *world) live() (live []*process) {
	for _, p := range w.processes {
		if w.running(p) {
			live = append(live, p)
		}
	}
	return live
}

func (w *world) respawnIsBarred() bool {
	return slices.ContainsFunc(w.live(), func(p *process) bool { return p.tookOver || p.conversation == w.wanted })
}

// spawn makes a process, on a new conversation if it is given none.
func (w *world) spawn(how origin, holds *conversation) *process {
	pid := len(w.processes) + 1
	if holds == nil {
		holds = &conversation{id: fmt.Sprint("talk-", pid), turn: rule.Turn{Fault: "its transcript is missing"}}
	}
	p := &process{origin: how, conversation: holds, began: w.clock.Awake}
	p.Process = rule.Process{ProcessID: rule.ProcessID{PID: pid}, Started: w.clock.Wall, Boot: w.clock.Boot}
	w.processes = append(w.processes, p)
	w.tally[string(how)]++
	return p
}

// startClient gives the cell a new client, which is at rest.
func (w *world) startClient(how origin, holds *conversation) {
	for _, guest := range w.live() {
		guest.tookOver = false // It now runs beside the new client.
	}
	w.own = w.spawn(how, holds)
	w.settled, w.paneIsOnRecord = false, false
	held := w.own.conversation
	w.traces = rule.Evidence{
		Session: rule.Session{ID: held.id, PID: w.own.PID, Started: w.clock.Wall},
		Turn:    held.turn,
	}
	w.enter(resting, w.anyTime())
}

// arrive is a client that swarph did not start.
func (w *world) arrive(how origin) {
	w.mishap = true
	switch how {
	case resumed:
		w.startClient(how, w.wanted)
	case blank:
		if w.phase == left {
			w.wanted = nil // They have done with the old one.
		}
		w.startClient(how, nil)
	default:
		var holds *conversation
		if how == otherWriter {
			holds = w.own.conversation
		}
		guest := w.spawn(how, holds)
		guest.until = w.clock.Awake + time.Minute + w.anyTime()
		guest.tookOver = how == newcomer
	}
}

// endSomehow ends the cell's client in any way that can be traced. Of one that no pass has
// seen, that is only a crash, which leaves a file, or an exit from the cell's conversation.
func (w *world) endSomehow() {
	choice := endings
	switch {
	case w.settled, w.paneIsOnRecord:
	case w.own.origin == blank:
		choice = []ending{crash}
	default:
		choice = []ending{crash, exit}
	}
	w.mishap = true
	w.end(choice[w.rand.IntN(len(choice))])
}

func (w *world) end(how ending) {
	p := w.own
	p.ending, p.ended = &how, w.clock.Wall
	p.midTurn = !w.traces.Session.Status.AtRest()

	// A call and a failure that are older than a client are not its own.
	held := p.conversation
	held.turn = w.traces.Turn
	held.turn.Open, held.turn.Failure = rule.ToolCall{}, rule.APIFailure{}
	held.cutShort = held.cutShort || p.midTurn
	if how.leaves == left && w.wanted != nil {
		w.wanted.cutShort = false // A person has decided that the cell's work stops here.
	}

	w.prompt, w.queue, w.draft = "", "", draft{}
	w.tally[how.name]++
	w.enter(how.leaves, 0)
}

// reboot comes after the cell's client has ended.
func (w *world) reboot() {
	w.advanceTo(w.clock.Awake + w.upTo(time.Hour))
	w.booted, w.shuttingDown = w.clock.Awake, false
	w.clock.Boot += "+"
	w.advanceTo(w.clock.Awake + time.Minute)
}
