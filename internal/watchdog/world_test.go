package watchdog

import (
	"cmp"
	"math/rand/v2"
	"time"

	"swarph/internal/watchdog/rule"
)

// phase is what a simulated cell is really doing, which the pass never sees.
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
	policy rule.Policy
	clock  rule.Clock

	phase phase
	// until is when the phase ends, in time awake. brokeAt is when the cell failed,
	// or when something last gave the watchdog cause to start over.
	until, brokeAt time.Duration
	pid            int
	traces         rule.Evidence
	prompt         string
	setBack        bool
}

func (w *world) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(w.rand.Int64N(int64(most)))
}

func (w *world) broken() bool { return w.phase >= hung }

func (w *world) enter(next phase, lasting time.Duration) {
	w.phase, w.until, w.brokeAt = next, w.clock.Awake+lasting, w.clock.Awake
	status := cmp.Or(map[phase]rule.Status{resting: rule.StatusIdle, inDialog: rule.StatusWaiting}[next], rule.StatusBusy)
	if s := &w.traces.Session; s.Status != status {
		s.Status, s.StatusSince = status, w.clock.Wall
	}
}

// step ends a healthy phase. A working model answers within the threshold, which
// is what the threshold means; tools, rests and dialogs take any time at all.
func (w *world) step() {
	t, now := &w.traces, w.clock.Wall
	roll := w.rand.IntN(100)
	if w.phase != thinking {
		t.Work = rule.Work{Progress: rule.Sign{At: now, What: "transcript"}}
		if w.enter(thinking, w.upTo(w.policy.Threshold)); roll < 8 {
			w.enter([]phase{hung, frozen, killed}[roll%3], 0)
		}
		return
	}
	t.Activity, t.Observed.Progress = rule.Sign{At: now, What: "hook"}, now
	if roll < 70 {
		t.Work.Open = rule.ToolCall{Name: "Bash", At: now}
		w.enter([]phase{runningTool, runningTool, inDialog}[roll%3], w.upTo(w.upTo(6*w.policy.Threshold)))
	} else {
		w.enter(resting, w.upTo(6*w.policy.Threshold))
	}
}

func (w *world) Now() time.Time { return w.clock.Wall }

// Sleep lets the cell live on.
func (w *world) Sleep(d time.Duration) {
	end := w.clock.Awake + d
	for !w.broken() && w.until <= end {
		w.clock.Wall, w.clock.Awake = w.clock.Wall.Add(w.until-w.clock.Awake), w.until
		w.step()
	}
	w.clock.Wall, w.clock.Awake = w.clock.Wall.Add(end-w.clock.Awake), end
}

func (w *world) startClient() {
	w.pid++
	w.traces, w.prompt = rule.Evidence{Session: rule.Session{PID: w.pid, Started: w.clock.Wall}}, ""
	w.enter(thinking, w.upTo(w.policy.Threshold))
}
