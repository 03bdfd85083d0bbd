//go:build e2e

package drill

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// scene is an episode that touches what the cells share, so it has them all to itself.
// The cast comes in the order drawn.
type scene struct {
	name  string
	needs int
	play  func(n *night, cast []*cell, draw *rand.Rand)
}

var allScenes = []scene{
	{"crowd", 1, crowd},
	{"lost-server", 1, lostServer},
	{"login", 2, login},
	{"hook-gone", 1, hookGone},
}

// crowd is three decoys. The cells that are left with /exit make room for the clients
// that the other two add: two for a parked session, and one for a guest.
func crowd(_ *night, cast []*cell, _ *rand.Rand) {
	each(cast[min(2, len(cast)):], (*cell).exit)
	each(cast, func(c *cell) {
		switch slices.Index(cast, c) {
		case 0:
			parked(c)
		case 1:
			guest(c)
		default:
			c.endure()
		}
	})
}

func parked(c *cell) {
	c.keys("Left")
	c.await(unplayed, "the conversation is parked", func() bool { return c.own().background() })
	c.awaitScreen("enter to")
	c.keys("Enter")
	c.await(unplayed, "it is open again", func() bool { return !c.own().file.Get("unwatched").Bool() })
	c.awaitPrompt()
	longTool(c)
	c.rollCall()

	// The person is done with the background service, which runs below the pane's client.
	table, err := proc.ReadTable()
	testenv.Must(c.T, err)
	inPane, job := c.inPane(), c.own()
	c.doom()
	c.With(c.api.LoginEnv()...).Output(".", claudetest.Program(c.Machine), "stop", job.file.Get("jobId").Str)
	for pid, p := range table {
		if slices.Contains(slices.Collect(table.Lineage(pid)), table[inPane.PID]) {
			_ = p.Signal(syscall.SIGTERM)
		}
	}
	c.await(unplayed, "its clients have left", func() bool { return !inPane.Alive() && !job.Alive() })
}

// guest is a person's second session in the cell's directory, which hangs.
func guest(c *cell) {
	api := claudetest.NewAPI(c.T, claudetest.Hang)
	find := func() client { return c.find(client.guest) }
	c.open("guest", []string{"ANTHROPIC_BASE_URL=" + api.URL}, []string{"A guest's prompt."}, find)
	c.await(unplayed, "the guest hangs", func() bool { return len(api.Requests()) > 0 })
	time.Sleep(ordeal)
	visitor := find()
	c.doom(visitor)
	_ = visitor.Signal(syscall.SIGTERM)
	c.await(unplayed, "the guest has left", func() bool { return !visitor.Alive() })
	time.Sleep(threshold / 2)
}

// lostServer finds a third of the cells at work, a third idle and a third left on purpose.
func lostServer(n *night, cast []*cell, _ *rand.Rand) {
	const atWork, idle, left = 0, 1, 2
	part := func(c *cell) int { return slices.Index(cast, c) % 3 }
	each(cast, func(c *cell) {
		if part(c) == left {
			c.exit()
			time.Sleep(threshold / 2) // The watchdog has to see it stopped.
		}
	})
	each(cast, func(c *cell) {
		if part(c) == atWork {
			c.turn(claudetest.Hang)
		}
		c.doom()
	})
	old := map[*cell]client{}
	for _, c := range cast {
		old[c] = c.own()
	}
	pid, _ := strconv.Atoi(n.server.Run("display-message", "-p", "#{pid}"))
	server, _ := proc.Find(pid)
	since := time.Now()
	testenv.Must(n.T, server.Signal(syscall.SIGKILL))
	each(cast, func(c *cell) {
		switch part(c) {
		case atWork:
			c.allow(since, started, typed)
			c.resumes(old[c], since)
		case idle:
			c.allow(since, started)
			c.awaitSuccessor(old[c])
			c.recovered(since)
		case left:
			time.Sleep(3 * threshold)
		}
	})
}

// login expires for all, and half of the cells run into it. The draw picks the sign
// of renewal: newer credentials, or a good response in another session.
func login(n *night, cast []*cell, draw *rand.Rand) {
	refused := cast[:len(cast)/2]
	each(refused, func(c *cell) {
		c.api.Outage(claudetest.Unauthorized)
		c.turn()
		c.awaitIdle()
		c.endure()
	})
	since, byCredentials := time.Now(), draw.IntN(2) == 0
	each(cast, func(c *cell) {
		switch {
		case slices.Contains(refused, c):
			c.allow(since, typed)
			c.carriesOn(since)
		case c != cast[len(cast)-1]:
		case byCredentials:
			time.Sleep(glance)
			claudetest.Login(n.Machine, configDir)
		default:
			c.turn()
		}
	})
}

// hookGone has another tool rewrite settings.json, before a cell is rate-limited.
func hookGone(n *night, cast []*cell, _ *rand.Rand) {
	const path, rewritten = configDir + "/settings.json", "{}\n"
	original := n.Read(path)
	n.Write(path, rewritten)
	time.Sleep(threshold / 2) // The clients have to reload it.
	each(cast[:1], func(c *cell) {
		c.turn(claudetest.Bash("true"), claudetest.Say("done"))
		c.awaitIdle()
		since := c.turn(claudetest.RateLimit)
		c.allow(since.Add(threshold), typed)
		c.carriesOn(since)
		c.awaitNotice("hook")
		if now := n.Read(path); strings.Contains(now, "swarph") {
			c.fail(wrongAction, "the hook was reinstalled unasked")
		}
	})
	n.Write(path, original)
	time.Sleep(threshold / 2)
}
