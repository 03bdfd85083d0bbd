//go:build e2e

package drill

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// chapter is when an episode began on a cell.
type chapter struct {
	name string
	from time.Time
}

// record is a cell's schedule, and what was seen to happen to it.
type record struct {
	chapters []chapter
	permits  []permit
	retired  time.Time

	clients []client
	events  []event
	// launching is set while the drill waits for a client that it started.
	launching bool
}

// see compares the live clients with those that the cell had. The night's lock is held.
func (c *cell) see(live []client) {
	c.clients = slices.DeleteFunc(c.clients, func(old client) bool {
		gone := !old.Alive()
		if gone && !old.doomed {
			c.events = append(c.events, event{stopped, time.Now(), fmt.Sprint("pid ", old.PID)})
		}
		return gone
	})
	for _, now := range live {
		if now.file.Get("cwd").Str != c.dir {
			continue
		}
		if i := slices.IndexFunc(c.clients, func(old client) bool { return old.ID == now.ID }); i >= 0 {
			c.clients[i].file = now.file
			continue
		}
		if !now.Alive() {
			continue
		}
		// A parked conversation's client is started by the client itself.
		if !c.launching && !now.background() {
			c.events = append(c.events, event{started, time.Now(), fmt.Sprint("pid ", now.PID)})
			if i := slices.IndexFunc(c.clients, func(old client) bool { return !old.guest() }); i >= 0 {
				c.count(secondWriter, time.Now(), "pid %d was started beside pid %d", now.PID, c.clients[i].PID)
			}
		}
		c.clients = append(c.clients, now)
	}
}

// find returns the cell's newest live client of some sort, or the zero client.
func (c *cell) find(sort func(client) bool) (found client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, candidate := range c.clients {
		if sort(candidate) && candidate.Alive() {
			found = candidate
		}
	}
	return found
}

// own is the client that has the cell's conversation.
func (c *cell) own() client { return c.find(func(one client) bool { return !one.guest() }) }

// doom tells the judge that one of the cell's clients, or else all, will end at the drill's hand.
func (c *cell) doom(one ...client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.clients {
		if one == nil || one[0].ID == c.clients[i].ID {
			c.clients[i].doomed = true
		}
	}
}

// allow permits deeds, once each, from a time until the episode's roll call.
func (c *cell) allow(from time.Time, deeds ...deed) {
	for _, d := range deeds {
		c.permits = append(c.permits, permit{deed: d, from: from})
	}
}

func (c *cell) closePermits() {
	for i, p := range c.permits {
		if p.until.IsZero() {
			c.permits[i].until = time.Now()
		}
	}
}

// log prints a line under the episode that ran at a time. The night's lock is held.
func (c *cell) log(at time.Time, format string, args ...any) {
	var name string
	for _, chapter := range c.chapters {
		if !chapter.from.After(at) {
			name = chapter.name
		}
	}
	fmt.Printf("%s  %s  %-16s %s\n", at.Format("15:04:05.0"), c.name, name, fmt.Sprintf(format, args...))
}

// count adds to a figure. The night's lock is held.
func (c *cell) count(kind failure, at time.Time, format string, args ...any) {
	c.failures[kind]++
	c.log(at, "FAILED (%s): %s", kind, fmt.Sprintf(format, args...))
	c.T.Fail()
}

func (c *cell) fail(kind failure, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count(kind, time.Now(), format, args...)
}

// await waits for a condition. Without it the episode fails, and is cut short.
func (c *cell) await(kind failure, what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(glance) {
		if time.Now().After(deadline) {
			c.fail(kind, "gave up waiting until %s", what)
			runtime.Goexit()
		}
	}
}

// recovered ends a fault that could first be remedied or noticed at some time.
func (c *cell) recovered(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recoveries = append(c.recoveries, time.Since(since))
	c.log(time.Now(), "recovered in %s", thresholds(time.Since(since)))
}

// retire gives a cell up. What is done to it afterwards is not judged.
func (c *cell) retire() {
	c.closePermits()
	c.retired = time.Now()
	c.T.Errorf("cell %s is out; its pane shows:\n%s", c.name, c.screen())
}

func (c *cell) transcripts() (texts []string) {
	paths, _ := filepath.Glob(c.Path(configDir + "/projects/*-home-" + c.name + "/*.jsonl"))
	for _, path := range paths {
		texts = append(texts, c.Read(path))
	}
	return texts
}

func (c *cell) judge() {
	c.mu.Lock()
	defer c.mu.Unlock()
	transcripts := c.transcripts()
	if transcripts == nil {
		c.count(unplayed, time.Now(), "it has no transcript to judge")
	}
	for _, e := range unpermitted(append(eventsIn(transcripts...), c.events...), c.permits) {
		if c.retired.IsZero() || e.at.Before(c.retired) {
			c.count(wrongAction, e.at, "%s: %.200q", e.deed, e.text)
		}
	}
}

// notices is what the operator has been told about the cell in this episode.
func (c *cell) notices() string {
	text, _ := os.ReadFile(c.dir + ".notices")
	return string(text)
}
