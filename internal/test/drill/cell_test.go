//go:build e2e

package drill

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/command"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
	"swarph/internal/tmux"
)

const (
	// lackedVariable is exported by the profile, and no cell has it.
	lackedVariable = "DEPLOY_TARGET"
	// secretVariable is set by hand for some cells, and only their clients have it.
	secretVariable = "SOME_TOKEN"
	// promptMark is how the client begins its prompt.
	promptMark = "❯\u00a0"
)

// cell is a cell, with the drill as the person who works in it.
type cell struct {
	*night
	history
	name, dir, tmuxSession string
	api                    *claudetest.API
	// secret is its value of secretVariable, if it has one.
	secret string

	launch       launch
	conversation string
	// said is every prompt that the conversation must still hold.
	said    []string
	prompts int
}

// launch is a way to start a client.
type launch int

const (
	ordinary launch = iota
	retrying
	askingAtLimits
	withHungServer
	// aloneInItsPane has no shell around it, as after "tmux new claude".
	aloneInItsPane
)

// file is the path of one of the drill's files about the cell, which are outside its directory.
func (c *cell) file(kind string) string { return c.Path("home/" + c.name + "." + kind) }

func (c *cell) recordPath() string { return c.Path(stateDir + "/watchdog/" + c.name + ".json") }

// begin starts an episode, with a client that was started in the way it needs.
func (c *cell) begin(name string, how launch) {
	c.mu.Lock()
	c.episodes = append(c.episodes, episodeStart{name, time.Now()})
	c.mu.Unlock()

	// A respawned client is never alone in its pane, however the first one was started.
	if how != c.launch || how == aloneInItsPane {
		c.awaitWatched()
		c.exit()
		c.launch = how
	}
	if !c.own().exists() {
		c.start()
	}
	c.awaitWatched()
	_ = os.Remove(c.file("notices"))
}

// awaitWatched waits until the watchdog has met the cell's client and is done with any
// respawn, which takes longest on a new tmux server. swarph's record only paces the drill.
func (c *cell) awaitWatched() {
	c.await(unplayed, "the watchdog has its client on record", func() bool {
		record, _ := os.ReadFile(c.recordPath())
		pid := gjson.GetBytes(record, "client.process.pid").Int()
		isRespawning := gjson.GetBytes(record, "respawn.phase").Str != ""
		return int(pid) == c.own().PID && !isRespawning
	})
}

// start runs the cell's client, on its conversation if it has one.
func (c *cell) start() {
	env := []string{"ANTHROPIC_BASE_URL=" + c.api.URL, "DATABASE_URL=postgres://localhost/" + c.name}
	if c.secret != "" {
		env = append(env, secretVariable+"="+c.secret)
	}
	flags := []string{"--allowedTools", "Bash"}
	switch c.launch {
	case ordinary, aloneInItsPane:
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
	c.open(c.tmuxSession, c.shellLine(env, flags), client.isOwn)
	c.awaitPrompt()
}

// shellLine runs a client with the profile's variables, less one, and with its own on top.
func (c *cell) shellLine(env, flags []string) string {
	program := []string{claudetest.Program(c.Machine), "--permission-mode", "default"}
	run := command.Join(slices.Concat([]string{"env", "-u", lackedVariable}, env, program, flags)...)
	if c.launch == aloneInItsPane {
		return ". ~/.profile; exec " + run
	}
	return ". ~/.profile; " + run + "; exec bash --norc"
}

// open runs a shell line in a new window, and waits for the client that it starts.
func (c *cell) open(tmuxSession, line string, fits func(client) bool) {
	c.setLaunching(true)
	defer c.setLaunching(false)
	server := tmux.Server{Program: c.Path("bin/tmux"), Socket: c.server.Socket, Env: c.Env}
	window := tmux.Window{Session: tmuxSession, Name: c.name, Dir: c.dir, Args: []string{"/bin/sh", "-c", line}}
	testenv.Must(c.T, server.Open(c.T.Context(), window))
	c.await(unplayed, "the client is up", func() bool { return c.find(fits).exists() })
}

func (c *cell) setLaunching(launching bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.launching = launching
}

// pane is the id of the cell's pane.
func (c *cell) pane() string {
	c.await(unplayed, "it has a client in a pane", func() bool { return c.inPane().exists() })
	return c.inPane().pane()
}

// askTmux expands a tmux format for the cell's pane.
func (c *cell) askTmux(format string) string {
	return c.server.Run("display-message", "-p", "-t", c.pane(), format)
}

func (c *cell) keys(keys ...string) {
	c.server.Run(append([]string{"send-keys", "-t", c.pane()}, keys...)...)
}

// screen is empty when the cell has no client.
func (c *cell) screen() string {
	pane := c.inPane().pane()
	if pane == "" {
		return ""
	}
	capture := c.Command(".", c.Path("bin/tmux"), "-u", "-S", c.server.Socket, "capture-pane", "-p", "-t", pane)
	out, _ := capture.Output()
	return string(out)
}

func (c *cell) awaitScreen(text string) {
	c.await(unplayed, fmt.Sprintf("the pane shows %q", text), func() bool { return strings.Contains(c.screen(), text) })
}

func (c *cell) awaitPrompt() { c.awaitScreen(promptMark) }

func (c *cell) awaitStatus(statuses ...string) {
	c.await(unplayed, "its status is "+statuses[0], func() bool { return slices.Contains(statuses, c.own().status()) })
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
	c.await(unplayed, "the prompt reaches the cell's API", func() bool {
		return strings.Contains(c.lastRequest(), draft)
	})
	// A client writes its transcript a moment late, and nobody can bring back what it never wrote.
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
	requests := c.api.Requests()
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1]
}

// rollCall ends an episode. The cell must take a turn, and remember all that it was told.
func (c *cell) rollCall() {
	if !c.own().exists() {
		c.start()
	}
	c.awaitIdle()
	c.awaitPrompt()
	c.closePermits()
	c.turn()
	request := c.lastRequest()
	for _, prompt := range c.said {
		if !strings.Contains(request, prompt) {
			c.fail(lostConversation, "%q is no longer in the conversation", prompt)
			c.said = nil
			break
		}
	}
	time.Sleep(5 * pollInterval) // Until then, the status may be the one from before this turn.
	c.awaitIdle()
	c.conversation = c.own().conversation()
}

// endClient ends the cell's client in some way, and waits until it is gone.
func (c *cell) endClient(end func()) {
	old := c.inPane()
	c.expectEnd(client.isOwn)
	end()
	c.awaitGone(unplayed, old)
}

func (c *cell) awaitGone(kind failure, old client) {
	c.await(kind, "the old client is gone", func() bool { return !old.Alive() })
}

func (c *cell) exit() {
	c.endClient(func() {
		c.keys("/exit")
		c.awaitScreen(promptMark + "/exit")
		c.keys("Enter")
	})
}

// kill ends the cell's client with a signal. It returns that client, and the time.
func (c *cell) kill(signal syscall.Signal) (old client, at time.Time) {
	old = c.own()
	c.expectEnd(client.isOwn)
	at = time.Now()
	testenv.Must(c.T, old.Signal(signal))
	return old, at
}

// offerWork makes the pending command say that work is waiting, until it is withdrawn.
func (c *cell) offerWork() (withdraw func()) {
	inbox := c.Write(c.file("inbox"), "")
	return func() { _ = os.Remove(inbox) }
}
