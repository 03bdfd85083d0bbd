//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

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
	c.mustCarryOn()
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
	c.mustBeIdle(1)
	c.pane = c.activePane()
	c.say("next")
	if strings.Contains(c.waitForRequests(2)[1], "first prompt") {
		t.Error("the cleared conversation came back")
	}
}

func TestACellThatNeverHadAPromptStartsAfresh(t *testing.T) {
	c := newCell(t)
	c.pane, c.client = c.start("a", launchFlags...)
	c.expect("idle", "none", 0, "--threshold", "1h")
	c.kill()
	c.expect("dead", "respawn", 2)
	c.pane = c.activePane()
	c.pane.WaitFor("❯\u00a0")
	c.say("hello")
	if got := c.waitForRequests(1)[0]; strings.Contains(got, ours) {
		t.Errorf("it was told to carry on: %s", got)
	}
}

func TestAfterARebootTheCellComesBack(t *testing.T) {
	c := running(t)
	c.atRest()
	id := c.session().ID
	c.reboot()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	c.mustBeIdle(1)

	// The client that we started can be left on purpose too.
	c.pane = c.server.Pane("%0")
	c.say("/exit")
	c.waitForEnd()
	time.Sleep(time.Second)
	c.expect("stopped", "none", 0)
}

func TestACrashLoopOpensTheBreaker(t *testing.T) {
	c := running(t)
	c.atRest()
	id := c.session().ID
	for range 3 {
		c.kill()
		c.expect("dead", "respawn", 2)
		c.mustHaveResumed(id)
	}
	c.kill()
	c.expect("dead", "open-breaker", 6)
	c.expect("dead", "none", 6, "--threshold", "1h")
	c.Output(".", testenv.Binary(t), "watchdog", "release", "a")
	c.expect("dead", "respawn", 2)
	c.mustHaveNoticed("respawned", "respawned", "respawned", "breaker-open", "respawned")
}

func TestAfterAnOutageTheBreakerClosesByItself(t *testing.T) {
	c := newCell(t)
	c.api.Outage(claudetest.Hang)
	c.launch().midTurn()
	id := c.session().ID
	for n := range 3 {
		c.kill()
		c.expect("dead", "respawn", 2)
		c.mustHaveResumed(id)
		c.waitForRequests(n + 2)
	}
	c.kill()
	c.expect("dead", "open-breaker", 6)
	c.api.Outage(nil)
	c.api.Then(claudetest.Bash("true"))
	outlastThreshold()
	c.expect("dead", "none", 6)
	time.Sleep(threshold)
	c.expect("dead", "respawn", 6)
	c.mustHaveResumed(id)
	c.waitForRequests(6)
	c.atRest()
	c.expect("idle", "none", 0, noWork...)
	c.mustHaveNoticed("respawned", "respawned", "respawned", "breaker-open", "respawned", "breaker-closed")
}

func TestACellBetweenTurnsIsToldWhatItLost(t *testing.T) {
	server := json.RawMessage(`{"command":"sleep 600","description":"the dev server","run_in_background":true}`)
	wakeUp := json.RawMessage(`{"delaySeconds":1200,"reason":"r","prompt":"p","noop":false}`)
	c := running(t, claudetest.Tool("Bash", server), claudetest.Tool("ScheduleWakeup", wakeUp))
	c.waitForRequests(3)
	c.atRest()
	id := c.session().ID
	c.kill()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	testenv.MustSay(t, c.mustCarryOn(), "the dev server", "wake-up")
}

func TestAModeChosenSinceLaunchIsKept(t *testing.T) {
	c := running(t)
	c.atRest()
	c.pane.Keys("BTab")
	c.pane.WaitFor("accept edits on")
	c.pane.Keys("BTab")
	c.pane.WaitFor("plan mode on")
	c.say("next")
	c.waitUntil("the turn is over", func(x claude.Exchange) bool { return x.Prompt == "next" && !x.MidTurn })
	c.kill()
	c.expect("dead", "respawn", 2)
	if pane := c.activePane(); pane == c.pane {
		t.Error("the new window is not the active one")
	}
	c.activePane().WaitFor("plan mode on")
}

func TestSIGTERMMidTurnIsADeath(t *testing.T) {
	c := newCell(t, claudetest.Bash("echo $$ >tool; sleep 100")).withSessionEvents().launch()
	c.tool()
	id := c.session().ID
	testenv.Must(t, c.client.Signal(syscall.SIGTERM))
	c.pane.WaitFor("client ended")
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	c.mustCarryOn()
}
