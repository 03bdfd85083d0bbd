package watchdog

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/proc"
)

// phase is what a simulated cell is really doing, which Decide never sees.
type phase int

const (
	thinking phase = iota
	runningTool
	resting
	inDialog
	hung
	frozen
	killed
)

// world is one cell's true history, and the traces that it leaves.
type world struct {
	rand   *rand.Rand
	policy Policy
	clock  proc.Clock

	phase phase
	// until is when the phase ends, in time awake. brokeAt is when the cell
	// failed, or when the clocks last gave the watchdog cause to start over.
	until, brokeAt time.Duration
	traces         Evidence
	pid            int
	setBack        bool
}

func (w *world) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(w.rand.Int64N(int64(most)))
}

func (w *world) broken() bool { return w.phase >= hung }

func (w *world) enter(next phase, lasting time.Duration) {
	w.phase, w.until, w.brokeAt = next, w.clock.Awake+lasting, w.clock.Awake
	status := map[phase]claude.Status{resting: claude.Idle, inDialog: claude.Waiting}[next]
	if status == "" {
		status = claude.Busy
	}
	if s := &w.traces.Session; s.Status != status {
		s.Status, s.StatusSince = status, w.clock.Wall
	}
}

// step ends a healthy phase. A working model answers within the threshold, which
// is what the threshold means; tools, rests and dialogs take any time at all.
func (w *world) step() {
	t, now := &w.traces, w.clock.Wall
	roll := w.rand.IntN(100)
	switch {
	case w.phase != thinking:
		t.Work = Work{Progress: Sign{now, "transcript"}}
		w.enter(thinking, w.upTo(w.policy.Threshold))
		if roll < 8 {
			w.enter([]phase{hung, frozen, killed}[roll%3], 0)
		}
	case roll < 70:
		t.Activity, t.Work.Open = Sign{now, "hook"}, claude.ToolCall{Name: "Bash", At: now}
		t.Memory.progressed(now)
		w.enter([]phase{runningTool, runningTool, inDialog}[roll%3], w.upTo(w.upTo(6*w.policy.Threshold)))
	default:
		t.Activity = Sign{now, "hook"}
		t.Memory.progressed(now)
		w.enter(resting, w.upTo(6*w.policy.Threshold))
	}
}

func (w *world) run(d time.Duration) {
	end := w.clock.Awake + d
	for !w.broken() && w.until <= end {
		w.clock.Wall, w.clock.Awake = w.clock.Wall.Add(w.until-w.clock.Awake), w.until
		w.step()
	}
	w.clock.Wall, w.clock.Awake = w.clock.Wall.Add(end-w.clock.Awake), end
}

func (w *world) startClient() {
	w.pid++
	w.traces = Evidence{Memory: w.traces.Memory, Session: claude.Session{Started: w.clock.Wall}}
	w.enter(thinking, w.upTo(w.policy.Threshold))
}

// pass hands over costly evidence only when asked, as the real observer does.
func (w *world) pass() Verdict {
	memory := &w.traces.Memory
	memory.tick(w.clock)
	memory.meet(Client{Process: proc.ID{PID: w.pid}}, w.phase != killed)
	seen := Evidence{Memory: *memory, Presence: Live, Whereabouts: "here", Session: w.traces.Session, Activity: w.traces.Activity}
	if w.phase == killed {
		seen.Presence, seen.Session = Gone, claude.Session{}
	}
	for {
		switch v := Decide(seen, w.policy, w.clock.Wall); v.Need {
		case NeedWork:
			seen.Work, seen.Work.Read = w.traces.Work, true
		case NeedPane:
			seen.Pane.Read = true
		case NeedPending:
			seen.Pending = []Pending{WorkPending, NothingPending, PendingUnknown}[w.rand.IntN(3)]
		case NeedNothing:
			return v
		}
	}
}

// live plays one history, and counts the recoveries from each kind of failure.
func (w *world) live(recovered map[phase]int) error {
	interval := w.upTo(w.policy.Cycle/2) + w.policy.Cycle/2
	deadline := w.policy.Threshold + w.policy.Cycle + 2*interval
	memory, pings := &w.traces.Memory, 0
	for range 60 {
		w.run(interval)
		if w.rand.IntN(60) == 0 { // The machine sleeps, or its clock is set.
			jump := (time.Minute + w.upTo(10*time.Hour)) * time.Duration(1-2*w.rand.IntN(2))
			w.clock.Wall, w.brokeAt, w.setBack = w.clock.Wall.Add(jump), w.clock.Awake, w.setBack || jump < 0
		}
		v := w.pass()
		// After the clock is set back, an old stamp comes due again, and looks new.
		for _, stamp := range []time.Time{w.traces.Activity.At, w.traces.Work.Progress.At, w.traces.Session.StatusSince, w.traces.Session.Started} {
			if w.setBack && !inFuture(stamp, w.clock.Wall) {
				w.brokeAt = max(w.brokeAt, w.clock.Awake-w.clock.Wall.Sub(stamp))
			}
		}
		switch {
		case v.Action == OpenBreaker && len(memory.Respawns) == breakerLimit:
			return nil
		case w.broken() && w.clock.Awake-w.brokeAt > deadline:
			return fmt.Errorf("phase %d not recovered after %v: %+v", w.phase, w.clock.Awake-w.brokeAt, v)
		case v.Action == "":
		case v.Action == Wake && w.phase == resting:
			memory.Nudge = Nudge{w.clock.Wall, nudgeText, Entered}
			w.until = w.clock.Awake + time.Millisecond
		case !w.broken():
			return fmt.Errorf("acted on a healthy cell in phase %d: %+v", w.phase, v)
		case v.Action == Ping:
			pings++
			memory.Nudge = Nudge{w.clock.Wall, nudgeText, map[phase]Stage{hung: Entered, frozen: Unechoed}[w.phase]}
		case v.Action == Respawn && (pings > 0) == (w.phase != killed):
			recovered[w.phase], pings = recovered[w.phase]+1, 0
			memory.launching(w.clock.Wall)
			w.startClient()
		default:
			return fmt.Errorf("wrong action in phase %d after %d pings: %+v", w.phase, pings, v)
		}
	}
	return nil
}

func TestSimulatedHistories(t *testing.T) {
	recovered := map[phase]int{}
	for seed := range uint64(10_000) {
		w := &world{rand: rand.New(rand.NewPCG(seed, 0)), policy: DefaultPolicy(), clock: proc.Clock{Boot: "a", Wall: noon}}
		w.policy.Threshold, w.policy.Cycle = 5*time.Minute+w.upTo(time.Hour), time.Minute+w.upTo(20*time.Minute)
		w.startClient()
		w.pass()
		if err := w.live(recovered); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if t.Logf("recovered: %v", recovered); min(recovered[hung], recovered[frozen], recovered[killed]) < 1000 {
		t.Error("the histories hold too few failures to show anything")
	}
}
