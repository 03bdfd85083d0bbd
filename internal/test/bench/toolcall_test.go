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
	s := session{make(chan struct{}, 1), make(chan struct{}), make(chan testenv.Result, 1)}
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
	cmd := api.Headless(m, "home/cell")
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

// BenchmarkToolCall has four clients take turns, call by call.
func BenchmarkToolCall(b *testing.B) {
	const generations, calls = 6, 40
	bound := func(key, raw string) *testenv.Machine {
		m := testenv.New(b)
		m.Output(m.Mkdir("home/cell"), testenv.Binary(b), "init", "--register")
		m.Output(".", testenv.Binary(b), "hooks", "install", "activity-marker")
		settings, err := sjson.SetRaw(m.Read("home/.claude/settings.json"), key, raw)
		testenv.Must(b, err)
		m.Write("home/.claude/settings.json", settings)
		return m
	}
	machines := []*testenv.Machine{
		bound("hooks.PreToolUse", "[]"),
		bound("hooks.PreToolUse.0.hooks.0", `{"type":"command","command":":"}`),
		bound("hooks.PreToolUse.0.hooks.0.async", "false"),
		bound("env", "{}"), // As installed.
	}
	times := make([][]time.Duration, len(machines))
	for range generations {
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
	for _, m := range machines[2:] {
		journalled := map[string]bool{}
		testenv.Must(b, hooks.ReadJournal(m.Getenv, "cell", 1<<20, func(e hooks.Entry) bool {
			if e.Event == hooks.PreToolUse {
				journalled[e.ToolUseID] = true
			}
			return true
		}))
		if len(journalled) != generations*calls {
			b.Errorf("%d calls were journalled, of %d", len(journalled), generations*calls)
		}
	}
	none, noOp, awaited, installed := medianMS(times[0]), medianMS(times[1]), medianMS(times[2]), medianMS(times[3])
	report(b, none, "no-hook-ms")
	report(b, noOp/none, "no-op/no-hook")
	report(b, awaited/none, "awaited/no-hook")
	budget(b, installed/none, 1.2, "installed/no-hook")
}
