//go:build e2e

package drill

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
)

// episode is something that happens to one cell, while other things happen to the others.
type episode struct {
	name string
	// thresholds is about how long it takes.
	thresholds int
	launch     launch
	play       func(*cell)
}

var faults = []episode{
	{"work-waiting", 2, ordinary, workWaiting},
	{"hang", 3, ordinary, hang},
	{"wedged", 5, ordinary, func(c *cell) { c.resumes(c.own(), c.wedge()) }},
	{"outage", 20, ordinary, outage},
	{"five-hour-limit", 5, ordinary, func(c *cell) { usageLimit(c, claudetest.FiveHour) }},
	{"weekly-limit", 7, askingAtLimits, func(c *cell) { usageLimit(c, claudetest.Weekly) }},
	{"hung-subagent", 4, ordinary, hungSubagent},
	{"hung-mcp", 9, withHungServer, hungMCP},
	{"sigterm", 2, ordinary, func(c *cell) { killedInATool(c, syscall.SIGTERM) }},
	{"sigkill", 2, ordinary, func(c *cell) { killedInATool(c, syscall.SIGKILL) }},
	{"sigkill-idle", 2, ordinary, killedIdle},
	{"sigstop", 5, ordinary, frozen},
	{"watchdog-killed", 5, ordinary, watchdogKilled},
}

// carriesOn waits for the API's next request, which it is ready to answer.
func (c *cell) carriesOn(since time.Time) {
	before := c.requests()
	c.api.Outage(nil)
	c.await(unrecovered, "the conversation goes on", func() bool { return c.requests() > before })
	c.recovered(since)
}

// resumes waits until a new client has taken the old one's place, and carries on.
func (c *cell) resumes(old client, since time.Time) {
	c.await(unrecovered, "the old client is gone", func() bool { return !old.Alive() })
	c.carriesOn(since)
	c.awaitSuccessor(old)
}

func (c *cell) awaitSuccessor(old client) {
	c.await(unrecovered, "a new client is up", func() bool { return c.own().PID != 0 && c.own().ID != old.ID })
}

// longJob is a command that runs until it is stopped, and a way to find its process.
func (c *cell) longJob() (line string, find func() proc.ID) {
	path := c.dir + ".job"
	_ = os.Remove(path)
	return "echo $$ >" + path + "; sleep 600", func() proc.ID {
		var p proc.Process
		c.await(unplayed, "the job runs", func() (found bool) {
			text, _ := os.ReadFile(path)
			pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			p, found = proc.Find(pid)
			return found
		})
		return p.ID
	}
}

func (c *cell) awaitNotice(about string) {
	c.await(unrecovered, "a notice names "+about, func() bool { return strings.Contains(c.notices(), about) })
}

func workWaiting(c *cell) {
	since := c.turn()
	defer c.offerWork()()
	c.allow(since.Add(threshold), typed)
	c.carriesOn(since)
}

// hang must end by an interrupt, which leaves the cell's dev server running.
func hang(c *cell) {
	line, find := c.longJob()
	since, server := c.turn(claudetest.Background(line), claudetest.Hang), find()
	c.allow(since.Add(threshold), typed)
	c.allow(since.Add(2*threshold), interrupted)
	c.carriesOn(since)
	if !server.Alive() {
		c.fail(wrongAction, "its background job was ended")
	}
	c.awaitIdle()
	before := c.requests()
	_ = server.Signal(syscall.SIGKILL)
	c.await(unplayed, "it has heard of the job's end", func() bool { return c.requests() > before })
}

// wedge hangs every request, so that only the top of the ladder helps.
func (c *cell) wedge() time.Time {
	c.api.Outage(claudetest.Hang)
	since := c.turn()
	c.allowLadder(since)
	return since
}

func (c *cell) allowLadder(since time.Time) {
	c.allow(since.Add(threshold), typed)
	c.allow(since.Add(2*threshold), interrupted)
	c.allow(since.Add(3*threshold), stopped, started, typed)
}

// outage outlasts the respawns that the breaker allows. Each client gets one ladder.
func outage(c *cell) {
	c.wedge()
	for range 3 {
		old := c.own()
		c.await(unrecovered, "the old client is gone", func() bool { return !old.Alive() })
		c.allowLadder(time.Now())
		c.awaitSuccessor(old)
	}
	time.Sleep(ordeal)
	c.carriesOn(time.Now())
}

func usageLimit(c *cell, window claudetest.Window) {
	reset := time.Now().Add(3 * threshold).Truncate(time.Second)
	c.api.Outage(claudetest.UsageLimit(window, reset))
	c.turn()
	if c.launch == askingAtLimits {
		c.awaitScreen("What do you want to do?")
	}
	take := c.offerWork()
	time.Sleep(time.Until(reset))
	take()
	c.allow(reset, typed)
	c.carriesOn(reset)
}

// hungSubagent has a parent that answers its ping, and does nothing about it.
func hungSubagent(c *cell) {
	const task = "count the stars"
	old, since := c.own(), c.turn(c.api.Subagent(task, claudetest.Hang), claudetest.Say("waiting"))
	c.allow(since.Add(threshold), typed)
	c.allow(since.Add(2*threshold), stopped, started, typed)
	c.await(unrecovered, "a ping names the subagent", func() bool {
		_, ping, _ := strings.Cut(c.lastRequest(), c.said[len(c.said)-1])
		_, ping, _ = strings.Cut(ping, ownPrefix)
		return strings.Contains(ping, task)
	})
	c.resumes(old, since)
}

func hungMCP(c *cell) {
	since := c.turn(claudetest.Tool(claudetest.HungTool, []byte("{}")))
	c.allow(since.Add(toolLimit), typed, interrupted)
	c.awaitNotice(claudetest.HungTool)
	if time.Since(since) > toolLimit {
		c.fail(unrecovered, "the notice came only at the tool limit")
	}
	c.carriesOn(since)
}

func killedInATool(c *cell, signal syscall.Signal) {
	line, find := c.longJob()
	c.turn(claudetest.Bash(line))
	old, tool := c.own(), find()
	c.doom()
	since := c.signal(signal)
	c.allow(since, started, typed)
	c.resumes(old, since)
	if tool.Alive() {
		c.fail(secondWriter, "the old client's tool still runs beside the new client")
	}
}

// killedIdle must come back with no prompt.
func killedIdle(c *cell) {
	old := c.own()
	c.doom()
	since := c.signal(syscall.SIGKILL)
	c.allow(since, started)
	c.awaitSuccessor(old)
	c.recovered(since)
	time.Sleep(threshold / 2)
}

func frozen(c *cell) {
	old, since := c.own(), c.turn(claudetest.Hang)
	time.Sleep(time.Second) // Until it has repainted, its prompt shows a draft.
	c.signal(syscall.SIGSTOP)
	c.allow(since.Add(2*threshold), stopped, started, typed)
	c.resumes(old, since)
}

// watchdogKilled kills it twice in one respawn: when the cell has no client, and
// when the new one has only just come up.
func watchdogKilled(c *cell) {
	old, since := c.own(), c.wedge()
	c.await(unrecovered, "the old client is gone", func() bool { return !old.Alive() })
	before := c.requests()
	c.api.Outage(nil)
	c.endWatchdog()
	c.startWatchdog()
	c.awaitSuccessor(old)
	c.endWatchdog()
	c.startWatchdog()
	c.await(unrecovered, "the conversation goes on", func() bool { return c.requests() > before })
	c.recovered(since)
}
