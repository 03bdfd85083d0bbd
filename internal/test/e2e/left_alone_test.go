//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

func TestLeftAloneInALongTurn(t *testing.T) {
	var calls []claudetest.Step
	for range 200 {
		calls = append(calls, claudetest.Bash("sleep 0.3"))
	}
	c := running(t, calls...)
	if c.check().State != "working" {
		t.Error("not seen as working")
	}
	c.leftAlone("working", "--threshold", "5s", "--cycle", "1s")
}

func TestLeftAloneInALongToolCall(t *testing.T) {
	c := running(t, claudetest.Bash("echo $$ >tool; sleep 100"))
	tool := c.tool()
	c.leftAlone("in-tool", "--tool-ceiling", "4s")
	if got := c.Read("home/notices"); got != "long-tool\n" || !tool.Alive() {
		t.Errorf("notices: %q", got)
	}
}

func TestLeftAloneWhileASubagentIsInALongToolCall(t *testing.T) {
	c := newCell(t)
	c.api.Then(c.api.Subagent("Build", claudetest.Bash("echo $$ >tool; sleep 100")))
	c.api.Then(c.api.Subagent("Hang", claudetest.Hang))
	c.launch()
	c.tool()
	c.leftAlone("in-tool")
}

func TestLeftAloneIdleAndThenInANewTurn(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	c.leftAlone("idle", "--pending-cmd", "exit 1")

	// The marker is stale by now, and the model has yet to say a word.
	c.api.Then(claudetest.Hang)
	c.say("next")
	c.waitFor(claude.Busy)
	c.expect("working", "none", 0, "--threshold", "6s")
}

func TestLeftAloneAPersonsSession(t *testing.T) {
	c := running(t)
	_, person := c.start("mine", launchFlags...)
	c.waitFor(claude.Idle)
	c.kill()
	outlastThreshold()
	if v := c.expect("dead", "none", 0); v.Notice != "deferred" || !person.Alive() || len(c.api.Requests()) != 1 {
		t.Errorf("%+v", v)
	}
}

func TestLeftAloneANeighbourWithALongerName(t *testing.T) {
	c := newCell(t)
	c.pane, c.client = c.start("a-2", launchFlags...)
	if v := c.leftAlone("idle"); !strings.Contains(strings.Join(v.Evidence, " "), "only guests") {
		t.Errorf("%+v", v)
	}
}

func TestLeftAloneAtAPermissionDialog(t *testing.T) {
	c := newCell(t, claudetest.Bash("touch ran"))
	c.pane, c.client = c.start("a", "--permission-mode", "default")
	c.say("go")
	c.waitFor(claude.Waiting)
	c.leftAlone("blocked")
	if _, err := os.Stat(c.Path("home/a/ran")); err == nil || c.Read("home/notices") != "blocked\n" {
		t.Errorf("the tool ran, or the notices are %q", c.Read("home/notices"))
	}
}

func TestLeftAloneWithAPersonAtThePane(t *testing.T) {
	for name, tc := range map[string]struct {
		act func(*cell)
		why string
	}{
		"a draft": {func(c *cell) {
			c.pane.Keys("half a thought", "C-a")
			c.pane.WaitFor("half a thought")
		}, "draft"},
		"copy mode": {func(c *cell) { c.server.Run("copy-mode", "-t", c.pane.ID) }, "copy mode"},
		"attached":  {func(c *cell) { c.attach() }, "a person used"},
	} {
		t.Run(name, func(t *testing.T) {
			c := running(t, claudetest.Hang)
			tc.act(c)
			v := c.leftAlone("stalled")
			testenv.MustSay(t, strings.Join(v.Evidence, " "), tc.why)
			c.mustHaveNoticed("unreachable")
		})
	}
}

func TestLeftAloneAfterExit(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	c.say("/exit")
	c.pane.WaitFor("client ended")
	c.leftAlone("stopped")
	if got := c.Read("home/notices"); got != "stopped\n" {
		t.Errorf("notices: %q", got)
	}
}

func TestLeftAloneWhenAPersonEndsItMidTurn(t *testing.T) {
	for name, end := range map[string]func(*cell){
		"exit": func(c *cell) { c.say("/exit") },
		"Ctrl-C": func(c *cell) {
			c.pane.Keys("C-c")
			c.atRest()
			testenv.Eventually(c.t, "the client is gone", func() bool {
				c.pane.Keys("C-c")
				time.Sleep(200 * time.Millisecond)
				return !c.client.Alive()
			})
		},
		// No file tells this one from SIGTERM.
		"Ctrl-D": func(c *cell) {
			desk := c.attach()
			desk.Keys("C-d")
			desk.WaitFor("again to exit")
			desk.Keys("C-d")
		},
		"a closed pane": func(c *cell) { c.server.Run("kill-pane", "-t", c.pane.ID) },
	} {
		t.Run(name, func(t *testing.T) {
			c := running(t, claudetest.Bash("echo $$ >tool; sleep 100"))
			c.server.Start("other", ".", "sleep 600")
			c.tool()
			c.midTurn()
			end(c)
			c.waitForEnd()
			c.expect("stopped", "none", 0)
			c.reboot()
			c.expect("stopped", "none", 0)
			c.mustHaveNoticed("stopped")
		})
	}
}

func TestLeftAloneWhileAResponseStreams(t *testing.T) {
	for _, renderer := range []string{"fullscreen", "default"} {
		t.Run(renderer, func(t *testing.T) {
			c := newCell(t, claudetest.Stream(time.Minute)).launch("--settings", `{"tui":"`+renderer+`"}`)
			c.leftAlone("working")
		})
	}
}

func TestLeftAloneWhileItWaitsToRetry(t *testing.T) {
	c := newCell(t, claudetest.RetryAfter(time.Hour))
	c.profile(append(c.api.Env(), claudetest.KeepRetrying)...)
	c.launch().pane.WaitFor("retrying in")
	c.leftAlone("throttled")
}

func TestLeftAloneInAShellModeCommand(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	c.pane.Keys("!")
	c.pane.WaitFor("shell mode")
	c.pane.Keys("echo $$ >tool; sleep 100")
	c.pane.WaitFor("sleep 100")
	c.pane.Keys("Enter")
	c.tool()
	c.leftAlone("in-tool")
}

func TestLeftAloneWhileAHeadlessGuestHasTheConversation(t *testing.T) {
	c := running(t)
	testenv.Eventually(t, "the turn is on record", func() bool { return lastEntry(c.Machine).Event != "" })
	id := c.session().ID
	testenv.Eventually(t, "it can be resumed", func() bool {
		written, _ := claude.Resumable(c.Path("home/.claude"), id)
		return written
	})
	c.kill()
	api := claudetest.NewAPI(t, claudetest.Bash("echo $$ >tool; sleep 100"))
	guest := api.Headless(c.Machine, "home/a", "--resume", id)
	testenv.Must(t, guest.Start())
	defer func() { _, _ = guest.Process.Kill(), guest.Wait() }()
	c.tool()
	if v := c.expect("dead", "none", 0); v.Notice != "deferred" {
		t.Errorf("%+v", v)
	}
}
