//go:build e2e

package e2e

import (
	"strings"
	"sync"
	"syscall"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

const nudge = "Watchdog check"

func TestIdleWithWorkPendingIsWokenOnce(t *testing.T) {
	// The client draws its prompt in two ways, and wraps it in a narrow pane.
	for _, renderer := range []string{"fullscreen", "default"} {
		t.Run(renderer, func(t *testing.T) {
			c := newCell(t)
			c.pane, c.client = c.start("a", "--settings", `{"tui":"`+renderer+`"}`, "--permission-mode", "default")
			c.server.Run("resize-window", "-t", c.pane.ID, "-x", "40")
			outlastThreshold()
			c.expect("idle", "wake", 1, "--dry-run")

			var both sync.WaitGroup
			var actions [2]string
			for i := range actions {
				both.Go(func() { actions[i] = c.check().Action })
			}
			both.Wait()
			c.waitForRequests(1)
			got := actions[0] + actions[1] + c.check().Action
			if strings.Count(got, "wake") != 1 || strings.Count(c.lastRequest(), nudge) != 1 {
				t.Errorf("three passes, two of them at once, did: %s", got)
			}
		})
	}
}

func TestARateLimitIsWokenAfterItsBackOff(t *testing.T) {
	c := running(t, claudetest.RateLimit)
	testenv.Eventually(t, "the turn has failed", func() bool { return lastEntry(c.Machine).APIError != "" })
	c.waitFor(claude.Idle)
	outlastThreshold()
	c.expect("throttled", "none", 0, "--threshold", "1h")
	c.expect("throttled", "wake", 1, "--pending-cmd", "false")
	if got := c.waitForRequests(2); !strings.Contains(got[1], nudge) {
		t.Error("the wake did not reach the API")
	}
}

func TestAnAPIHangIsEndedByAnInterrupt(t *testing.T) {
	c := running(t, claudetest.Background("echo $$ >tool; sleep 600"), claudetest.Hang)
	tool := c.tool()
	c.waitForRequests(2)
	c.next("stalled", "ping")
	c.expect("stalled", "none", 0, "--cycle", "1h")
	outlastThreshold()
	c.expect("stalled", "respawn", 2, "--no-interrupt", "--dry-run")
	c.expect("stalled", "interrupt", 1, "--dry-run")
	c.Output(".", testenv.Binary(t), "watchdog", "hold", "a")
	c.expect("stalled", "none", 0)
	c.Output(".", testenv.Binary(t), "watchdog", "release", "a")
	if len(c.api.Requests()) != 2 {
		t.Fatal("a dry run or a held cell was interrupted")
	}

	c.next("stalled", "interrupt", "--no-respawn")
	c.mustHear(1)
	c.atRest()
	outlastThreshold()
	c.expect("idle", "none", 0, noWork...)
	if !c.client.Alive() || !tool.Alive() {
		t.Error("the client or its background job was ended")
	}
}

func TestAHangThatOutlastsTheInterruptIsRespawned(t *testing.T) {
	c := running(t, claudetest.Background("echo $$ >tool; sleep 600"), claudetest.Hang, claudetest.Hang)
	tool, id := c.tool(), c.session().ID
	c.waitForRequests(2)
	c.outlastHang()
	c.expect("stalled", "ping", 1)
	outlastThreshold()
	c.expect("stalled", "interrupt", 1)
	c.mustHear(1)
	c.say("a queued thought")
	c.next("stalled", "respawn", "--dry-run")
	c.expect("stalled", "none", 2, "--no-respawn")
	if n := strings.Count(c.pane.Screen(), nudge); n != 1 || !c.client.Alive() {
		t.Fatalf("pinged %d times", n)
	}

	c.expect("stalled", "respawn", 2)
	c.mustHaveResumed(id)
	prompt := c.mustCarryOn()
	testenv.MustSay(t, c.lastRequest(), "first prompt")
	testenv.MustSay(t, prompt, "queued 1 message")
	if tool.Alive() || strings.Contains(prompt, nudge) {
		t.Error("the old tool lives on, or our own queued line was passed on")
	}
	c.pane.WaitFor("client ended")
	c.mustHaveNoticed("would-respawn", "respawned")
}

func TestVimModeSwallowsNeitherALineNorAnInterrupt(t *testing.T) {
	c := newCell(t).launch("--settings", `{"editorMode":"vim"}`)
	c.atRest()
	c.pane.WaitFor("-- INSERT --")
	c.pane.Keys("Escape")
	c.next("idle", "wake")
	testenv.MustSay(t, c.mustHear(1), ours+" "+nudge)
	c.atRest()

	c.api.Then(claudetest.Hang)
	c.pane.Keys("i")
	c.pane.WaitFor("-- INSERT --")
	c.say("next")
	c.waitForRequests(3)
	c.next("stalled", "ping")
	c.next("stalled", "interrupt")
	c.mustHear(2)
}

func TestAFrozenClientIsRespawned(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	outlastThreshold()
	id := c.session().ID
	testenv.Must(t, c.client.Signal(syscall.SIGSTOP))
	c.expect("idle", "wake", 1)
	c.expect("stalled", "none", 0, "--cycle", "1h")
	c.expect("stalled", "respawn", 2)
	c.mustHaveResumed(id)
	if screen := c.pane.Screen(); strings.Contains(screen, "not found") {
		t.Errorf("the shell ran our text:\n%s", screen)
	}
}

func TestAClientThatThawsIsNotRespawned(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	outlastThreshold()
	testenv.Must(t, c.client.Signal(syscall.SIGSTOP))
	c.expect("idle", "wake", 1)
	testenv.Must(t, c.client.Signal(syscall.SIGCONT))
	c.pane.WaitFor(nudge)
	c.expect("idle", "wake", 1)
	if got := c.waitForRequests(2); strings.Count(got[1], nudge) != 1 || !c.client.Alive() {
		t.Error("the line that was left in the prompt was not sent once")
	}
}
