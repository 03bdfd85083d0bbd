package watchdog

import (
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

const restartedPrompt = "[swarph] The watchdog restarted this session."

// mustBeBack requires one new client on the cell's conversation, and returns its session.
func mustBeBack(w *standin.Cell) claude.Session {
	w.T.Helper()
	client := w.WaitForClients(1)[0]
	session := claude.ReadSession(w.Path("home/.claude"), client.PID)
	if client == w.Client || session.ID != w.Conversation {
		w.T.Errorf("want a new client on %s, got %+v", w.Conversation, session)
	}
	return session
}

func timesToldToCarryOn(w *standin.Cell) int {
	return strings.Count(w.Read(w.Transcript()), restartedPrompt)
}

func TestTheRememberedLaunchIsResumed(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch(w.Resume(claude.Busy) + " --allowedTools 'Bash(git *)'; exec sleep 600")
	w.Check("--dry-run")
	w.Kill()
	w.Expect("dead respawn 2")

	session := mustBeBack(w)
	started, err := proc.ReadLaunch(session.PID)
	testenv.Must(t, err)
	flags := []string{"--resume", w.Conversation, "--allowedTools", "Bash(git *)"}
	if session.Cwd != w.Path("a") || started.Args[0] != standin.Program() || !slices.Equal(started.Args[2:], flags) {
		t.Errorf("in %s: %q", session.Cwd, started.Args)
	}
	if timesToldToCarryOn(w) != 1 {
		t.Errorf("its transcript lacks the prompt:\n%s", w.Read(w.Transcript()))
	}
}

func TestAnIdleClientComesBackWithNoPrompt(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Kill()
	w.Expect("dead respawn 2")
	mustBeBack(w)
	if timesToldToCarryOn(w) != 0 {
		t.Errorf("it was prompted:\n%s", w.Read(w.Transcript()))
	}
}

func TestARespawnGoesToTheRenamedTmuxSession(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Server.Run("rename-session", "-t", "a", "work")
	w.Expect("idle none 0")
	w.Kill()
	w.Expect("dead respawn 2")
	mustBeBack(w)
	sessions := w.Server.Run("list-sessions", "-F", "#{session_name}")
	if sessions != "work" {
		t.Errorf("the tmux sessions are %q", sessions)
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
	mustBeBack(w)
	rulings := strings.Count(w.Read(watchdogLog), `"event":"ruling"`)
	if rulings != 1 {
		t.Errorf("%d rulings", rulings)
	}
}

func TestAWatchdogKilledInMidRespawnFinishesNextTime(t *testing.T) {
	t.Parallel()
	for name, tmux := range map[string]string{
		"before the pane is opened": `case "$*" in *new-window*) exec kill -9 $PPID;; esac; exec "$real" "$@"`,
		"just after that":           `"$real" "$@"; case "$*" in *new-window*) kill -9 $PPID;; esac`,
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Expect("stalled ping 1")
			w.TmuxIs(tmux)
			w.Check("--cycle", "1ms")
			if w.Client.Alive() || file.Exists(w.SessionFile()) {
				t.Fatal("the old client did not exit cleanly first")
			}
			w.TmuxIs(`exec "$real" "$@"`)
			w.Expect("dead respawn 2")
			mustBeBack(w)
			w.Expect("idle none 0")
			if timesToldToCarryOn(w) != 1 {
				t.Errorf("want one prompt in:\n%s", w.Read(w.Transcript()))
			}
		})
	}
}

// killAtLaunch makes a pass whose --respawn-cmd kills it, and then runs a shell line.
func killAtLaunch(w *standin.Cell, line string) {
	args := standin.CheckArgs("--respawn-cmd", `kill -9 "$(cat ~/watchdog.pid)"; `+line)
	pass := w.Command("/", "/bin/sh", "-c", "echo $$ >~/watchdog.pid; exec "+swarphLine(w.T, args...))
	got := testenv.Run(w.T, pass)
	if got.Code != -1 {
		w.T.Fatalf("the watchdog was not killed: %+v", got)
	}
}

func TestAWatchdogKilledWhileItsClientIsStartingFinishesNextTime(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	killAtLaunch(w, "until [ -e ~/go ]; do sleep 0.1; done; "+standin.RespawnCmd())
	testenv.MustSay(t, w.Expect("blocked none 0"), "has not come up")
	w.Write("home/go", "")
	mustBeBack(w)
	w.Expect("idle none 0", "--notify-cmd", writeNotice)
	testenv.MustSay(t, w.Read("a/told"), "respawned")
	if timesToldToCarryOn(w) != 1 || recorded(w, "respawn").Exists() {
		t.Errorf("%d prompts, and on record: %s", timesToldToCarryOn(w), recorded(w, "respawn"))
	}
	mustHaveTyped(w)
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
	w.Write("a/cell.yaml", "role: a")
	w.Write("clone/cell.yaml", "role: a")
	touchActivity(w.With("CLAUDE_PID=1"), "clone")
	w.Kill()
	check := func() testenv.Result { return w.Swarph("/", "watchdog", "--check", "--cell", "a") }

	w.Write(registrationA, "role: a\ncwd: "+w.Path("clone"))
	got := check()
	if got.Code != 4 || !strings.Contains(got.Stderr, "the cell is now in") {
		t.Errorf("registered elsewhere: %+v", got)
	}

	testenv.Must(t, os.Remove(w.Path(registrationA)))
	got = check()
	if got.Code != 2 || mustBeBack(w).Cwd != w.Path("a") {
		t.Errorf("last used from a clone: %+v", got)
	}
}

func TestALostTranscriptIsNotAnEmptyOne(t *testing.T) {
	w := standin.New(t, claude.Idle)
	hook(w, `"hook_event_name":"Stop"`)
	w.Kill()
	w.Write(w.Transcript(), "\x00\x00\x00")
	testenv.MustSay(t, w.Expect("dead none 4"), "is damaged", "swarph start a --fresh")
	testenv.Must(t, os.Remove(w.Transcript()))
	testenv.MustSay(t, w.Expect("dead none 4"), "is missing")
	w.WaitForClients(0)
}

func TestRespawnCmdStillGetsTheTmuxServersVariables(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Server.Run("set-environment", "-g", "MY_LAUNCHER", standin.Program())
	w.Kill()
	w.Expect("dead respawn 2", "--respawn-cmd", `exec "$MY_LAUNCHER" --resume "$SWARPH_SESSION_ID"`)
}

func TestARespawnCmdThatDoesNotResumeIsAFailure(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	printed := w.Expect("dead respawn 4", "--respawn-cmd", "exec "+blankClient())
	testenv.MustSay(t, printed, "holds another conversation", "--resume "+w.Conversation)
}

func TestAnExitJustAfterARespawnIsNotUndone(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.RunSessionEvents()
	w.Kill()
	w.Expect("dead respawn 2", "--respawn-cmd", "echo /exit | "+standin.RespawnCmd())
	w.Expect("stopped none 0")
}

func TestAnExitJustAfterARespawnIsNotUndoneWhenABlankClientCameBetween(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.RunSessionEvents()
	w.Relaunch(blankClient() + "; exec sleep 600")
	w.Expect("idle none 0")
	w.Kill()
	w.Expect("dead respawn 2", "--respawn-cmd", "echo /exit | "+standin.RespawnCmd())
	w.Expect("stopped none 0")
}

func TestSessionEventsTellASignalFromAnExit(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.RunSessionEvents()
	testenv.Must(t, w.Client.Signal(syscall.SIGTERM))
	w.WaitForClients(0)
	testenv.MustSay(t, w.Expect("dead respawn 2"), "was ended by a signal")

	mustBeBack(w)
	w.Server.Pane(recorded(w, "client.place.tmux_pane").Str).Keys("/exit", "Enter")
	w.WaitForClients(0)
	testenv.MustSay(t, w.Expect("stopped none 0"), "was ended from its keyboard")
}
