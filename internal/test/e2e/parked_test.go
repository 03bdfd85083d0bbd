//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// parked is a cell whose conversation has moved to the client's background service,
// and is open in its pane again. Its client is the background one.
func parked(t *testing.T) (c *cell, viewer proc.ID) {
	c = running(t)
	c.atRest()
	viewer = c.client
	stop := c.With(c.api.Env()...).Command(".", claudetest.Program(c.Machine), "daemon", "stop", "--any")
	t.Cleanup(func() { _ = stop.Run() })
	c.pane.Keys("Left")
	c.pane.WaitFor("moved to the background")
	testenv.Eventually(t, "the background session is up", func() bool {
		live := c.liveSessions()
		for pid, s := range live {
			if s.Background && s.JobID == live[viewer.PID].ParkedJobID && s.Status != "" {
				p, _ := proc.Find(pid)
				c.client = p.ID
			}
		}
		return c.client != viewer
	})
	c.pane.Keys("Enter")
	// The client sometimes paints only part of a session that it opens, until the pane is resized.
	// Until then, swarph must not call the cell protected.
	width := 160
	painted := func() bool { return strings.Contains(c.pane.Screen(), "❯\u00a0") }
	testenv.Eventually(t, "it is open again", func() bool {
		time.Sleep(time.Second)
		if painted() {
			return true
		}
		status := c.Swarph(".", "status", "a", "--json").Stdout
		if gjson.Get(status, "cells.0.protected").Bool() && !painted() {
			t.Errorf("its prompt cannot be read, yet: %s", status)
		}
		width--
		c.server.Run("resize-window", "-t", c.pane.ID, "-x", strconv.Itoa(width))
		return false
	})
	return c, viewer
}

func TestLeftAloneParkedInALongToolCall(t *testing.T) {
	c, _ := parked(t)
	c.api.Then(claudetest.Bash("echo $$ >tool; sleep 100"))
	c.say("next")
	c.tool()
	c.leftAlone("in-tool")

	// The list's own prompt would start a new session.
	c.pane.Keys("Escape")
	c.atRest()
	c.pane.Keys("Left")
	c.pane.WaitFor("describe a task")
	outlastThreshold()
	c.expect("idle", "none", 0)
	if strings.Contains(c.pane.Screen(), ours) {
		t.Error("a line was typed into the list")
	}
}

func TestAParkedSessionOutlivesItsPaneAndIsRespawnedOnlyWhenItDies(t *testing.T) {
	c, viewer := parked(t)
	id := c.session().ID
	c.api.Then(claudetest.Bash("echo $$ >tool; sleep 100"))
	c.say("next")
	tool := c.tool()
	c.expect("working", "none", 0, "--threshold", "1h")
	testenv.Must(t, viewer.Signal(syscall.SIGKILL))
	c.pane.WaitFor("client ended")
	outlastThreshold()
	c.expect("in-tool", "none", 0)

	c.kill()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	c.mustCarryOn()
	if tool.Alive() {
		t.Error("the old tool lives on")
	}
}

func TestAParkedSessionThatHangsIsRespawnedAndTheServiceIsSpared(t *testing.T) {
	c, _ := parked(t)
	id := c.session().ID
	var spare proc.Process
	testenv.Eventually(t, "the service has a spare", func() bool {
		for pid, s := range c.liveSessions() {
			if s.Spare {
				spare, _ = proc.Find(pid)
			}
		}
		return spare.PID != 0
	})
	c.api.Then(claudetest.Hang, claudetest.Hang)
	c.say("next")
	c.waitForRequests(2)
	c.next("stalled", "ping")
	c.next("stalled", "interrupt")
	c.mustHear(1)
	c.next("stalled", "respawn")
	c.mustCarryOn()
	writers := 0
	for _, s := range c.liveSessions() {
		if s.ID == id {
			writers++
		}
	}
	if writers != 1 || c.client.Alive() || !spare.Alive() || !strings.Contains(c.lastRequest(), "first prompt") {
		t.Errorf("the spare lives: %v; sessions: %+v", spare.Alive(), c.liveSessions())
	}
}
