package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

func (c *cell) panes() []string {
	return strings.Fields(c.server.Run("list-panes", "-a", "-F", "#{pane_id}"))
}

func TestAPaneOfSwarphsIsUsedAgainUntilAPersonTakesIt(t *testing.T) {
	c := newCell(t)
	r := c.first("claude")
	persons := c.last.pane
	c.crash()
	for range 3 {
		r = c.respawn(r)
		pane, _ := proc.ReadLaunch(c.last.Parent)
		if !RunsInPane(pane, c.Getenv, "a") || RunsInPane(pane, c.Getenv, "b") || len(r.Launch.Obstacles) > 0 {
			t.Errorf("the pane runs %q, and the launch has %q", pane.Args, r.Launch.Obstacles)
		}
		c.crash()
	}
	if panes := c.panes(); len(panes) != 2 {
		t.Errorf("there are panes %q", panes)
	}
	persons.WaitFor("swarph attach a")
	if screen := persons.Screen(); strings.Count(screen, "now runs in another window") != 1 {
		t.Errorf("the person's pane shows:\n%s", screen)
	}

	taken := c.last.pane
	taken.WaitFor("was ended by SIGKILL. Press Enter for a shell.")
	taken.Keys("Enter", "echo $((6*7))x", "Enter")
	taken.WaitFor("42x")
	c.respawn(r)
	if c.last.pane.ID == taken.ID {
		t.Error("a person's shell was ended")
	}
	if left, _ := filepath.Glob(string(r.Home) + "*"); len(left) > 0 {
		t.Errorf("left: %q", left)
	}
}

func TestNothingIsWrittenOverAPersonsProgram(t *testing.T) {
	c := newCell(t)
	r := c.first("claude; echo reading; exec cat")
	persons := c.last.pane
	c.crash()
	testenv.Eventually(t, "cat runs", func() bool {
		return c.server.Run("display-message", "-p", "-t", persons.ID, "#{pane_current_command}") == "cat"
	})
	c.respawn(r)
	if screen := persons.Screen(); strings.Contains(screen, "[swarph]") {
		t.Errorf("the pane shows:\n%s", screen)
	}
}

func TestKeysThatAFrozenClientNeverReadReachNoShell(t *testing.T) {
	c := newCell(t)
	r := c.respawn(c.first("claude"))
	pane := c.last.pane
	testenv.Must(t, c.last.Signal(syscall.SIGSTOP))
	pane.Keys("one", "Enter", "touch ~/ran", "Enter")
	pane.WaitFor("touch")
	c.crash()
	pane.WaitFor("Press Enter")
	c.respawn(r)
	if _, err := os.Stat(c.Path("home/ran")); err == nil || c.last.pane.ID != pane.ID {
		t.Errorf("the keys were taken for a person's:\n%s", pane.Screen())
	}
}

func TestNeitherCtrlZNorASignalToSwarphDisturbsAClient(t *testing.T) {
	c := newCell(t)
	r := c.first("claude")
	for _, r.Command = range []string{"", "true; claude"} {
		c.respawn(r)
		c.last.pane.Keys("C-z")
		pid := c.server.Run("display-message", "-p", "-t", c.last.pane.ID, "#{pane_pid}")
		c.Output(".", "/bin/sh", "-c", "kill "+pid)
		c.last.pane.Keys("hello", "Enter")
		c.last.pane.WaitFor("heard hello")
	}
}

func TestAPaneWithNoLaunchStartsNothing(t *testing.T) {
	c := newCell(t)
	self, err := os.Executable()
	testenv.Must(t, err)
	line := fmt.Sprintf("exec %s pane %s STALE", self, HomeOf(c.Getenv, "a"))
	c.server.Start("restored", ".", line).WaitFor("no launch is waiting for this pane")
}

func TestNoOptionOfTheUsersUndoesALaunch(t *testing.T) {
	for _, option := range []string{
		"set -g destroy-unattached on",
		"set -s exit-unattached on",
		"set-hook -g after-new-session 'command-prompt -p name'",
		"set-hook -g after-new-window 'command-prompt -p name'",
		"set-hook -g after-new-window 'wait-for never'",
	} {
		t.Run(option, func(t *testing.T) {
			c := newCell(t)
			r := c.first("claude")
			c.reboot()
			c.Write("home/.tmux.conf", option+"\n")
			// The first starts the server, and the second adds a window.
			for want := 1; want <= 2; want++ {
				c.respawn(r)
				c.last.pane.Keys("hello", "Enter")
				c.last.pane.WaitFor("heard hello")
				if panes := c.panes(); len(panes) != want {
					t.Errorf("there are panes %q", panes)
				}
			}
		})
	}
}

func TestALaunchFailsIfNoPaneTakesIt(t *testing.T) {
	c := newCell(t)
	r := c.first("claude")
	for script, want := range map[string]string{
		`case "$*" in *new-*) echo %9; esac`: "swarph did not start in it",
		`echo broken >&2; exit 1`:            "broken",
	} {
		const noServer = `case "$*" in *list-panes*) echo no server running >&2; exit 1; esac; `
		r.Server.Program = c.Script("tmux-stand-in", noServer+script)
		plan, err := Prepare(t.Context(), r)
		testenv.Must(t, err)
		plan.request.Deadline = 100 * time.Millisecond
		testenv.MustSay(t, fmt.Sprint(plan.Open(t.Context())), want)
	}
}

func TestALongHomeAndLongArgumentsAreNoObstacle(t *testing.T) {
	c := newCell(t)
	r := c.first("claude")
	r.Home = Home(c.Mkdir(strings.Repeat("long/", 60)) + "/a.plan")
	r.Prompt = strings.Repeat("word ", 20_000)
	c.respawn(r)
	c.mustRun(r.Prompt)
}
