//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// watch keeps a watchdog running over every cell until the test ends.
func (d *day) watch(flags ...string) {
	d.T.Helper()
	args := append([]string{"watchdog", "--check", "--all", "--every", "1s"}, flags...)
	watchdog := d.Command(".", testenv.Binary(d.T), args...)
	testenv.Must(d.T, watchdog.Start())
	d.T.Cleanup(func() {
		_ = watchdog.Process.Signal(syscall.SIGTERM)
		_ = watchdog.Wait()
	})
}

// record reads a value from a cell's record.
func (d *day) record(role, path string) string {
	text, _ := os.ReadFile(d.Path("home/.swarph/watchdog/" + role + ".json"))
	return gjson.GetBytes(text, path).String()
}

func (d *day) awaitRecord(role, path, want string) {
	d.T.Helper()
	defer func() {
		got := d.record(role, path)
		if got != want {
			d.T.Logf("it is %q\n%s", got, d.Swarph(".", "status", role).Stdout)
		}
	}()
	testenv.Eventually(d.T, fmt.Sprintf("%s's %s is %q", role, path, want), func() bool {
		return d.record(role, path) == want
	})
}

// scene is a client that is the only process of the only pane, as "tmux new claude" makes it.
type scene struct {
	*day
	pane           testenv.Pane
	client, server proc.ID
}

func (d *day) stage() scene {
	d.T.Helper()
	s := scene{day: d}
	s.pane = d.server.Start("a", "home/a", ". ~/.profile; exec claude hello "+command.Join(launchFlags...))
	s.pane.WaitFor("done")
	find := func(format string) proc.ID {
		pid, _ := strconv.Atoi(d.server.Run("display-message", "-p", "-t", s.pane.ID, format))
		p, _ := proc.Find(pid)
		return p.ID
	}
	s.client, s.server = find("#{pane_pid}"), find("#{pid}")
	d.awaitRecord("a", "client.process.pid", strconv.Itoa(s.client.PID))
	d.await("a", "idle")
	return s
}

func (s scene) beginToolCall() {
	s.api.Then(claudetest.Bash("touch in-tool; sleep 100"))
	s.prompt(s.pane, "work")
	testenv.Eventually(s.T, "the tool runs", func() bool { return os.Remove(s.Path("home/a/in-tool")) == nil })
}

func TestEachEndingOfARealClient(t *testing.T) {
	d := newDay(t, "home/a")
	d.run("swarph hooks install activity-marker session-events && cd ~/a && swarph init --register", 0, "")
	d.watch("--no-respawn")
	signal := func(id proc.ID, signal syscall.Signal) { testenv.Must(t, id.Signal(signal)) }

	for _, c := range []struct {
		name          string
		end           func(scene)
		ending, state string
	}{
		{"/exit", func(s scene) {
			s.pane.Keys("/exit")
			s.pane.WaitFor("❯\u00a0/exit")
			s.pane.Keys("Enter")
		}, "exit", "stopped"},
		{"Ctrl-C twice", func(s scene) { d.server.Run("send-keys", "-t", s.pane.ID, "C-c", "C-c") }, "exit", "stopped"},
		{"SIGTERM when idle", func(s scene) { signal(s.client, syscall.SIGTERM) }, "signal", "dead"},
		{"closing the last window", func(scene) { d.server.Run("kill-window") }, "untold", "stopped"},
		{"kill-server in a tool call", func(s scene) {
			s.beginToolCall()
			d.server.Run("kill-server")
		}, "untold", "stopped"},
		{"a crash of tmux", func(s scene) { signal(s.server, syscall.SIGKILL) }, "tmux-crash", "dead"},
		{"SIGKILL", func(s scene) { signal(s.client, syscall.SIGKILL) }, "crash", "dead"},
	} {
		t.Log(c.name)
		s := d.stage()
		c.end(s)
		d.awaitRecord("a", "client.ended", c.ending)
		d.await("a", c.state)
		testenv.Eventually(t, "the server is gone", func() bool { return !s.server.Alive() })
	}
}

func TestACellStaysItselfThroughADaysChanges(t *testing.T) {
	d := newDay(t, "home/web", "home/website")
	testenv.Must(t, os.Remove(d.Path("home/website")))
	d.run("swarph hooks install activity-marker session-events", 0, "")
	d.open("home/web", "")
	d.run("swarph adopt --yes", 0, "Adopted 1 session")
	web := d.await("web", "idle")

	second := d.open("home/web", "")
	d.server.Run("rename-session", "-t", "0", "work")
	d.run("swarph watchdog --check --all", 0, "web: idle")
	d.run("swarph status", 0, "second session")

	// Outside a container, the next launch of any client clears a crashed one's session file.
	crashed := processOf(web)
	testenv.Must(t, crashed.Signal(syscall.SIGKILL))
	testenv.Eventually(t, "it is gone", func() bool { return !crashed.Alive() })
	testenv.Must(t, os.RemoveAll(d.Path(fmt.Sprintf("home/.claude/sessions/%d.json", crashed.PID))))
	d.run("swarph watchdog --check --all", 2, "respawn")
	web = d.mustHaveReplaced("web", web)
	sessions := d.server.Run("list-sessions", "-F", "#{session_name}")
	if sessions != "work" {
		t.Errorf("tmux has the sessions %q", sessions)
	}
	d.prompt(second, "still here")
	d.server.Run("kill-pane", "-t", second.ID)

	d.run("mv ~/web ~/website", 0, "")
	d.run("swarph status web", 0, "swarph adopt")
	d.follow(d.run("swarph adopt --yes", 0, "moved from ~/web"), "fails until: ")
	web = d.mustHaveReplaced("web", web)
	d.prompt(d.paneOf("web"), "where")
	requests := d.api.Requests()
	if web.Get("dir").Str != d.Path("home/website") || !strings.Contains(requests[len(requests)-1], "hello") {
		t.Errorf("it is not itself in its new directory: %s", web)
	}
}

func TestAPassAdoptsASessionOfTheSecondDay(t *testing.T) {
	d := newDay(t, "home/api")
	d.run("swarph hooks install activity-marker session-events", 0, "")
	d.Write("home/.config/swarph/config.yaml", "watchdog:\n  adopt: true\n")
	d.watch()
	d.open("home/api", "")
	d.awaitRecord("api", "watch.state", "idle")
	api := d.await("api", "idle")

	testenv.Must(t, processOf(api).Signal(syscall.SIGTERM))
	testenv.Eventually(t, "it has a new client", func() bool {
		return d.record("api", "client.process.pid") != api.Get("pid").Raw
	})
	d.mustHaveReplaced("api", api)
	roles := gjson.Get(d.run("swarph status --json", 0, ""), "cells.#.role").Raw
	if roles != `["api"]` {
		t.Errorf("status lists %s", roles)
	}
}
