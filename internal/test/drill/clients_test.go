//go:build e2e

package drill

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/proc"
)

// guestVariable marks a person's second session in a cell's directory.
const guestVariable = "DRILL_GUEST"

// client is a client process, with its session file as last seen.
type client struct {
	proc.ID
	file gjson.Result
	env  environment
	// endExpected is set when the drill itself is about to end it.
	endExpected bool
}

func (c client) exists() bool         { return c.PID != 0 }
func (c client) conversation() string { return c.file.Get("sessionId").Str }
func (c client) status() string       { return c.file.Get("status").Str }
func (c client) pane() string         { return c.env["TMUX_PANE"] }
func (c client) isGuest() bool        { return c.env[guestVariable] != "" }
func (c client) isOwn() bool          { return !c.isGuest() }
func (c client) isBackground() bool   { return c.file.Get("kind").Str == "bg" }

// watchClients notes each client that comes or goes, until the night ends.
func (n *night) watchClients(ctx context.Context) {
	for ctx.Err() == nil {
		paths, _ := filepath.Glob(n.Path(configDir + "/sessions/*.json"))
		var live []client
		for _, path := range paths {
			one, ok := readClient(path)
			if ok {
				live = append(live, one)
			}
		}
		n.mu.Lock()
		for _, c := range n.cells {
			c.see(live)
		}
		n.mu.Unlock()
		time.Sleep(pollInterval)
	}
}

// readClient reads a live client's session file and environment. It does so with code of
// its own, so that a mistake in swarph's reading of them is not the judge's too.
func readClient(path string) (one client, ok bool) {
	text, _ := os.ReadFile(path)
	one.file = gjson.ParseBytes(text)
	isWhole := gjson.ValidBytes(text) && one.status() != ""
	if !isWhole || one.file.Get("spare").Bool() {
		return client{}, false
	}
	one.ID = proc.ID{PID: int(one.file.Get("pid").Int()), Start: one.file.Get("procStart").Int()}
	variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", one.PID))
	one.env = parseEnvironment(string(variables))
	return one, len(one.env) > 0 && one.Alive()
}

// see compares the live clients with those that the cell had. The night's lock is held.
func (c *cell) see(live []client) {
	c.clients = slices.DeleteFunc(c.clients, func(old client) bool {
		gone := !old.Alive()
		if gone && !old.endExpected {
			c.events = append(c.events, event{stopped, time.Now(), fmt.Sprint("pid ", old.PID)})
		}
		return gone
	})
	for _, now := range live {
		if now.file.Get("cwd").Str != c.dir {
			continue
		}
		i := slices.IndexFunc(c.clients, func(old client) bool { return old.ID == now.ID })
		if i >= 0 {
			c.clients[i].file = now.file
		} else if now.Alive() {
			c.meet(now)
		}
	}
}

// meet takes in a client that is seen for the first time. The night's lock is held.
func (c *cell) meet(newcomer client) {
	switch {
	case newcomer.isBackground():
		// The client in the pane has started it, to park its conversation.
	case !c.launching:
		c.judgeRespawn(newcomer)
	case newcomer.isOwn():
		c.launchedWith = newcomer.env
	}
	c.clients = append(c.clients, newcomer)
}

// judgeRespawn judges a client that the drill did not start. The night's lock is held.
func (c *cell) judgeRespawn(newcomer client) {
	now := time.Now()
	c.events = append(c.events, event{started, now, fmt.Sprint("pid ", newcomer.PID)})
	i := slices.IndexFunc(c.clients, client.isOwn)
	if i >= 0 {
		c.count(secondWriter, now, "pid %d was started beside pid %d", newcomer.PID, c.clients[i].PID)
	}
	c.figures.environments++
	changes := differences(c.launchedWith, newcomer.env)
	if len(changes) > 0 {
		c.count(changedEnvironment, now, "%s", strings.Join(changes, "; "))
	}
}

// find returns the cell's newest live client that fits, or the zero client.
func (c *cell) find(fits func(client) bool) (found client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, candidate := range c.clients {
		if fits(candidate) && candidate.Alive() {
			found = candidate
		}
	}
	return found
}

// own is the client that has the cell's conversation.
func (c *cell) own() client { return c.find(client.isOwn) }

// inPane is the client to type to. It is not the own client while the conversation is parked.
func (c *cell) inPane() client {
	return c.find(func(one client) bool { return one.isOwn() && !one.isBackground() })
}

// expectEnd tells the judge that the drill is about to end the cell's clients that fit.
func (c *cell) expectEnd(fits func(client) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, one := range c.clients {
		if fits(one) {
			c.clients[i].endExpected = true
		}
	}
}
