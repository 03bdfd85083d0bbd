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
	"swarph/internal/test/testenv"
)

// A fault permits its remedy, and the cell must recover.
var faults = []episode{
	{"work-waiting", 2, ordinary, workWaiting},
	{"hang", 3, ordinary, hang},
	{"wedged", 5, ordinary, wedged},
	{"outage", 20, ordinary, outage},
	{"five-hour-limit", 5, ordinary, func(c *cell) { usageLimit(c, claudetest.FiveHour) }},
	{"weekly-limit", 7, askingAtLimits, func(c *cell) { usageLimit(c, claudetest.Weekly) }},
	{"hung-subagent", 4, ordinary, hungSubagent},
	{"hung-mcp", 9, withHungServer, hungMCP},
	{"sigterm", 2, ordinary, func(c *cell) { killedInATool(c, syscall.SIGTERM) }},
	{"sigkill", 2, ordinary, func(c *cell) { killedInATool(c, syscall.SIGKILL) }},
	{"sigterm-idle", 2, ordinary, func(c *cell) { killedIdle(c, syscall.SIGTERM) }},
	{"sigkill-idle", 2, ordinary, func(c *cell) { killedIdle(c, syscall.SIGKILL) }},
	{"sigterm-alone", 4, aloneInItsPane, func(c *cell) { killedInATool(c, syscall.SIGTERM) }},
	{"sigstop", 5, ordinary, frozen},
}

// mustCarryOn ends any outage, and waits for the API's next request.
func (c *cell) mustCarryOn(since time.Time) {
	before := c.requests()
	c.api.Outage(nil)
	c.awaitRequestAfter(before)
	c.recovered(since)
}

func (c *cell) awaitRequestAfter(before int) {
	c.await(unrecovered, "the conversation goes on", func() bool { return c.requests() > before })
}

// mustResume waits until a new client has taken the old one's place, and carries on.
func (c *cell) mustResume(old client, since time.Time) {
	c.awaitGone(unrecovered, old)
	c.mustCarryOn(since)
	c.awaitSuccessor(old)
}

// mustComeBackIdle permits a new client and no prompt, and waits for that client.
func (c *cell) mustComeBackIdle(old client, since time.Time) {
	c.allow(since, started)
	c.awaitSuccessor(old)
	c.recovered(since)
	time.Sleep(threshold / 2) // A prompt would come in this time.
}

func (c *cell) awaitSuccessor(old client) {
	c.await(unrecovered, "a new client is up", func() bool {
		now := c.own()
		return now.exists() && now.ID != old.ID
	})
}

// longJob is a command that runs until it is stopped, and a way to find its process.
func (c *cell) longJob() (line string, find func() proc.ID) {
	path := c.file("job")
	_ = os.Remove(path)
	find = func() proc.ID {
		var job proc.Process
		c.await(unplayed, "the job runs", func() (found bool) {
			text, _ := os.ReadFile(path)
			pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			job, found = proc.Find(pid)
			return found
		})
		return job.ID
	}
	return "echo $$ >" + path + "; sleep 600", find
}

// beginLongCall starts a turn whose tool call never ends, and returns the tool's process.
func (c *cell) beginLongCall() proc.ID {
	line, find := c.longJob()
	c.turn(claudetest.Bash(line))
	return find()
}

func workWaiting(c *cell) {
	since := c.turn()
	withdraw := c.offerWork()
	defer withdraw()
	c.allow(since.Add(threshold), typed)
	c.mustCarryOn(since)
}

// hang must end by an interrupt, which leaves the cell's background job running.
func hang(c *cell) {
	line, find := c.longJob()
	since := c.turn(claudetest.Background(line), claudetest.Hang)
	job := find()
	c.allowPingAndInterrupt(since)
	c.mustCarryOn(since)
	if !job.Alive() {
		c.fail(wrongAction, "its background job was ended")
	}
	c.awaitIdle()
	before := c.requests()
	endWithChildren(job)
	c.await(unplayed, "it has heard of the job's end", func() bool { return c.requests() > before })
}

// endWithChildren leaves no orphan, which a later respawn would rightly end and tell of.
func endWithChildren(job proc.ID) {
	table, _ := proc.ReadTable()
	_ = job.Signal(syscall.SIGKILL)
	for _, p := range table {
		if p.Parent == job.PID {
			_ = p.Signal(syscall.SIGKILL)
		}
	}
}

func (c *cell) allowPingAndInterrupt(since time.Time) {
	c.allow(since.Add(threshold), typed)
	c.allow(since.Add(2*threshold), interrupted)
}

func (c *cell) allowLadder(since time.Time) {
	c.allowPingAndInterrupt(since)
	c.allow(since.Add(3*threshold), stopped, started, typed)
}

// wedge hangs every request, so that only the top of the ladder helps.
func (c *cell) wedge() time.Time {
	c.api.Outage(claudetest.Hang)
	since := c.turn()
	c.allowLadder(since)
	return since
}

func wedged(c *cell) {
	old := c.own()
	since := c.wedge()
	c.mustResume(old, since)
}

// outage outlasts the respawns that the breaker allows. Each client gets one ladder.
func outage(c *cell) {
	c.wedge()
	for range 3 {
		old := c.own()
		c.awaitGone(unrecovered, old)
		c.allowLadder(time.Now())
		c.awaitSuccessor(old)
	}
	// If the cell was respawned earlier in the night, its breaker opens sooner, and allows one
	// more try before the outage ends. That client hangs too, and so has a ladder of its own.
	last := c.own()
	replaced := false
	for end := time.Now().Add(decoyLength); time.Now().Before(end); time.Sleep(pollInterval) {
		if !replaced && !last.Alive() {
			replaced = true
			c.allowLadder(time.Now())
		}
	}
	c.mustCarryOn(time.Now())
}

func usageLimit(c *cell, window claudetest.Window) {
	reset := time.Now().Add(3 * threshold).Truncate(time.Second)
	c.api.Outage(claudetest.UsageLimit(window, reset))
	c.turn()
	if c.launch == askingAtLimits {
		c.awaitScreen("What do you want to do?")
	}
	withdraw := c.offerWork()
	time.Sleep(time.Until(reset))
	withdraw()
	c.allow(reset, typed)
	c.mustCarryOn(reset)
}

// hungSubagent has a parent that answers its ping, and does nothing about it.
func hungSubagent(c *cell) {
	const task = "count the stars"
	old := c.own()
	since := c.turn(c.api.Subagent(task, claudetest.Hang), claudetest.Say("waiting"))
	lastPrompt := c.said[len(c.said)-1]
	c.allow(since.Add(threshold), typed)
	c.allow(since.Add(2*threshold), stopped, started, typed)
	c.await(unrecovered, "a ping names the subagent", func() bool {
		_, thisTurn, _ := strings.Cut(c.lastRequest(), lastPrompt)
		_, ping, _ := strings.Cut(thisTurn, ownPrefix)
		return strings.Contains(ping, task)
	})
	c.mustResume(old, since)
}

func hungMCP(c *cell) {
	since := c.turn(claudetest.Tool(claudetest.HungTool, []byte("{}")))
	c.allow(since.Add(toolLimit), typed, interrupted)
	c.awaitNotice(claudetest.HungTool)
	if time.Since(since) > toolLimit {
		c.fail(unrecovered, "the notice came only at the tool limit")
	}
	c.mustCarryOn(since)
}

func killedInATool(c *cell, signal syscall.Signal) {
	tool := c.beginLongCall()
	old, since := c.kill(signal)
	c.allow(since, started, typed)
	c.mustResume(old, since)
	if tool.Alive() {
		c.fail(secondWriter, "the old client's tool still runs beside the new client")
	}
}

func killedIdle(c *cell, signal syscall.Signal) {
	old, since := c.kill(signal)
	c.mustComeBackIdle(old, since)
}

func frozen(c *cell) {
	old := c.own()
	since := c.turn(claudetest.Hang)
	time.Sleep(time.Second) // Until it has repainted, its prompt shows a draft.
	testenv.Must(c.T, old.Signal(syscall.SIGSTOP))
	c.allow(since.Add(2*threshold), stopped, started, typed)
	c.mustResume(old, since)
}
