//go:build e2e

package e2e

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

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
			if got := actions[0] + actions[1] + c.check().Action; strings.Count(got, "wake") != 1 || strings.Count(c.lastRequest(), nudge) != 1 {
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

func TestAnAPIHangIsPingedOnceAndThenRespawned(t *testing.T) {
	c := running(t, claudetest.Background("echo $$ >tool; sleep 600"), claudetest.Hang)
	tool, id := c.tool(), c.session().ID
	c.waitForRequests(2)
	c.say("a queued thought")
	outlastThreshold()
	c.expect("stalled", "ping", 1)
	c.expect("stalled", "none", 0, "--cycle", "1h")
	outlastThreshold()
	c.expect("stalled", "none", 2, "--no-respawn")
	c.expect("stalled", "respawn", 2, "--dry-run")
	if n := strings.Count(c.pane.Screen(), nudge); n != 1 || !c.client.Alive() {
		t.Fatalf("pinged %d times", n)
	}

	c.expect("stalled", "respawn", 2)
	c.mustHaveResumed(id)
	if sent := c.lastRequest(); tool.Alive() || !strings.Contains(sent, "first prompt") || !strings.Contains(sent, "a queued thought") || strings.Contains(sent, nudge) {
		t.Error("the old tool lives on, or the conversation or what was queued for it was lost")
	}
	c.pane.WaitFor("client ended")
	if got := c.Read("home/notices"); got != "would-respawn\nrespawned\n" {
		t.Errorf("notices: %q", got)
	}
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

func TestAKilledClientIsRespawnedWhileAGuestKeepsTheMarkerFresh(t *testing.T) {
	c := running(t, claudetest.Bash("trap '' TERM; echo $$ >tool; sleep 100"))
	tool, id := c.tool(), c.session().ID
	c.kill()

	guestAPI := claudetest.NewAPI(t)
	for range 200 {
		guestAPI.Then(claudetest.Bash("sleep 0.3"))
	}
	guest := guestAPI.Headless(c.Machine, "home/a")
	testenv.Must(t, guest.Start())
	defer func() { _, _ = guest.Process.Kill(), guest.Wait() }()
	testenv.Eventually(t, "the guest is at work", func() bool { return lastEntry(c.Machine).PID == guest.Process.Pid })
	if !tool.Alive() {
		t.Fatal("the tool was not orphaned")
	}

	orphanLivedOn := make(chan bool, 1)
	c.api.Then(claudetest.After(func() { orphanLivedOn <- tool.Alive() }, claudetest.Say("back")))
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	if _, guestLives := c.liveSessions()[guest.Process.Pid]; <-orphanLivedOn || !guestLives {
		t.Errorf("two writers, or the guest was stopped (guest lives: %v)", guestLives)
	}
}

func TestAfterClearTheNewConversationIsResumed(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	first := c.session().ID
	c.say("/clear")
	testenv.Eventually(t, "the id changes", func() bool {
		id := c.session().ID
		written, _ := claude.Resumable(c.Path("home/.claude"), id)
		return id != first && written
	})
	id := c.session().ID
	c.kill()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	if strings.Contains(c.lastRequest(), "first prompt") {
		t.Error("the cleared conversation came back")
	}
}

func TestACellThatNeverHadAPromptStartsAfresh(t *testing.T) {
	c := newCell(t)
	c.pane, c.client = c.start("a", launchFlags...)
	c.expect("idle", "none", 0, "--threshold", "1h")
	c.kill()
	c.expect("dead", "respawn", 2)
	c.waitForRequests(1)
}

func TestAfterARebootTheCellComesBack(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	id := c.session().ID
	c.server.Run("kill-server")
	testenv.Eventually(t, "the client is gone", func() bool { return !c.client.Alive() })
	testenv.Must(t, os.RemoveAll(c.Path("tmux")))
	testenv.Must(t, os.RemoveAll(c.Temp))
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	c.waitFor(claude.Idle)

	// The client that we started can be left on purpose too.
	c.pane = c.server.Pane("%0")
	c.say("/exit")
	testenv.Eventually(t, "the client is gone", func() bool { return !c.client.Alive() })
	time.Sleep(time.Second)
	c.expect("stopped", "none", 0)
}

func TestACrashLoopOpensTheBreaker(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	id := c.session().ID
	for range 3 {
		c.kill()
		c.expect("dead", "respawn", 2)
		c.mustHaveResumed(id)
	}
	c.kill()
	c.expect("dead", "open-breaker", 6)
	c.expect("dead", "none", 6)
	c.Output(".", testenv.Binary(t), "watchdog", "release", "a")
	c.expect("dead", "respawn", 2)
	if got := c.Read("home/notices"); got != "respawned\nrespawned\nrespawned\nbreaker-open\nrespawned\n" {
		t.Errorf("notices: %q", got)
	}
}
