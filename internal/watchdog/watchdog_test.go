package watchdog

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// These are the files of the stand-in's cell.
const (
	markerA       = "tmp/a-claude-active.txt"
	journalA      = "home/.swarph/activity/a.jsonl"
	lockA         = "home/.swarph/watchdog/a.lock"
	registrationA = "home/.config/swarph/cells/a.yaml"
	watchdogLog   = "home/.swarph/watchdog.log"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// hook runs the hook as the cell's own client would.
func hook(w *standin.Cell, fields string) {
	client := w.With(fmt.Sprint("CLAUDE_PID=", w.Client.PID), "CLAUDE_CODE_ENTRYPOINT=cli")
	cmd := client.Command("a", testenv.Binary(w.T), "hooks", "touch-activity")
	payload := fmt.Sprintf(`{"session_id":%q,"transcript_path":%q,%s}`, w.Conversation, w.Transcript(), fields)
	cmd.Stdin = strings.NewReader(payload + "\n")
	testenv.MustBeSilent(w.T, cmd)
}

// touchActivity runs the hook in a directory, with no payload.
func touchActivity(m *testenv.Machine, dir string) {
	testenv.MustBeSilent(m.T, m.Command(dir, testenv.Binary(m.T), "hooks", "touch-activity"))
}

// swarphLine is a shell line that runs the real binary.
func swarphLine(t testing.TB, args ...string) string {
	return command.Join(slices.Concat([]string{testenv.Binary(t)}, args)...)
}

// background starts a program, and kills it when the test ends.
func background(m *testenv.Machine, program string, args ...string) proc.ID {
	cmd := m.Command(".", program, args...)
	testenv.Must(m.T, cmd.Start())
	m.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	p, _ := proc.Find(cmd.Process.Pid)
	return p.ID
}

func recorded(w *standin.Cell, key string) gjson.Result {
	return gjson.Get(w.Read(standin.Record), key)
}

// reportOn is what "status" knows of the cell.
func reportOn(w *standin.Cell) Report {
	reports, err := New(w.Getenv, w.Env).Status(w.T.Context(), "a")
	testenv.Must(w.T, err)
	return reports[0]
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
	check := func(flag, line string) testenv.Result {
		return w.Swarph(".", "watchdog", "--check", "--cell", "a", "--tmux-session", session,
			"--deadline", "2", flag, line)
	}
	for line, want := range map[string]int{"exit 1": 0, "exit 7": 3, "sleep 600": 3} {
		got := check("--pending-cmd", line)
		if got.Code != want || len(w.Typed()) > 0 {
			t.Errorf("%s: %+v", line, got)
		}
	}
	got := check("--pending-cmd", `echo "$SWARPH_CELL $SWARPH_SESSION_ID $SWARPH_TMUX_SESSION" >asked`)
	if got.Code != 1 || w.Read("a/asked") != "a "+w.Conversation+" "+session+"\n" {
		t.Errorf("%+v", got)
	}

	// A notice that could not be delivered is given again, and then no more.
	testenv.Must(t, w.Client.Signal(syscall.SIGTERM))
	w.WaitForClients(0)
	for i, pass := range []struct{ commandExits, want int }{{1, 4}, {0, 0}, {0, 0}} {
		got := check("--notify-cmd", fmt.Sprint(`echo "$SWARPH_MESSAGE" >>told; exit `, pass.commandExits))
		if got.Code != pass.want {
			t.Errorf("pass %d: %+v", i, got)
		}
	}
	told := w.Read("a/told")
	if strings.Count(told, "a is stopped") != 2 {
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
	states, calls := gjson.Get(got.Stdout, "cells.#.state").Raw, w.Read("home/calls")
	if states != `["idle","idle","idle"]` || calls != "call\n" {
		t.Errorf("%s from %q", states, calls)
	}
}

func TestEveryKeepsRunningAndStopsCleanly(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Write("home/passes", "")
	cmd := w.Command(".", testenv.Binary(t), "watchdog", "--every", "50ms", "--all",
		"--pending-cmd", "echo >>~/passes; exit 1")
	testenv.Must(t, cmd.Start())
	testenv.Eventually(t, "there have been three passes", func() bool { return len(w.Read("home/passes")) >= 3 })
	testenv.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	testenv.Must(t, cmd.Wait())
}

func TestAPassAtATerminalDoesNotMakeACellWatched(t *testing.T) {
	w := standin.New(t, claude.Idle)
	pass := swarphLine(t, "watchdog", "--check", "--all")
	w.Server.Start("person", ".", pass+`; echo "exited $?"; exec sleep 600`).WaitFor("exited 0")
	if reportOn(w).Watched {
		t.Error("a pass by hand counts as a watchdog")
	}
	w.Expect("idle none 0")
	if !reportOn(w).Watched {
		t.Error("a pass with no terminal, such as cron's, does not count as one")
	}
}

func TestADryRunDoesNotKeepAnArmedPassOut(t *testing.T) {
	w := standin.New(t, claude.Idle)
	armed := swarphLine(t, standin.CheckArgs("--pending-cmd", "true")...)
	w.Expect("idle none 0", "--dry-run", "--pending-cmd", armed+"; exit 1")
	stage := recorded(w, "attempts.0.stage").Str
	if stage != "entered" {
		t.Errorf("the armed pass did not act, or its record was lost: %q", stage)
	}
}

func TestACellsOwnPolicy(t *testing.T) {
	w := standin.New(t, claude.Busy)
	plain := w.Read(registrationA)
	set := func(keys string) { w.Write(registrationA, plain+"watchdog:\n  "+keys+"\n") }

	set("threshold: 2h")
	w.Expect("working none 0", "--threshold", "1s")
	set("treshold: 2h")
	testenv.MustSay(t, w.Expect("unknown none 3"), "a.yaml:6", `\"threshold\"`)
	w.Kill()
	set("respawn: false")
	w.Expect("dead none 2")
	set("respawn: true")
	w.Expect("dead none 2", "--no-respawn")
	mustHaveTyped(w)
}

func TestUnknownAfterANoticeIsLoggedOnce(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	w.Expect("blocked none 0")
	w.Write(w.SessionFile(), "{")
	for range 3 {
		w.Expect("unknown none 3")
	}
	log := w.Read(watchdogLog)
	if strings.Count(log, `"state":"unknown"`) != 1 {
		t.Error(log)
	}
}
