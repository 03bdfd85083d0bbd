//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// sessionEventsOf returns the starts and ends in cell a's journal that one client wrote, oldest first.
func sessionEventsOf(m *testenv.Machine, pane testenv.Pane) []hooks.Entry {
	var entries []hooks.Entry
	testenv.Must(m.T, hooks.ReadAllEvents(m.Getenv, "a", file.WholeLog, func(e hooks.Entry) bool {
		if e.TmuxPane == pane.ID {
			entries = append(entries, e)
		}
		return true
	}))
	slices.Reverse(entries)
	return entries
}

func TestSessionEventsTellHowAClientEnded(t *testing.T) {
	m := twoCells(t)
	m.Output(".", m.Path("swarph"), "hooks", "install", "session-events")
	claudetest.Trust(m, "home/a")
	server := testenv.NewTmux(m.With(claudetest.NewAPI(t).Env()...))
	server.Start("keep", ".", "sleep 600")

	exit := func(pane testenv.Pane, _ proc.ID) { pane.Keys("/exit", "Enter") }
	endings := []struct {
		name string
		end  func(testenv.Pane, proc.ID)
		want string
	}{
		{"exit", exit, "prompt_input_exit, terminal present"},
		{
			"signal",
			func(_ testenv.Pane, client proc.ID) { testenv.Must(t, client.Signal(syscall.SIGTERM)) },
			"other, terminal present",
		},
		{
			"closed pane",
			func(pane testenv.Pane, _ proc.ID) { server.Run("kill-pane", "-t", pane.ID) },
			"other, terminal absent",
		},
		{
			"exit from a moved directory",
			func(pane testenv.Pane, client proc.ID) {
				testenv.Must(t, os.Rename(m.Path("home/a"), m.Path("home/moved")))
				exit(pane, client)
			},
			"prompt_input_exit, terminal present",
		},
	}
	for _, ending := range endings {
		pane := server.Start(ending.name, "home/a", claudetest.Program(m)+" --permission-mode default; sleep 600")
		pane.WaitFor("❯")
		testenv.Eventually(t, "the start is journalled", func() bool { return len(sessionEventsOf(m, pane)) > 0 })
		start := sessionEventsOf(m, pane)[0]
		client := proc.ID{PID: start.PID, Start: start.PIDStart}
		if start.StartSource != "startup" || !client.Alive() {
			t.Fatalf("%s: the start is %+v", ending.name, start)
		}

		ending.end(pane, client)
		testenv.Eventually(t, "the client has ended", func() bool { return !client.Alive() })
		events := sessionEventsOf(m, pane)
		end := events[len(events)-1]
		got := fmt.Sprintf("%s, terminal %s", end.EndReason, end.Terminal)
		if got != ending.want || end.SessionID != start.SessionID {
			t.Errorf("%s: got %q, want %q: %+v", ending.name, got, ending.want, events)
		}
	}
	if roles := moved(m); roles != "" {
		t.Errorf("these markers moved: %s", roles)
	}
}
