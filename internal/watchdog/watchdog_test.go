package watchdog

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

const (
	markerA  = "tmp/a-claude-active.txt"
	journalA = "home/.swarph/activity/a.jsonl"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// Each fault strikes a cell that would otherwise be pinged at once.
func TestAFaultNeverLeadsToAWrongAction(t *testing.T) {
	t.Parallel()
	future := time.Now().Add(time.Hour)
	for name, tc := range map[string]struct {
		strike    func(*standin.Cell)
		want, why string
	}{
		"none":                 {func(*standin.Cell) {}, "stalled ping 1", "silent for over 30m"},
		"tmux fails":           {func(w *standin.Cell) { w.TmuxIs("echo broken >&2; exit 127") }, "unknown none 3", "broken"},
		"tmux is garbled":      {func(w *standin.Cell) { w.TmuxIs("echo '%0 ???'") }, "unknown none 3", "not what was asked for"},
		"another tmux on PATH": {func(w *standin.Cell) { w.TmuxIs("echo server exited unexpectedly >&2; exit 1") }, "stalled ping 1", "silent"},
		"tmux hangs":           {func(w *standin.Cell) { w.TmuxIs("sleep 600") }, "unknown none 3", "no answer within 3s"},
		"socket swept":         {func(w *standin.Cell) { w.TmuxIs(`exec "$real" -S "$TMPDIR/none" list-panes`) }, "unknown none 3", "is alive, but not in tmux session"},
		"session renamed":      {func(w *standin.Cell) { w.Server.Run("rename-session", "-t", "a", "ab") }, "stalled ping 1", "silent"},
		"no session files":     {func(w *standin.Cell) { _ = os.RemoveAll(w.Path("home/.claude/sessions")) }, "unknown none 3", "session file cannot be read"},
		"garbled session file": {func(w *standin.Cell) { w.Write(w.SessionFile(), `{"pid":`) }, "unknown none 3", "not a session file"},
		"garbled transcript":   {func(w *standin.Cell) { w.Write("home/.claude/projects/-cell/talk.jsonl", "\x00{") }, "unknown none 3", "is damaged"},
		"garbled state":        {func(w *standin.Cell) { w.Write(standin.Record, "{") }, "unknown none 3", "garbled"},
		"newer state":          {func(w *standin.Cell) { w.EditRecord("v", "4") }, "unknown none 3", "newer swarph"},
		"broken worktree":      {func(w *standin.Cell) { w.Write("a/.git", "gitdir: /nowhere") }, "unknown none 3", "worktree cannot be read"},
		"tmux is missing": {func(w *standin.Cell) {
			// The client's PATH is searched too, so it gets one with all but tmux on it.
			w.Output(w.Mkdir("others"), "/bin/sh", "-c", "ln -s /usr/bin/* . && rm -f tmux")
			w.Relaunch("PATH=" + w.Path("others") + " " + standin.Command(claude.Busy) + "; :")
			w.Machine = w.With("PATH=/nowhere")
		}, "unknown none 3", "executable file not found"},
		"clock jump":         {func(w *standin.Cell) { w.EditRecord("clock.wall", `"2020-01-01T00:00:00Z"`) }, "working none 0", "clock jump"},
		"marker from future": {func(w *standin.Cell) { _ = os.Chtimes(w.Write(markerA, ""), future, future) }, "stalled ping 1", "dated in the future"},
		"fresh cursor":       {func(w *standin.Cell) { w.Write("tmp/a-cursor.json", "") }, "working none 0", "the cursor moved"},
		"torn journal":       {func(w *standin.Cell) { w.Write(journalA, `{"v":1,"time":"`+time.Now().Format(time.RFC3339)+`","ev`) }, "stalled ping 1", "silent"},
		"cron's environment": {func(w *standin.Cell) {
			testenv.MustBeSilent(w.T, w.Command("a", testenv.Binary(w.T), "hooks", "touch-activity"))
			w.Machine = w.With("TMPDIR="+w.Mkdir("cron"), "PATH=/nowhere")
		}, "working none 0", "the hook ran"},
		"a guest's touch": {func(w *standin.Cell) {
			testenv.MustBeSilent(w.T, w.With("CLAUDE_PID=1").Command("a", testenv.Binary(w.T), "hooks", "touch-activity"))
		}, "stalled ping 1", "silent"},
		"worktree progress": {func(w *standin.Cell) {
			w.Output("a", testenv.Need(w.T, "git"), "init", "-q")
			w.Write("a/new/file", "")
		}, "working none 0", "a/new/file"},
		"a neighbour's commit": {func(w *standin.Cell) {
			w.Write("b/file", "")
			w.Output(".", "/bin/sh", "-c", "git init -q && git add b && git -c user.name=b -c user.email=b@example.com commit -qm b")
		}, "stalled ping 1", "silent"},
		"not in the foreground": {func(w *standin.Cell) {
			w.Relaunch("set -m; sleep 600 | " + standin.Command(claude.Busy) + " & cat >>~/typed; :")
		}, "stalled none 0", "foreground"},
		"an unfamiliar screen": {func(w *standin.Cell) {
			w.Output(".", "/bin/sh", "-c", `printf '\033[2JPick one' >"$1"`, "sh", w.TTY())
			w.Server.Pane("a:").WaitFor("Pick one")
		}, "stalled none 0", "no prompt can be recognised"},
		"synchronized panes": {func(w *standin.Cell) { w.Server.Run("set", "-w", "-t", "a:", "synchronize-panes", "on") }, "stalled none 0", "synchronized"},
		"a dialog opens at the last moment": {func(w *standin.Cell) {
			w.TmuxIs(`case "$*" in *paste-buffer*) sed -i s/busy/waiting/ ` + w.SessionFile() + `;; esac; exec "$real" "$@"`)
		}, "stalled none 0", "a dialog is open"},
		"unwritable log": {func(w *standin.Cell) { w.Mkdir("home/.swarph/watchdog.log") }, "stalled none 4", "cannot be recorded"},
		"unwritable state": {func(w *standin.Cell) {
			_ = os.Remove(w.Path("home/.swarph/watchdog/a.lock"))
			_ = os.Symlink("/nowhere/lock", w.Path("home/.swarph/watchdog/a.lock"))
		}, "stalled none 4", "nothing can be recorded"},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			tc.strike(w)
			if printed := w.Expect(tc.want, "--deadline", "3s"); !strings.Contains(printed, tc.why) {
				t.Errorf("it does not say %q:\n%s", tc.why, printed)
			}
			var want []string
			if strings.Contains(tc.want, "ping") {
				want = []string{rule.NudgeText}
			} else if strings.Contains(name, "last moment") {
				want = []string{rule.NudgeText + standin.NoEnter}
			}
			testenv.Eventually(t, "the ping is read", func() bool { return want == nil || slices.Equal(w.Typed(), want) })
			if !slices.Equal(w.Typed(), want) || !w.Client.Alive() {
				t.Errorf("typed %q; alive: %v", w.Typed(), w.Client.Alive())
			}
		})
	}
}

func TestHoldAndRelease(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Output(".", testenv.Binary(t), "watchdog", "hold", "a")
	w.Expect("stalled none 0")
	w.Output(".", testenv.Binary(t), "watchdog", "release", "a")
	w.Expect("stalled ping 1")
}

func TestTheOperatorsCommandsGetDetailsAsVariablesAndADeadline(t *testing.T) {
	w := standin.New(t, claude.Idle)
	const session = "$(touch spliced) é"
	w.Server.Run("rename-session", "-t", "a", session)
	flags := func(more ...string) []string {
		return append([]string{"watchdog", "--check", "--cell", "a", "--tmux-session", session, "--deadline", "2"}, more...)
	}
	for command, want := range map[string]int{"exit 1": 0, "exit 7": 3, "sleep 600": 3} {
		if got := w.Swarph(".", flags("--pending-cmd", command)...); got.Code != want || len(w.Typed()) > 0 {
			t.Errorf("%s: %+v", command, got)
		}
	}
	got := w.Swarph(".", flags("--pending-cmd", `echo "$SWARPH_CELL $SWARPH_SESSION_ID $SWARPH_TMUX_SESSION" >asked`)...)
	if got.Code != 1 || w.Read("a/asked") != "a talk "+session+"\n" {
		t.Errorf("%+v", got)
	}

	// A notice that could not be delivered is given again, and then no more.
	testenv.Must(t, w.Client.Signal(syscall.SIGTERM))
	w.WaitForClients(0)
	for i, want := range []int{4, 0, 0} {
		if got := w.Swarph(".", flags("--notify-cmd", `echo "$SWARPH_MESSAGE" >>told; exit `+fmt.Sprint(max(1-i, 0)))...); got.Code != want {
			t.Errorf("pass %d: %+v", i, got)
		}
	}
	if told := w.Read("a/told"); strings.Count(told, "a is stopped") != 2 {
		t.Error(told)
	}
}

func TestAPassListsEachTmuxServerOnce(t *testing.T) {
	w := standin.New(t, claude.Idle)
	for _, role := range []string{"b", "c"} {
		w.Output(w.Mkdir(role), testenv.Binary(t), "init", "--register")
		w.Server.Start(role, role, standin.Command(claude.Idle))
	}
	w.WaitForClients(3)
	w.TmuxIs(`case "$*" in *list-panes*) echo call >>~/calls;; esac; exec "$real" "$@"`)
	got := w.Swarph(".", standin.CheckArgs()...)
	if states := gjson.Get(got.Stdout, "cells.#.state").Raw; states != `["idle","idle","idle"]` || w.Read("home/calls") != "call\n" {
		t.Errorf("%s from %q", states, w.Read("home/calls"))
	}
}

func TestEveryKeepsRunningAndStopsCleanly(t *testing.T) {
	w := standin.New(t, claude.Idle)
	cmd := w.Command(".", testenv.Binary(t), "watchdog", "--every", "50ms", "--all", "--pending-cmd", "echo >>~/passes; exit 1")
	testenv.Must(t, cmd.Start())
	testenv.Eventually(t, "there have been three passes", func() bool {
		passes, _ := os.ReadFile(w.Path("home/passes"))
		return len(passes) >= 3
	})
	testenv.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	testenv.Must(t, cmd.Wait())
}

func TestTheWatchdogsOwnLogIsNotProgress(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Output("a", testenv.Need(t, "git"), "init", "-q")
	for range 2 {
		w.Expect("stalled ping 1", "--dry-run", "--log", w.Path("a/dry.log"))
	}
}

func TestASessionThatMovesOnDuringThePassIsNotTypedInto(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]string{
		"a new turn":  `sed -i 's/"statusUpdatedAt":[0-9]*/&1/' ~/.claude/sessions/*.json`,
		"a tool call": command.Join(testenv.Binary(t), "hooks", "touch-activity"),
	} {
		t.Run(name, func(t *testing.T) {
			if printed := standin.New(t, claude.Idle).Expect("idle none 0", "--pending-cmd", move); !strings.Contains(printed, "moved on") {
				t.Error(printed)
			}
		})
	}
}

func TestADryRunDoesNotKeepAnArmedPassOut(t *testing.T) {
	w := standin.New(t, claude.Idle)
	armed := command.Join(append([]string{testenv.Binary(t)}, standin.CheckArgs("--pending-cmd", "true")...)...)
	w.Expect("idle none 0", "--dry-run", "--pending-cmd", armed+"; exit 1")
	if stage := gjson.Get(w.Read(standin.Record), "attempts.0.stage").Str; stage != "entered" {
		t.Errorf("the armed pass did not act, or its record was lost: %q", stage)
	}
}

func TestTextThatNeverShowsGetsNoEnter(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Output(".", "/bin/sh", "-c", `stty -echo <"$1"`, "sh", w.TTY())
	testenv.MustSay(t, w.Expect("stalled ping 1"), "never showed")
	w.Expect("stalled none 0")
	if typed := w.Typed(); !slices.Equal(typed, []string{rule.NudgeText + standin.NoEnter}) {
		t.Errorf("it was given %q", typed)
	}
}

func TestASecondSessionBesideTheCellsChangesNothing(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Server.Run("new-window", "-t", "a:", "-c", w.Path("a"), standin.Command(claude.Idle)+" other")
	w.WaitForClients(2)
	w.Expect("idle none 0")
	testenv.Must(t, w.Client.Signal(syscall.SIGKILL))
	w.WaitForClients(1)
	w.Expect("dead respawn 2")
	w.WaitForClients(2)
}
