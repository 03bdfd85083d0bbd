package bench

import (
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"swarph/hooks"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// session is a real client that makes a tool call each time it is told to.
type session struct {
	asked, answer chan struct{}
	ended         chan testenv.Result
}

func startSession(b *testing.B, m *testenv.Machine, calls int) session {
	s := session{
		asked:  make(chan struct{}, 1),
		answer: make(chan struct{}),
		ended:  make(chan testenv.Result, 1),
	}
	wait := func() {
		s.asked <- struct{}{}
		select {
		case <-s.answer:
		case <-b.Context().Done():
		}
	}
	api := claudetest.NewAPI(b)
	for range calls {
		api.Then(claudetest.After(wait, claudetest.Bash("true")))
	}
	api.Then(claudetest.After(wait, claudetest.Say("done")))
	cmd := api.Headless(m, "home/work/cell0")
	go func() { s.ended <- testenv.Run(b, cmd) }()
	s.await(b)
	return s
}

func (s session) await(b *testing.B) {
	select {
	case <-s.asked:
	case got := <-s.ended:
		b.Fatalf("the client ended early: %+v", got)
	}
}

// time is from the model's asking for a tool to its being sent the result.
func (s session) time(b *testing.B) time.Duration {
	time.Sleep(20 * time.Millisecond) // What the last call left running is not this one's cost.
	start := time.Now()
	s.answer <- struct{}{}
	s.await(b)
	return time.Since(start)
}

// crowdedMachine has both bundles installed and 30 cells registered. It then sets one key of the settings.
func crowdedMachine(b *testing.B, key, raw string) *testenv.Machine {
	m := testenv.New(b)
	register(b, m, 30)
	m.Output(".", testenv.Binary(b), "hooks", "install", "activity-marker", "session-events")
	settings, err := sjson.SetRaw(m.Read("home/.claude/settings.json"), key, raw)
	testenv.Must(b, err)
	m.Write("home/.claude/settings.json", settings)
	return m
}

func journalledCalls(b *testing.B, m *testenv.Machine) int {
	calls := map[string]bool{}
	testenv.Must(b, hooks.ReadJournal(m.Getenv, "cell0", 1<<20, func(e hooks.Entry) bool {
		if e.Event == hooks.PreToolUse {
			calls[e.ToolUseID] = true
		}
		return true
	}))
	return len(calls)
}

// BenchmarkToolCall has four clients take turns, call by call.
func BenchmarkToolCall(b *testing.B) {
	const calls = 40
	starts := scaled(6)
	noHook := crowdedMachine(b, "hooks", "{}")
	noOp := crowdedMachine(b, "hooks.PreToolUse.0.hooks.0", `{"type":"command","command":":"}`)
	awaited := crowdedMachine(b, "hooks.PreToolUse.0.hooks.0.async", "false")
	asInstalled := crowdedMachine(b, "env", "{}")

	machines := []*testenv.Machine{noHook, noOp, awaited, asInstalled}
	times := make([][]time.Duration, len(machines))
	for range starts {
		var sessions []session
		for _, m := range machines {
			sessions = append(sessions, startSession(b, m, calls))
		}
		for i, took := range inTurn(b, calls, sessions) {
			times[i] = append(times[i], took...)
		}
		for _, s := range sessions {
			s.answer <- struct{}{}
			if got := <-s.ended; got.Code != 0 {
				b.Fatalf("%+v", got)
			}
		}
	}
	for _, m := range []*testenv.Machine{awaited, asInstalled} {
		if got := journalledCalls(b, m); got != starts*calls {
			b.Errorf("%d calls were journalled, of %d", got, starts*calls)
		}
	}
	baseline := medianMS(times[0])
	report(b, baseline, "no-hook-ms")
	report(b, medianMS(times[1])/baseline, "no-op/no-hook")
	report(b, medianMS(times[2])/baseline, "awaited/no-hook")
	budget(b, medianMS(times[3])/baseline, 1.2, "installed/no-hook")
}
