//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// day is a new user's machine, with no hook and no cell.
type day struct {
	*testenv.Machine
	api    *claudetest.API
	server *testenv.Tmux
}

func newDay(t *testing.T, dirs ...string) *day {
	t.Parallel()
	m := testenv.New(t).With("SHELL=/bin/bash")
	d := &day{Machine: m, api: claudetest.NewAPI(t), server: testenv.NewTmux(m)}
	for _, dir := range dirs {
		m.Mkdir(dir)
	}
	claudetest.Trust(m, dirs...)
	m.Write("home/.profile", "export "+command.Join(append(d.api.Env(), "PATH="+m.Getenv("PATH"))...)+"\n")
	testenv.Must(t, os.Symlink(claudetest.Program(m), m.Path("bin/claude")))
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("bin/swarph")))
	return d
}

// open runs a client through its first turn, in a new window of the tmux session "0".
func (d *day) open(dir, prefix string) testenv.Pane {
	d.T.Helper()
	line := ". ~/.profile; " + prefix + " claude hello " + command.Join(launchFlags...) + "; exec sleep 600"
	var pane testenv.Pane
	if _, err := os.Stat(d.server.Socket); err != nil {
		pane = d.server.Start("0", dir, line)
	} else {
		id := d.server.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "0:", "-c", d.Path(dir), "/bin/sh", "-c", line)
		pane = d.server.Pane(id)
	}
	pane.WaitFor("done")
	return pane
}

// run runs a shell line, which must exit with this code and say this.
func (d *day) run(line string, code int, says string) string {
	d.T.Helper()
	got := testenv.Run(d.T, d.Command(".", "/bin/sh", "-c", line))
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, says) {
		d.T.Fatalf("%s: want exit %d and %q, got %+v", line, code, says, got)
	}
	return got.Stdout + got.Stderr
}

// follow runs the advice that comes after some words, as it was printed.
func (d *day) follow(printed, after string) {
	d.T.Helper()
	_, advice, found := strings.Cut(printed, after)
	advice, _, _ = strings.Cut(advice, "\n")
	if !found {
		d.T.Fatalf("no %q in %s", after, printed)
	}
	d.run(advice, 0, "")
}

// await waits for a cell to be in a state, and returns its status.
func (d *day) await(role, state string) (cell gjson.Result) {
	d.T.Helper()
	defer func() {
		if cell.Get("state").Str != state {
			d.T.Log(cell)
		}
	}()
	testenv.Eventually(d.T, role+" is "+state, func() bool {
		time.Sleep(200 * time.Millisecond)
		cell = gjson.Get(d.Swarph(".", "status", role, "--json").Stdout, "cells.0")
		return cell.Get("state").Str == state
	})
	return cell
}

// paneOf is the pane that the watchdog has on record, once its prompt is up.
func (d *day) paneOf(role string) testenv.Pane {
	d.T.Helper()
	pane := d.server.Pane(d.record(role, "client.place.tmux_pane"))
	pane.WaitFor("❯\u00a0")
	return pane
}

func (d *day) prompt(pane testenv.Pane, text string) {
	d.T.Helper()
	asked := len(d.api.Requests())
	pane.Keys(text)
	pane.WaitFor("❯\u00a0" + text)
	pane.Keys("Enter")
	testenv.Eventually(d.T, "the API is asked", func() bool { return len(d.api.Requests()) > asked })
}

func processOf(cell gjson.Result) proc.ID {
	p, _ := proc.Find(int(cell.Get("pid").Int()))
	return p.ID
}

func (d *day) mustHaveReplaced(role string, old gjson.Result) gjson.Result {
	d.T.Helper()
	now := d.await(role, "idle")
	resumed := now.Get("session_id").Str == old.Get("session_id").Str
	if !resumed || processOf(old).Alive() || !now.Get("protected").Bool() {
		d.T.Fatalf("was %s\nis %s", old, now)
	}
	return now
}

func TestTheFirstDayIsThreeCommands(t *testing.T) {
	d := newDay(t, "home/work/api", "home/play/api", "home/My Docs")
	d.Write("home/second/.claude.json", d.Read("home/.claude.json"))
	first := d.open("home/work/api", "")
	d.open("home/play/api", "")
	d.open("home/My Docs", "CLAUDE_CONFIG_DIR=~/second")

	d.run("swarph hooks install activity-marker", 0, "Installed")
	testenv.Eventually(t, "the hook runs under the fallback role", func() bool {
		d.prompt(first, "again")
		time.Sleep(time.Second)
		_, err := os.Stat(d.Path("home/.swarph/activity/lab.jsonl"))
		return err == nil
	})
	asked := len(d.api.Requests())
	adopted := d.run("swarph adopt --yes", 0, "Adopted 3 sessions")
	if strings.Contains(adopted, "not protected") {
		t.Error(adopted)
	}
	d.follow(adopted, "The hook is not installed in ~/second. To install it: ")
	again := d.run("swarph adopt", 0, "nothing new")
	if strings.Contains(again, "hook is not installed") {
		t.Error(again)
	}
	d.Machine = servicetest.Systemd(d.Machine)
	d.follow(adopted, "To have them watched: ")
	testenv.Eventually(t, "status sees the service watch them all", func() bool {
		return strings.HasSuffix(d.run("swarph status", 0, ""), "but is not armed: it will respawn nothing.\n")
	})
	got := gjson.Get(d.run("swarph status --json", 0, ""), "cells.#.[role,state,protected]").Raw
	const want = `[["My-Docs","idle",true],["play-api","idle",true],["work-api","idle",true]]`
	if got != want || len(d.api.Requests()) != asked {
		t.Fatalf("%s, and %d more requests", got, len(d.api.Requests())-asked)
	}

	// No pass but adopt's has to have seen a session for it to come back.
	docs := d.await("My-Docs", "idle")
	testenv.Must(t, processOf(docs).Signal(syscall.SIGKILL))
	d.run("swarph watchdog --install-service --all --arm-respawn --every 1s", 0, "running")
	testenv.Eventually(t, "it is respawned", func() bool {
		return d.record("My-Docs", "client.process.pid") != docs.Get("pid").Raw
	})
	d.mustHaveReplaced("My-Docs", docs)
	d.run("swarph status", 0, "and is armed.")
}

func TestCellsAreRunByName(t *testing.T) {
	d := newDay(t, "home/a", "home/b")
	pane := d.open("home/a", "")
	d.run("swarph hooks install activity-marker && swarph adopt --yes && cd ~/b && swarph init --register", 0, "")
	a := d.await("a", "idle")

	// A cell that has never run starts on the server that swarph is run in.
	d.run("TMUX="+d.server.Socket+",0,0 swarph start --all", 0, "a is already running.\nStarted b.")
	d.run("swarph start a", 1, "already running")
	d.run("swarph forget a", 1, "a is running")

	pane.Keys("half a thought")
	pane.WaitFor("half a thought")
	d.run("swarph restart a", 1, "draft")
	d.run("swarph stop a b", 1, "b is stopped")
	d.follow(d.run("swarph stop a", 1, "draft"), "anyway: ")
	d.run("swarph watchdog --check --all", 0, "a: stopped")
	d.run("swarph restart --all", 0, "Passed over a: it is stopped")
	d.run("swarph forget b --yes", 0, "Forgot b")

	d.follow(d.run("swarph attach a", 1, "no pane"), "to start it: ")
	a = d.mustHaveReplaced("a", a)
	if len(d.api.Requests()) != 1 {
		t.Fatal("start began a turn")
	}

	d.api.Then(claudetest.Bash("until [ -e go ]; do sleep 0.2; done"))
	d.prompt(d.paneOf("a"), "work")
	d.await("a", "working")
	d.run("swarph stop a", 1, "middle of a turn")
	d.run("swarph restart a", 1, "swarph restart a --when-idle")
	d.run("swarph restart a --when-idle --timeout 1s", 1, "still mid-turn")
	waiting := d.server.Start("waiting", ".", `swarph restart a --when-idle; echo "exit $?"; sleep 600`)
	waiting.WaitFor("waiting for that to end")
	d.Write("home/a/go", "")
	waiting.WaitFor("exit 0")
	d.mustHaveReplaced("a", a)
	if len(d.api.Requests()) != 3 {
		t.Fatalf("the turn did not end by itself: %d requests", len(d.api.Requests()))
	}

	d.run("swarph stop a && swarph start a --fresh --prompt '--new; $(topic)'", 0, "Started a")
	testenv.Eventually(t, "it is given the prompt", func() bool { return len(d.api.Requests()) == 4 })
	request := d.api.Requests()[3]
	if !strings.Contains(request, "--new; $(topic)") || strings.Contains(request, `"hello"`) {
		t.Error(request)
	}
}

func TestAttachAndAUsageLimit(t *testing.T) {
	d := newDay(t, "home/a")
	claudetest.Login(d.Machine, "home/.claude")
	pane := d.open("home/a", "env -u ANTHROPIC_API_KEY")
	d.run("swarph hooks install activity-marker && swarph adopt --yes", 0, "")
	d.run("swarph attach a", 1, "needs a terminal")

	d.server.Run("split-window", "-t", pane.ID, "sleep 600")
	d.server.Run("new-window", "-t", "0:", "sleep 600")
	shell := d.server.Start("shell", ".", "exec /bin/sh")
	attachedTo := func(want testenv.Pane) {
		t.Helper()
		testenv.Eventually(t, "one client shows pane "+want.ID, func() bool {
			return d.server.Run("list-clients", "-F", "#{pane_id}") == want.ID
		})
	}
	terminal := d.server.Start("terminal", ".", "env -u TMUX -u TMUX_PANE swarph attach a")
	attachedTo(pane)
	terminal.Keys("C-b", ":", "switch-client -t shell", "Enter")
	attachedTo(shell)
	d.server.Run("select-window", "-t", "0:1")
	terminal.Keys("swarph attach a", "Enter")
	attachedTo(pane)

	reset := time.Now().Add(3 * time.Hour).Truncate(time.Hour)
	d.api.Then(claudetest.UsageLimit(claudetest.FiveHour, reset))
	d.prompt(pane, "more")
	cell := d.await("a", "throttled")
	if !cell.Get("resets_at").Time().Equal(reset) {
		t.Error(cell)
	}
	d.run("TZ=UTC swarph status", 0, reset.UTC().Format("at 15:04]"))
}

func TestAParkedSessionIsAdoptedThroughItsPane(t *testing.T) {
	d := newDay(t, "home/a")
	pane := d.open("home/a", "")
	stop := d.With(d.api.Env()...).Command(".", d.Path("bin/claude"), "daemon", "stop", "--any")
	t.Cleanup(func() { _ = stop.Run() })
	pane.Keys("Left")
	var viewer, job claude.Session
	testenv.Eventually(t, "it is parked", func() bool {
		sessions, _ := claude.ReadSessions(d.Path("home/.claude"))
		for _, s := range sessions {
			if s.ParkedJobID != "" {
				viewer = s
			} else if s.Background && !s.Spare {
				job = s
			}
		}
		return viewer.ParkedJobID != "" && job.JobID == viewer.ParkedJobID && job.Status == claude.Idle
	})
	for _, standing := range []string{"adopted", "known"} {
		got := gjson.Get(d.run("swarph adopt --yes --json", 0, ""), "sessions.#.[role,standing,pid,session_id]").Raw
		want := fmt.Sprintf(`[["a",%q,%d,%q]]`, standing, viewer.PID, job.ID)
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	d.run("swarph restart a --force", 0, "Restarted a")
	d.prompt(d.paneOf("a"), "back")
	request := d.api.Requests()[1]
	if !strings.Contains(request, "hello") {
		t.Errorf("its conversation was not resumed: %.300s", request)
	}
}

func TestAOneOffRunLeavesARowInStatusOnlyIfItHasAName(t *testing.T) {
	d := newDay(t, "home/scratch")
	d.run("swarph hooks install activity-marker session-events --yes", 0, "")
	d.run(". ~/.profile; cd ~/scratch; claude -p go; SWARPH_SELF=loop claude -p go", 0, "done")
	roles := gjson.Get(d.Swarph(".", "status", "--json").Stdout, "cells.#.role|@ugly").Raw
	if roles != `["loop"]` {
		t.Errorf("status lists %s", roles)
	}
}
