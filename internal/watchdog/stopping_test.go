package watchdog

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// asToolOf is the machine as the tools of a client have it.
func asToolOf(m *testenv.Machine, pid int) *testenv.Machine {
	return m.With(fmt.Sprint("CLAUDE_PID=", pid))
}

// giveItsPidAway ends the client, and has the record name a process that is no client.
func giveItsPidAway(w *standin.Cell) (stranger proc.ID) {
	w.Kill()
	testenv.Must(w.T, os.Remove(w.SessionFile()))
	stranger = background(w.Machine, "/bin/sleep", "600")
	w.EditRecord("client.process.pid", strconv.Itoa(stranger.PID))
	w.EditRecord("client.process.start", fmt.Sprint(stranger.Start))
	return stranger
}

func TestAReusedPidIsNeitherAliveNorStopped(t *testing.T) {
	w := standin.New(t, claude.Busy)
	leftBehind := w.Read(w.SessionFile())
	stranger := giveItsPidAway(w)
	earlierStart := fmt.Sprint(stranger.Start - 1)
	w.EditRecord("client.process.start", earlierStart)
	file := w.Write(sessionFileOf(stranger), leftBehind)
	w.Edit(file, "pid", strconv.Itoa(stranger.PID))
	w.Edit(file, "procStart", strconv.Quote(earlierStart))

	w.Expect("dead respawn 2")
	if !stranger.Alive() {
		t.Error("the pid's new owner was stopped")
	}
}

func TestANewBootVoidsWhatWasRemembered(t *testing.T) {
	w := standin.New(t, claude.Busy)
	stranger := giveItsPidAway(w)
	w.EditRecord("client.process.boot", `"an earlier one"`)
	testenv.MustSay(t, w.Expect("dead respawn 2"), "before the machine was last started")
	if !stranger.Alive() {
		t.Error("a process of this boot was stopped")
	}
}

func TestOnlyTheClientsOwnOrphansAreStopped(t *testing.T) {
	w := standin.New(t, claude.Busy)
	orphan := background(asToolOf(w.Machine, w.Client.PID), "/bin/sleep", "600")
	stranger := background(asToolOf(w.Machine, os.Getpid()), "/bin/sleep", "600")
	// A tmux server that one of its tools started may hold other people's work.
	other := testenv.NewTmux(asToolOf(testenv.New(t), w.Client.PID))
	pane := other.Start("work", ".", "echo still here; sleep 600")
	w.Kill()
	w.Expect("dead respawn 2")
	pane.WaitFor("still here")
	if orphan.Alive() || !stranger.Alive() {
		t.Errorf("orphan alive: %v, stranger alive: %v", orphan.Alive(), stranger.Alive())
	}
}

func TestStopSparesAWatchdogThatTheCellStarted(t *testing.T) {
	w := standin.New(t, claude.Idle)
	tools := asToolOf(w.Machine, w.Client.PID)
	orphan := background(tools, "/bin/sleep", "600")
	dog := background(tools, testenv.Binary(t), "watchdog", "--all", "--every", "200ms")
	sees := func(state string) func() bool {
		return func() bool { return !dog.Alive() || recorded(w, "watch.state").Str == state }
	}
	testenv.Eventually(t, "the watchdog has made a pass", sees("idle"))

	w.Output(".", testenv.Binary(t), "stop", "a")
	testenv.Eventually(t, "the watchdog has seen the stop", sees("stopped"))
	if !dog.Alive() || orphan.Alive() || w.Client.Alive() {
		t.Errorf("alive: watchdog %v, orphan %v, client %v", dog.Alive(), orphan.Alive(), w.Client.Alive())
	}
}

func TestStopWorksWithAGarbledRecord(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Write(standin.Record, "{")
	w.Output(".", testenv.Binary(t), "stop", "a")
	if w.Client.Alive() {
		t.Error("its client is still running")
	}
	w.Expect("stopped none 0")
}

func TestStopEndsAClientThatIsStuckStarting(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Kill()
	killAtLaunch(w, "echo $$ >~/stuck.pid; exec sleep 600")
	testenv.MustSay(t, w.Expect("blocked none 0"), "has not come up")
	pid, err := strconv.Atoi(strings.TrimSpace(w.Read("home/stuck.pid")))
	testenv.Must(t, err)
	stuck, _ := proc.Find(pid)

	w.Output(".", testenv.Binary(t), "stop", "a", "--force")
	if stuck.Alive() {
		t.Error("the launch is still running")
	}
	w.Expect("stopped none 0")
}
