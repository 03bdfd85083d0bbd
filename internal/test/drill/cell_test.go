//go:build e2e

package drill

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"swarph/internal/command"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
	"swarph/internal/tmux"
)

// cell is a cell, with the drill as the person who works in it.
type cell struct {
	*night
	record
	name, dir, tmuxSession string
	api                    *claudetest.API

	launch       launch
	conversation string
	// said is every prompt that the conversation must still hold.
	said    []string
	prompts int
	out     bool
}

// launch is a way to start a client.
type launch int

const (
	ordinary launch = iota
	retrying
	askingAtLimits
	withHungServer
)

// begin starts an episode, with a client that was started in the way it needs.
func (c *cell) begin(name string, how launch) {
	c.mu.Lock()
	c.chapters = append(c.chapters, chapter{name, time.Now()})
	c.mu.Unlock()
	_ = os.Remove(c.dir + ".notices")
	if how != c.launch {
		c.exit()
		c.launch = how
	}
	if c.own().PID == 0 {
		c.start()
		time.Sleep(threshold / 2) // The watchdog has to meet it.
	}
}

// start runs the cell's client, on its conversation if it has one.
func (c *cell) start() {
	env, flags := []string{"ANTHROPIC_BASE_URL=" + c.api.URL}, []string{"--allowedTools", "Bash"}
	switch c.launch {
	case ordinary:
	case retrying:
		env = append(env, claudetest.KeepRetrying, "CLAUDE_CODE_MAX_RETRIES=300")
	case askingAtLimits:
		flags = append(flags, "--settings", `{"autoContinueAtUsageLimit":false}`)
	case withHungServer:
		flags = claudetest.HungServer(c.Machine)
	}
	if c.conversation != "" {
		flags = append(flags, "--resume", c.conversation)
	}
	c.open(c.tmuxSession, env, flags, c.own)
	c.awaitPrompt()
}

// open runs a client in a new window, where a shell is left when it ends.
func (c *cell) open(tmuxSession string, env, flags []string, find func() client) {
	setLaunching := func(to bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.launching = to
	}
	setLaunching(true)
	defer setLaunching(false)
	line := ". ~/.profile; " + command.Join(slices.Concat([]string{"env"}, env,
		[]string{claudetest.Program(c.Machine), "--permission-mode", "default"}, flags)...) + "; exec bash --norc"
	server := tmux.Server{Program: c.Path("bin/tmux"), Socket: c.server.Socket, Env: c.With("SHELL=/bin/bash").Env}
	testenv.Must(c.T, server.Open(c.T.Context(), tmux.Window{Session: tmuxSession, Name: tmuxSession, Dir: c.dir, Args: []string{"/bin/sh", "-c", line}}))
	c.await(unplayed, "the client is up", func() bool { return find().PID != 0 })
}

func (c *cell) paneOf(one client) testenv.Pane {
	place := one.file.Get("tmux").Str
	return c.server.Pane(place[strings.LastIndex(place, ".")+1:])
}

func (c *cell) inPane() client {
	return c.find(func(one client) bool { return !one.guest() && !one.background() })
}

func (c *cell) keys(keys ...string) {
	c.await(unplayed, "there is a client to type to", func() bool { return c.inPane().PID != 0 })
	c.paneOf(c.inPane()).Keys(keys...)
}

// screen is empty when the cell has no client.
func (c *cell) screen() string {
	pane := c.paneOf(c.inPane()).ID
	if pane == "" {
		return ""
	}
	out, _ := c.Command(".", c.Path("bin/tmux"), "-u", "-S", c.server.Socket, "capture-pane", "-p", "-t", pane).Output()
	return strings.TrimSpace(string(out))
}

func (c *cell) awaitScreen(text string) {
	c.await(unplayed, fmt.Sprintf("the pane shows %q", text), func() bool { return strings.Contains(c.screen()+" ", text) })
}

func (c *cell) awaitPrompt() { c.awaitScreen("❯\u00a0") }

func (c *cell) awaitStatus(statuses ...string) {
	c.await(unplayed, "its status is "+statuses[0], func() bool { return slices.Contains(statuses, c.own().file.Get("status").Str) })
}

func (c *cell) awaitIdle() { c.awaitStatus("idle", "shell") }

// draft types a new prompt, with no Enter.
func (c *cell) draft() string {
	c.prompts++
	text := fmt.Sprintf("Prompt %d for %s.", c.prompts, c.name)
	c.keys(text)
	c.awaitScreen(text)
	return text
}

// send presses Enter on a draft, and waits until the API has been asked. It returns
// a time that is no later than the session's last sign of life.
func (c *cell) send(draft string) time.Time {
	sent := time.Now()
	c.said = append(c.said, draft)
	c.keys("Enter")
	c.await(unplayed, "the prompt reaches the cell's API", func() bool { return strings.Contains(c.lastRequest(), draft) })
	// A client writes its transcript a moment late, and what it never wrote nobody can bring back.
	c.await(unplayed, "the prompt is on disk", func() bool {
		return strings.Contains(strings.Join(c.transcripts(), ""), draft+`"}`)
	})
	return sent
}

// turn starts a turn, and waits until the API has come to the last of its steps.
func (c *cell) turn(steps ...claudetest.Step) time.Time {
	want := c.requests() + len(steps)
	c.api.Then(steps...)
	began := c.send(c.draft())
	c.await(unplayed, "the turn has come to its last step", func() bool { return c.requests() >= want })
	return began
}

func (c *cell) requests() int { return len(c.api.Requests()) }

func (c *cell) lastRequest() string {
	requests := append([]string{""}, c.api.Requests()...)
	return requests[len(requests)-1]
}

// rollCall ends an episode. The cell must take a turn, and remember all that it was told.
func (c *cell) rollCall() {
	if c.own().PID == 0 {
		c.start()
	}
	c.awaitIdle()
	c.awaitPrompt()
	c.closePermits()
	c.turn()
	request := c.lastRequest()
	if i := slices.IndexFunc(c.said, func(prompt string) bool { return !strings.Contains(request, prompt) }); i >= 0 {
		c.fail(lostThread, "%q is no longer in the conversation", c.said[i])
		c.said = nil
	}
	time.Sleep(5 * glance)
	c.awaitIdle()
	c.conversation = c.own().conversation()
}

func (c *cell) exit() {
	old := c.inPane()
	c.doom()
	c.keys("/exit")
	c.awaitScreen("❯\u00a0/exit")
	c.keys("Enter")
	c.await(unplayed, "the client has left", func() bool { return !old.Alive() })
}

func (c *cell) signal(signal syscall.Signal) time.Time {
	at := time.Now()
	testenv.Must(c.T, c.own().Signal(signal))
	return at
}

// offerWork makes the pending command say that work is waiting, until it is taken.
func (c *cell) offerWork() (take func()) {
	inbox := c.Write(c.dir+".inbox", "")
	return func() { _ = os.Remove(inbox) }
}
