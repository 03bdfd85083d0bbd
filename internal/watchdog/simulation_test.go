package watchdog

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"swarph/internal/watchdog/rule"
)

var (
	histories = flag.Uint64("histories", 2_000, "how many histories to simulate")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
)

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
	w := New(func(string) string { return "" }, nil)
	w.Policy, w.simulated = m.policy, m
	return w.newPass().turn(ctx, "a", func() {}), true
}

// live plays one history. On one machine in eight, the clock is stepped at every pass.
func (m *simulated) live(ctx context.Context) error {
	interval, jittery := m.upTo(m.policy.Cycle/2)+m.policy.Cycle/2, m.rand.IntN(8) == 0
	// due is when the wait for a recovery began, or something last gave cause to start it over.
	var due time.Duration
	var setBack bool
	for range 60 {
		m.Sleep(interval)
		either := time.Duration(1 - 2*m.rand.IntN(2))
		// Two steps with no pass between them look like one, so the last must be on record.
		seen := m.record.Clock.Wall.Equal(m.clock.Wall.Add(m.record.Clock.Awake - m.clock.Awake))
		if seen && jittery {
			m.clock.Wall = m.clock.Wall.Add(either * (3*time.Second + m.upTo(interval/8)))
		} else if seen && m.rand.IntN(60) == 0 { // The machine sleeps, or its clock is set.
			m.clock.Wall, setBack = m.clock.Wall.Add(either*(time.Minute+m.upTo(10*time.Hour))), setBack || either < 0
			if setBack {
				due = m.clock.Awake // Of several readings that a stamp may be, the youngest counts.
			}
		}
		r, ended := m.pass(ctx)
		if !ended || !m.mendable() || m.clock.Awake < m.outageEnds {
			due = m.clock.Awake
		}
		// After the clock is set back, an old stamp comes due again, and looks new.
		t := m.traces
		stamps := []time.Time{t.Journal.Progress, t.Turn.Moved, t.Turn.Prompted, t.Session.StatusSince, t.Session.Started}
		for _, agent := range t.Work.Subagents {
			stamps = append(stamps, agent.Moved)
		}
		for _, stamp := range stamps {
			if setBack && !rule.InFuture(stamp, m.clock.Wall) {
				due = max(due, m.clock.Awake-m.clock.Wall.Sub(stamp))
			}
		}
		allowed := m.policy.Threshold + 2*m.policy.Cycle + 4*(interval+10*time.Second)
		if setBack && m.phase == hungCall {
			allowed += m.policy.ToolLimit
		}
		if m.record.Breaker.Open() {
			allowed += 8 * m.policy.Threshold
		}
		switch waited := m.clock.Awake - max(due, m.began); {
		case m.wrong != nil:
			return m.wrong
		case r.Err != nil && m.phase != killed && m.phase != exited:
			return r.Err
		case m.mendable() && waited > allowed && !m.lostItsEscape():
			return fmt.Errorf("%s, and not recovered after %v: %s %s %q: %s", m.phase, waited, r.State, r.Action, r.Evidence, m.describe())
		case m.phase == exited && m.rand.IntN(4) == 0:
			m.startClient() // A person comes back to it.
		}
	}
	return nil
}

// lostItsEscape excuses a pass that was killed between recording an Escape and sending
// it. None is sent twice, and where no respawn follows, the operator is told.
func (m *simulated) lostItsEscape() bool {
	told := slices.ContainsFunc(m.record.Told, func(t rule.Told) bool { return t.Notice == rule.NoticeBlocked || t.Notice == rule.NoticeLongTool })
	return told && (m.phase == atMenu || m.phase == hungCall) && m.killedAtKey
}

func TestSimulatedHistories(t *testing.T) {
	t.Parallel()
	recovered, wrong := map[phase]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		m := &simulated{}
		m.rand, m.policy, m.recovered = rand.New(rand.NewPCG(seed, 0)), rule.DefaultPolicy(), recovered
		m.clock = rule.Clock{Boot: "a", Wall: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Awake: time.Hour}
		m.policy.Threshold, m.policy.Cycle = 5*time.Minute+m.upTo(time.Hour), time.Minute+m.upTo(20*time.Minute)
		if m.policy.NoInterrupt = seed%4 == 0; seed%2 == 1 {
			m.policy.ToolLimit = 6*m.policy.Threshold + time.Minute
		}
		m.record.Clock = m.clock
		m.startClient()
		if err := m.live(t.Context()); err != nil {
			if t.Errorf("seed %d: %v", seed, err); wrong == 3 {
				t.FailNow()
			}
			wrong++
		}
	}
	t.Logf("recovered: %v", recovered)
	for _, fault := range faults {
		if recovered[fault] < int(*histories/50) {
			t.Errorf("too few histories have recovered from %q to show anything", fault)
		}
	}
}
