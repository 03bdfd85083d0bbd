package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

func TestAReusedPidIsNeitherAliveNorStopped(t *testing.T) {
	w := newWatched(t, claude.Busy)
	// The process that has the pid now is not the one that we and the file knew.
	w.editState("client.process.start", fmt.Sprint(w.client.Start-1))
	w.edit(w.sessionFile(), "procStart", fmt.Sprintf(`"%d"`, w.client.Start-1))
	w.expect("dead respawn 2")
	if !w.client.Alive() {
		t.Error("the pid's new owner was stopped")
	}
}

func TestANewBootVoidsWhatWasRemembered(t *testing.T) {
	w := newWatched(t, claude.Busy)
	w.editState("client.boot", `"an earlier one"`)
	testenv.Must(t, os.Remove(w.sessionFile()))
	if printed := w.expect("dead respawn 2"); !w.client.Alive() || !strings.Contains(printed, "before the machine was last started") {
		t.Errorf("alive: %v\n%s", w.client.Alive(), printed)
	}
}

func TestTwoWatchdogsAtOnceRespawnOnce(t *testing.T) {
	w := newWatched(t, claude.Busy)
	w.kill()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { w.check() })
	}
	all.Wait()
	if n := strings.Count(w.Read("home/.swarph/watchdog.log"), `"event":"ruling"`); n != 1 || len(w.waitForClients(1)) != 1 {
		t.Errorf("%d rulings", n)
	}
}

func TestAWatchdogKilledInMidRespawnFinishesNextTime(t *testing.T) {
	for name, tc := range map[string]struct{ tmux, next string }{
		"before the start": {`case "$*" in *new-window*) exec kill -9 $PPID;; esac; exec "$real" "$@"`, "dead respawn 2"},
		"just after it":    {`"$real" "$@"; case "$*" in *new-window*) kill -9 $PPID;; esac`, "blocked none 0"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatched(t, claude.Busy)
			w.expect("stalled ping 1")
			w.tmuxIs(tc.tmux)
			w.Swarph("/", checkArgs("--cycle", "1ms", "--respawn-cmd", "until [ -e ~/go ]; do sleep 0.1; done; exec "+standIn(claude.Idle))...)
			if _, err := os.Stat(w.sessionFile()); w.client.Alive() || err == nil {
				t.Fatal("the old client did not exit cleanly first")
			}
			w.tmuxIs(`exec "$real" "$@"`)
			w.expect(tc.next)
			w.Write("home/go", "")
			w.waitForClients(1)
			w.expect("idle none 0")
		})
	}
}

func TestOnlyTheClientsOwnOrphansAreStopped(t *testing.T) {
	w := newWatched(t, claude.Busy)
	run := func(claudePID int) proc.ID {
		cmd := w.With(fmt.Sprint("CLAUDE_PID=", claudePID)).Command(".", "/bin/sleep", "600")
		testenv.Must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		p, _ := proc.Find(cmd.Process.Pid)
		return p.ID
	}
	orphan, stranger := run(w.client.PID), run(os.Getpid())
	// A tmux server that one of its tools started may hold other people's work.
	other := testenv.NewTmux(testenv.New(t).With(fmt.Sprint("CLAUDE_PID=", w.client.PID)))
	pane := other.Start("work", ".", "echo still here; sleep 600")
	w.kill()
	w.expect("dead respawn 2")
	if pane.WaitFor("still here"); orphan.Alive() || !stranger.Alive() {
		t.Errorf("orphan alive: %v, stranger alive: %v", orphan.Alive(), stranger.Alive())
	}
}

func TestAClientThatEndsAtOnceOpensTheBreaker(t *testing.T) {
	w := newWatched(t, claude.Busy)
	w.kill()
	for range 3 {
		w.expect("dead respawn 4", "--respawn-cmd", "exit 1")
	}
	w.expect("dead open-breaker 6")
}

func TestACellIsRespawnedOnlyWhereItWasStarted(t *testing.T) {
	w := newWatched(t, claude.Idle)
	registration := "home/.config/swarph/cells/a.yaml"
	w.Write("a/cell.yaml", "role: a")
	w.Write("clone/cell.yaml", "role: a")
	mustBeSilent(t, w.With("CLAUDE_PID=1").Command("clone", testenv.Binary(t), "hooks", "touch-activity"))
	w.kill()
	check := func() testenv.Result {
		return w.Swarph("/", "watchdog", "--check", "--cell", "a", "--respawn-cmd", "pwd >~/where; exec "+standIn(claude.Idle))
	}
	w.Write(registration, "role: a\ncwd: "+w.Path("clone"))
	if got := check(); got.Code != 4 || !strings.Contains(got.Stderr, "the cell is now in") {
		t.Errorf("registered elsewhere: %+v", got)
	}
	testenv.Must(t, os.Remove(w.Path(registration)))
	if got := check(); got.Code != 2 || w.Read("home/where") != w.Path("a")+"\n" {
		t.Errorf("last used from a clone: %+v", got)
	}
}

func TestAnUnlistedClientInItsTmuxSessionBarsARespawn(t *testing.T) {
	w := newWatched(t, claude.Busy)
	w.kill()
	// This is how a client at the trust dialog looks: it has no session file yet.
	pane := w.server.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "a:", w.Script("claude", "echo asking; read answer"), "")
	w.server.Pane(pane).WaitFor("asking")
	mustSay(t, w.expect("unknown none 3"), "has no session file")
}
