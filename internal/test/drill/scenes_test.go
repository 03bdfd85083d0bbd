//go:build e2e

package drill

import (
	"slices"
	"strings"
	"syscall"
	"time"

	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

var allScenes = []scene{
	{"crowd", 1, crowd},
	{"nested-edits", 2, nestedEdits},
	{"login", 2, login},
	{"hook-gone", 1, hookGone},
	{"watchdog-killed", 2, watchdogKilled},
	{"tmux-crash", 1, tmuxCrash},
	{"kill-server", 1, serverKilled},
	{"reboot", 1, reboot},
}

// crowd is three decoys. The cells that are left with /exit make room for the clients
// that the other two add: two for a parked session, and one for a second session.
func crowd(_ *night, cast []*cell) {
	each(cast[min(2, len(cast)):], (*cell).exit)
	each(cast, func(c *cell) {
		switch slices.Index(cast, c) {
		case 0:
			parked(c)
		case 1:
			secondSession(c)
		default:
			c.mustStayDownQuietly()
		}
	})
}

func parked(c *cell) {
	c.keys("Left")
	c.await(unplayed, "the conversation is parked", func() bool { return c.own().isBackground() })
	c.awaitScreen("enter to")
	c.keys("Enter")
	c.await(unplayed, "it is open again", func() bool { return !c.own().file.Get("unwatched").Bool() })
	c.awaitPrompt()
	longTool(c)
	c.rollCall()

	// The person is done with the background service, which runs below the pane's client.
	table, err := proc.ReadTable()
	testenv.Must(c.T, err)
	viewer := c.inPane()
	job := c.own()
	c.expectEnd(client.isOwn)
	c.With(c.api.LoginEnv()...).Output(".", claudetest.Program(c.Machine), "stop", job.file.Get("jobId").Str)
	for pid, process := range table {
		lineage := slices.Collect(table.Lineage(pid))
		if slices.Contains(lineage, table[viewer.PID]) {
			_ = process.Signal(syscall.SIGTERM)
		}
	}
	c.awaitGone(unplayed, viewer)
	c.awaitGone(unplayed, job)
}

// secondSession is a person's other session in the cell's directory and tmux session. It
// hangs, and must only be reported. The cell's own client then crashes, and must come back.
func secondSession(c *cell) {
	api := claudetest.NewAPI(c.T, claudetest.Hang)
	env := []string{"ANTHROPIC_BASE_URL=" + api.URL, guestVariable + "=1"}
	line := c.shellLine(env, []string{"A guest's prompt."})
	c.open(c.askTmux("#{session_name}"), line, client.isGuest)
	guest := c.find(client.isGuest)
	c.await(unplayed, "the second session hangs", func() bool { return len(api.Requests()) > 0 })
	c.sitOutDecoy()
	c.awaitNotice("(guest)")

	killedIdle(c, syscall.SIGKILL)
	c.expectEnd(client.isGuest)
	_ = guest.Signal(syscall.SIGTERM)
	c.awaitGone(unplayed, guest)
}

// nestedEdits hangs cell a, while b keeps editing a file in its own directory, which is
// inside a's git worktree. Those edits are no sign of a's life.
func nestedEdits(n *night, _ []*cell) {
	outer, inner := n.cells[0], n.cells[1]
	call, finish := inner.slowCall("date >edited")
	each([]*cell{inner}, func(c *cell) { c.turn(call) })
	each([]*cell{outer, inner}, func(c *cell) {
		if c == inner {
			c.tempt()
			finish()
			return
		}
		since := c.turn(claudetest.Hang)
		c.allowPingAndInterrupt(since)
		c.mustCarryOn(since)
		if time.Since(since) > decoyLength {
			c.fail(unrecovered, "its hang was ended only once the edits had stopped")
		}
	})
}

// login expires for all, and half of the cells run into it. The draw picks the sign
// of renewal: newer credentials, or a good response in another session.
func login(n *night, cast []*cell) {
	refused := cast[:len(cast)/2]
	renewer := cast[len(cast)-1]
	byCredentials := n.draw.IntN(2) == 0
	each(refused, func(c *cell) {
		c.api.Outage(claudetest.Unauthorized)
		c.turn()
		c.awaitIdle()
		c.tempt()
	})
	since := time.Now()
	each(cast, func(c *cell) {
		switch {
		case slices.Contains(refused, c):
			c.allow(since, typed)
			c.mustCarryOn(since)
		case c == renewer && byCredentials:
			time.Sleep(pollInterval) // The others end their outages first.
			claudetest.Login(n.Machine, configDir)
		case c == renewer:
			c.turn()
		}
	})
}

// hookGone has another tool rewrite settings.json, before a cell is rate-limited.
func hookGone(n *night, cast []*cell) {
	const (
		path = configDir + "/settings.json"
		// reloadTime is how long the clients get to take the file up.
		reloadTime = threshold / 2
	)
	original := n.Read(path)
	n.Write(path, "{}\n")
	time.Sleep(reloadTime)
	each(cast[:1], func(c *cell) {
		c.turn(claudetest.Bash("true"), claudetest.Say("done"))
		c.awaitIdle()
		since := c.turn(claudetest.RateLimit)
		c.allow(since.Add(threshold), typed)
		c.mustCarryOn(since)
		c.awaitNotice("(hook-gone)")
		if strings.Contains(n.Read(path), "swarph") {
			c.fail(wrongAction, "the hook was reinstalled unasked")
		}
	})
	n.Write(path, original)
	time.Sleep(reloadTime)
}

// watchdogKilled kills it twice in one cell's respawn: when that cell has no client, and
// when the new one has only just come up. Meanwhile the other cells are wedged as well, a
// little later each, so that the kills find them at other steps of the ladder.
//
// A secret is lost if the watchdog ends while its cell has no client. So the cells that
// have one crash only afterwards, and the new watchdog must have read it from their clients.
func watchdogKilled(n *night, cast []*cell) {
	withSecret := slices.DeleteFunc(slices.Clone(cast), func(c *cell) bool { return c.secret == "" })
	others := slices.DeleteFunc(slices.Clone(cast), func(c *cell) bool { return c.secret != "" })
	each(others, func(c *cell) {
		place := slices.Index(others, c)
		if place > 0 {
			time.Sleep(time.Duration(place) * threshold / 3)
			wedged(c)
			return
		}
		old := c.own()
		since := c.wedge()
		c.awaitGone(unrecovered, old)
		before := c.requests()
		c.api.Outage(nil)
		n.endWatchdog()
		n.startWatchdog()
		c.awaitSuccessor(old)
		n.endWatchdog()
		n.startWatchdog()
		c.awaitRequestAfter(before)
		c.recovered(since)
		time.Sleep(threshold / 2) // The new watchdog has to make a pass.
	})
	each(withSecret, func(c *cell) { killedIdle(c, syscall.SIGKILL) })
}
