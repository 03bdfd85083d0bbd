package watchdog

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
)

var histories = flag.Uint64("histories", 10_000, "how many histories to simulate")

// pass runs the real pass, and reports whether it lived to its end.
func (m *simulated) pass(ctx context.Context) (r Result, ended bool) {
	defer func() {
		if p := recover(); p != nil && p != (passKilled{}) {
			panic(p)
		}
	}()
	if m.stepsLeft, m.ruled = 0, ""; m.rand.IntN(8) == 0 {
		m.stepsLeft = 1 + m.rand.IntN(10)
	}
	return (&Watchdog{Policy: m.policy, simulated: m}).Check(ctx, []cellyaml.Role{"a"})[0], true
}

// live plays one history.
func (m *simulated) live(ctx context.Context) error {
	interval := m.upTo(m.policy.Cycle/2) + m.policy.Cycle/2
	deadline := m.policy.Threshold + m.policy.Cycle + 2*(interval+10*time.Second)
	for range 60 {
		if m.Sleep(interval); m.rand.IntN(60) == 0 { // The machine sleeps, or its clock is set.
			jump := (time.Minute + m.upTo(10*time.Hour)) * time.Duration(1-2*m.rand.IntN(2))
			m.clock.Wall, m.brokeAt, m.setBack = m.clock.Wall.Add(jump), m.clock.Awake, m.setBack || jump < 0
		}
		r, ended := m.pass(ctx)
		if !ended {
			m.brokeAt = m.clock.Awake
			m.pinged = m.pinged || m.record.Nudge.Stage == rule.Entered // It may have died just before its Enter.
		}
		// After the clock is set back, an old stamp comes due again, and looks new.
		for _, stamp := range []time.Time{m.traces.Activity.At, m.traces.Work.Progress.At, m.traces.Session.StatusSince, m.traces.Session.Started} {
			if m.setBack && !rule.InFuture(stamp, m.clock.Wall) {
				m.brokeAt = max(m.brokeAt, m.clock.Awake-m.clock.Wall.Sub(stamp))
			}
		}
		switch {
		case m.wrong != nil, m.record.BreakerOpen && len(m.record.Respawns) == 3, r.Notice == rule.NoticeUnreachable && m.prompt != "":
			return m.wrong
		case m.broken() && m.clock.Awake-m.brokeAt > deadline:
			return fmt.Errorf("phase %d not recovered after %v: %+v", m.phase, m.clock.Awake-m.brokeAt, r)
		}
	}
	return nil
}

func TestSimulatedHistories(t *testing.T) {
	t.Parallel()
	recovered := map[phase]int{}
	for seed := range *histories {
		m := &simulated{recovered: recovered}
		m.rand, m.policy = rand.New(rand.NewPCG(seed, 0)), rule.DefaultPolicy()
		m.clock = rule.Clock{Boot: "a", Wall: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)}
		m.policy.Threshold, m.policy.Cycle = 5*time.Minute+m.upTo(time.Hour), time.Minute+m.upTo(20*time.Minute)
		m.record.Clock = m.clock
		m.startClient()
		if err := m.live(t.Context()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if t.Logf("recovered: %v", recovered); min(recovered[hung], recovered[frozen], recovered[killed]) < int(*histories/10) {
		t.Error("the histories hold too few failures to show anything")
	}
}
