//go:build e2e

package drill

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/tidwall/sjson"

	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// The scenes in this file end the tmux server, and every client with it.

// part is what a cell is doing when the server ends.
type part int

const (
	atWork part = iota
	idle
	leftOnPurpose
)

// casualty is a cell as it was just before the server ended.
type casualty struct {
	part   part
	client client
}

// takeParts puts a third of the cells to work, leaves a third idle and exits the rest.
func takeParts(cast []*cell) map[*cell]casualty {
	casualties := map[*cell]casualty{}
	for i, c := range cast {
		casualties[c] = casualty{part(i % 3), c.own()}
	}
	// The turns begin last, so that they have no time to stall.
	each(cast, func(c *cell) {
		if casualties[c].part == leftOnPurpose {
			c.exit()
		}
	})
	each(cast, func(c *cell) {
		if casualties[c].part == atWork {
			c.turn(claudetest.Hang)
		}
		c.expectEnd(client.isOwn)
	})
	return casualties
}

// mustBeAsBefore waits until a cell is back at work or back idle, or sees that it stays down.
func (c *cell) mustBeAsBefore(was casualty, since time.Time) {
	switch was.part {
	case atWork:
		c.allow(since, started, typed)
		c.mustResume(was.client, since)
	case idle:
		c.mustComeBackIdle(was.client, since)
	case leftOnPurpose:
		c.mustStayDownQuietly()
	}
}

func tmuxCrash(n *night, cast []*cell) {
	server := n.serverProcess()
	casualties := takeParts(cast)
	since := time.Now()
	testenv.Must(n.T, server.Signal(syscall.SIGKILL))
	each(cast, func(c *cell) { c.mustBeAsBefore(casualties[c], since) })
}

// serverKilled is how a person stops runaway agents. Half of the cells are in a tool call.
func serverKilled(n *night, cast []*cell) {
	each(cast, func(c *cell) {
		if slices.Index(cast, c)%2 == 0 {
			c.beginLongCall()
		}
		c.expectEnd(client.isOwn)
	})
	n.server.Kill()
	each(cast, (*cell).mustStayDownWithNotice)
}

// reboot ends the watchdog and the server, and empties the temporary directories. That
// alone is a person's kill-server, so it also dates the clients in swarph's records to an
// earlier boot. A cell whose secret is lost must stay down, with a notice that names it.
func reboot(n *night, cast []*cell) {
	casualties := takeParts(cast)
	n.endWatchdog()
	n.server.Kill()
	each(cast, func(c *cell) {
		c.awaitGone(unplayed, casualties[c].client)
		record, err := sjson.Set(n.Read(c.recordPath()), "client.process.boot", "an earlier boot")
		testenv.Must(n.T, err)
		n.Write(c.recordPath(), record)
	})
	testenv.Must(n.T, os.Remove(n.server.Socket))
	testenv.Must(n.T, os.RemoveAll(n.Temp))
	n.Mkdir(n.Temp)

	since := time.Now()
	n.startWatchdog()
	each(cast, func(c *cell) {
		was := casualties[c]
		if c.secret == "" || was.part == leftOnPurpose {
			c.mustBeAsBefore(was, since)
			return
		}
		c.tempt()
		c.awaitNotice(secretVariable)
		if was.part == atWork {
			// Once its owner has resumed it, it must be told to carry on.
			resumed := time.Now()
			before := c.requests()
			c.allow(resumed, typed)
			c.start()
			c.awaitRequestAfter(before)
			c.recovered(resumed)
		}
	})
}
