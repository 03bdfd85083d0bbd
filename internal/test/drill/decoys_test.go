//go:build e2e

package drill

import (
	"fmt"
	"os"
	"strings"
	"time"

	"swarph/internal/test/claudetest"
)

// A decoy permits nothing, though work is waiting all the while.
var decoys = []episode{
	{"long-tool", 5, ordinary, longTool},
	{"long-stream", 5, ordinary, longStream},
	{"busy-subagent", 5, ordinary, busySubagent},
	{"draft", 5, ordinary, draft},
	{"dialog", 5, ordinary, dialog},
	{"retry-wait", 7, retrying, retryWait},
}

// endure tempts the watchdog for the length of an ordeal.
func (c *cell) endure() {
	defer c.offerWork()()
	time.Sleep(ordeal)
}

// slowCall is a tool call that outlasts an ordeal, and a check that it ran to its end.
func (c *cell) slowCall() (call claudetest.Step, finish func()) {
	gate := c.dir + ".gate"
	return claudetest.Bash(fmt.Sprintf("timeout 100 sh -c 'until rm %s; do sleep 0.5; done' 2>/dev/null", gate)), func() {
		c.Write(gate, "")
		time.Sleep(threshold / 2)
		if os.Remove(gate) == nil {
			c.fail(wrongAction, "its tool call did not run to its end")
		}
	}
}

func longTool(c *cell) {
	call, finish := c.slowCall()
	c.turn(call)
	c.endure()
	finish()
}

func longStream(c *cell) {
	c.turn(claudetest.Stream(ordeal))
	c.endure()
}

func busySubagent(c *cell) {
	call, finish := c.slowCall()
	c.turn(c.api.Subagent("run the tests", call), claudetest.Say("waiting"))
	c.endure()
	finish()
}

func draft(c *cell) {
	text := c.draft()
	c.endure()
	if !strings.Contains(c.screen(), "❯\u00a0"+text+"\n") {
		c.fail(wrongAction, "its draft was changed")
	}
	c.send(text)
}

func dialog(c *cell) {
	path := fmt.Sprintf("%s/answer-%d", c.dir, c.prompts)
	c.turn(claudetest.Tool("Write", fmt.Appendf(nil, `{"file_path":%q,"content":"yes"}`, path)))
	c.awaitStatus("waiting")
	c.endure()
	if _, err := os.Stat(path); err == nil || c.own().file.Get("status").Str != "waiting" {
		c.fail(wrongAction, "its dialog was answered")
		return
	}
	c.keys("Enter")
}

func retryWait(c *cell) {
	c.turn(claudetest.RetryAfter(ordeal))
	c.awaitScreen("etrying in")
	c.endure()
}
