package watchdog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestAReusedPidIsNeitherAliveNorStopped(t *testing.T) {
	w := standin.New(t, claude.Busy)
	// The process that has the pid now is not the one that we and the file knew.
	w.EditRecord("client.process.start", fmt.Sprint(w.Client.Start-1))
	w.Edit(w.SessionFile(), "procStart", fmt.Sprintf(`"%d"`, w.Client.Start-1))
	w.Expect("dead respawn 2")
	if !w.Client.Alive() {
		t.Error("the pid's new owner was stopped")
	}
}

func TestANewBootVoidsWhatWasRemembered(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.EditRecord("client.process.boot", `"an earlier one"`)
	testenv.Must(t, os.Remove(w.SessionFile()))
	if printed := w.Expect("dead respawn 2"); !w.Client.Alive() || !strings.Contains(printed, "before the machine was last started") {
		t.Errorf("alive: %v\n%s", w.Client.Alive(), printed)
	}
}

func TestTwoWatchdogsAtOnceRespawnOnce(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { w.Check() })
	}
	all.Wait()
	if n := strings.Count(w.Read("home/.swarph/watchdog.log"), `"event":"ruling"`); n != 1 || len(w.WaitForClients(1)) != 1 {
		t.Errorf("%d rulings", n)
	}
}

func TestAWatchdogKilledInMidRespawnFinishesNextTime(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ tmux, next string }{
		"before the start": {`case "$*" in *new-window*) exec kill -9 $PPID;; esac; exec "$real" "$@"`, "dead respawn 2"},
		"just after it":    {`"$real" "$@"; case "$*" in *new-window*) kill -9 $PPID;; esac`, "dead respawn 2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Expect("stalled ping 1")
			w.TmuxIs(tc.tmux)
			w.Swarph("/", standin.CheckArgs("--cycle", "1ms", "--respawn-cmd", "until [ -e ~/go ]; do sleep 0.1; done; exec "+standin.Command(claude.Idle))...)
			if _, err := os.Stat(w.SessionFile()); w.Client.Alive() || err == nil {
				t.Fatal("the old client did not exit cleanly first")
			}
			w.TmuxIs(`exec "$real" "$@"`)
			w.Expect(tc.next)
			w.Write("home/go", "")
			w.WaitForClients(1)
			w.Expect("idle none 0")
		})
	}
}

func TestOnlyTheClientsOwnOrphansAreStopped(t *testing.T) {
	w := standin.New(t, claude.Busy)
	run := func(claudePID int) proc.ID {
		cmd := w.With(fmt.Sprint("CLAUDE_PID=", claudePID)).Command(".", "/bin/sleep", "600")
		testenv.Must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		p, _ := proc.Find(cmd.Process.Pid)
		return p.ID
	}
	orphan, stranger := run(w.Client.PID), run(os.Getpid())
	// A tmux server that one of its tools started may hold other people's work.
	other := testenv.NewTmux(testenv.New(t).With(fmt.Sprint("CLAUDE_PID=", w.Client.PID)))
	pane := other.Start("work", ".", "echo still here; sleep 600")
	w.Kill()
	w.Expect("dead respawn 2")
	if pane.WaitFor("still here"); orphan.Alive() || !stranger.Alive() {
		t.Errorf("orphan alive: %v, stranger alive: %v", orphan.Alive(), stranger.Alive())
	}
}

func TestAClientThatEndsAtOnceOpensTheBreaker(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	for range 3 {
		w.Expect("dead respawn 4", "--respawn-cmd", "exit 1")
	}
	w.Expect("dead open-breaker 6")
}

func TestACellIsRespawnedOnlyWhereItWasStarted(t *testing.T) {
	w := standin.New(t, claude.Idle)
	registration := "home/.config/swarph/cells/a.yaml"
	w.Write("a/cell.yaml", "role: a")
	w.Write("clone/cell.yaml", "role: a")
	testenv.MustBeSilent(t, w.With("CLAUDE_PID=1").Command("clone", testenv.Binary(t), "hooks", "touch-activity"))
	w.Kill()
	check := func() testenv.Result {
		return w.Swarph("/", "watchdog", "--check", "--cell", "a", "--respawn-cmd", "pwd >~/where; exec "+standin.Command(claude.Idle))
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
	// The native build's process is named after its version.
	for _, program := range []string{"bin/claude", "share/claude/versions/2.1.358"} {
		t.Run(filepath.Base(program), func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Kill()
			w.Output(".", "/bin/cp", "/bin/sh", w.Script(program, ""))
			// This is how a client at the trust dialog looks: it has no session file yet.
			pane := w.Server.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "a:", w.Path(program), "-c", "echo asking; read answer")
			w.Server.Pane(pane).WaitFor("asking")
			testenv.MustSay(t, w.Expect("unknown none 3"), "has no session file")
		})
	}
}

func TestWithoutACommandTheRememberedLaunchIsResumed(t *testing.T) {
	w := standin.New(t, claude.Busy)
	client := w.Script("bin/client", `printf '%s\n' "$PWD" "$@" >~/launch; exec `+standin.Command(claude.Idle))
	w.EditRecord("client.launch.program", `["`+client+`"]`)
	w.EditRecord("client.launch.flags", `["--allowedTools", "Bash(git *)"]`)
	w.EditRecord("client.launch.obstacles", "null")
	w.Kill()
	if got := w.Swarph("/", "watchdog", "--check", "--all"); got.Code != 2 {
		t.Fatalf("%+v", got)
	}
	launch := strings.Split(w.Read("home/launch"), "\n")
	if launch[0] != w.Path("a") || !strings.HasPrefix(launch[1], "[swarph]") || strings.Join(launch[2:], ",") != "--resume,talk,--allowedTools,Bash(git *)," {
		t.Errorf("%q", launch)
	}
}

func TestARestartLoopInItsPaneIsLeftToStartTheClient(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch(standin.Command(claude.Busy) + "; sleep 3; " + standin.Command(claude.Idle) + "; :")
	w.Expect("stalled ping 1")
	w.Expect("stalled respawn 2", "--cycle", "1ms")
	if panes := w.Server.Run("list-panes", "-a"); strings.Contains(panes, "\n") || len(w.WaitForClients(1)) != 1 {
		t.Errorf("a second client was started:\n%s", panes)
	}
}

func TestRespawnCmdStillGetsTheTmuxServersVariables(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Server.Run("set-environment", "-g", "MY_LAUNCHER", testenv.Source("testdata/stand-in-client.sh"))
	w.Kill()
	w.Expect("dead respawn 2", "--respawn-cmd", `exec "$MY_LAUNCHER" idle`)
}

func TestAnExitJustAfterARespawnIsNotUndone(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	const goodbye = `{"hook_event_name":"SessionEnd","reason":"prompt_input_exit","session_id":"talk"}`
	leaves := "echo " + command.Quote(goodbye) + " | CLAUDE_PID=$$ " + command.Join(testenv.Binary(t), "hooks", "record-session")
	w.Expect("dead respawn 2", "--respawn-cmd", leaves)
	w.Expect("stopped none 0")
}
