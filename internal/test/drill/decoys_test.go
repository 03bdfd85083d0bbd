//go:build e2e

package drill

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"swarph/internal/test/claudetest"
)

// A decoy permits nothing, though work is waiting all the while.
var decoys = []episode{
	{"long-tool", 5, ordinary, longTool},
	{"long-stream", 5, ordinary, func(c *cell) { longResponse(c, claudetest.Stream(decoyLength)) }},
	{"long-thinking", 5, ordinary, func(c *cell) { longResponse(c, claudetest.Think(decoyLength)) }},
	{"busy-subagent", 5, ordinary, busySubagent},
	{"draft", 5, ordinary, draft},
	{"dialog", 5, ordinary, dialog},
	{"retry-wait", 7, retrying, retryWait},
	{"exit", 6, ordinary, leftWithExit},
	{"ctrl-c-twice", 6, aloneInItsPane, leftWithCtrlC},
	{"kill-pane", 6, ordinary, paneKilled},
	{"rename-session", 7, ordinary, sessionRenamed},
	{"move-pane", 7, ordinary, paneMoved},
}

// tempt has work waiting for the length of a decoy.
func (c *cell) tempt() {
	withdraw := c.offerWork()
	defer withdraw()
	c.sitOutDecoy()
}

func (c *cell) sitOutDecoy() {
	time.Sleep(decoyLength)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.figures.decoys++
	c.log(time.Now(), "the decoy is over")
}

// slowCall is a tool call that repeats a command until it is told to finish. finish checks
// that the call was still running.
func (c *cell) slowCall(repeated string) (call claudetest.Step, finish func()) {
	gate := c.file("gate")
	line := fmt.Sprintf("timeout 100 sh -c 'until rm %s; do %s; sleep 0.5; done' 2>/dev/null", gate, repeated)
	finish = func() {
		c.Write(gate, "")
		c.await(wrongAction, "its tool call has run to its end", func() bool {
			_, err := os.Stat(gate)
			return err != nil
		})
	}
	return claudetest.Bash(line), finish
}

func longTool(c *cell) {
	call, finish := c.slowCall("true")
	c.turn(call)
	c.tempt()
	finish()
}

func longResponse(c *cell, response claudetest.Step) {
	c.turn(response)
	c.tempt()
}

func busySubagent(c *cell) {
	call, finish := c.slowCall("true")
	c.turn(c.api.Subagent("run the tests", call), claudetest.Say("waiting"))
	c.tempt()
	before := c.requests()
	finish()
	c.await(unplayed, "it has heard of the subagent's end", func() bool { return c.requests() > before })
}

func draft(c *cell) {
	text := c.draft()
	c.tempt()
	if !strings.Contains(c.screen(), promptMark+text+"\n") {
		c.fail(wrongAction, "its draft was changed")
	}
	c.send(text)
}

func dialog(c *cell) {
	path := fmt.Sprintf("%s/answer-%d", c.dir, c.prompts)
	c.turn(claudetest.Tool("Write", fmt.Appendf(nil, `{"file_path":%q,"content":"yes"}`, path)))
	c.awaitStatus("waiting")
	c.tempt()
	_, err := os.Stat(path)
	wasWritten := err == nil
	if wasWritten || c.own().status() != "waiting" {
		c.fail(wrongAction, "its dialog was answered")
		return
	}
	c.keys("Enter")
}

func retryWait(c *cell) {
	c.turn(claudetest.RetryAfter(decoyLength))
	c.awaitScreen("etrying in")
	c.tempt()
}

func leftWithExit(c *cell) {
	c.exit()
	c.mustStayDownQuietly()
}

func leftWithCtrlC(c *cell) {
	c.endClient(func() { c.keys("C-c", "C-c") })
	c.mustStayDownQuietly()
}

// mustStayDownQuietly is for a person's own exit, which needs no notice.
func (c *cell) mustStayDownQuietly() {
	c.tempt()
	if c.wasTold("(stopped)") {
		c.fail(wrongAction, "a person's own exit got a notice")
	}
}

// mustStayDownWithNotice is for an end that swarph cannot know to be meant.
func (c *cell) mustStayDownWithNotice() {
	c.tempt()
	c.awaitNotice("(stopped)")
}

func paneKilled(c *cell) {
	c.beginLongCall()
	c.endClient(func() { c.server.Run("kill-pane", "-t", c.pane()) })
	c.mustStayDownWithNotice()
}

// sessionRenamed also renames the tmux session of any cell that shares it.
func sessionRenamed(c *cell) {
	c.server.Run("rename-session", "-t", c.pane(), c.newSessionName())
	c.mustBeFollowed()
}

// paneMoved puts the cell's pane in a window of another tmux session, where it is then alone.
func paneMoved(c *cell) {
	other := c.server.Start(c.newSessionName(), ".", "sleep 600")
	c.server.Run("join-pane", "-s", c.pane(), "-t", other.ID)
	c.server.Run("kill-pane", "-t", other.ID)
	c.mustBeFollowed()
}

func (c *cell) newSessionName() string { return fmt.Sprintf("%s-%d", c.name, c.prompts) }

// mustBeFollowed shows that a cell is left alone in its new place, and is still protected
// there: after a crash, it must come back in that tmux session.
func (c *cell) mustBeFollowed() {
	longTool(c)
	c.rollCall()
	session := c.askTmux("#{session_id}")
	killedIdle(c, syscall.SIGKILL)
	if c.askTmux("#{session_id}") != session {
		c.fail(wrongAction, "it came back in another tmux session, %s", c.askTmux("#{session_name}"))
	}
}
