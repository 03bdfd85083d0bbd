//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

func withAHungSubagent(t *testing.T) *cell {
	c := newCell(t)
	c.api.Then(c.api.Subagent("Check the logs", claudetest.Hang))
	c.launch().pane.WaitFor("Waiting for 1 background agent")
	return c
}

func TestAHungSubagentIsNamedAndThenTheCellIsRespawned(t *testing.T) {
	c := withAHungSubagent(t)
	id := c.session().ID
	c.next("stalled", "ping")
	testenv.MustSay(t, c.mustHear(1), "Check the logs")
	c.next("stalled", "respawn")
	c.mustHaveResumed(id)
	testenv.MustSay(t, c.mustCarryOn(), "Check the logs")
}

func TestAParentThatStopsItsHungSubagentIsSpared(t *testing.T) {
	c := withAHungSubagent(t)
	transcript, err := claude.FindTranscript(c.Path("home/.claude"), c.session().ID)
	testenv.Must(t, err)
	var agents []claude.Subagent
	testenv.Eventually(t, "the subagent is on record", func() bool {
		agents, _ = claude.ReadSubagents(transcript, time.Time{})
		return len(agents) == 1
	})
	c.api.Then(claudetest.Tool("TaskStop", fmt.Appendf(nil, `{"task_id":%q}`, agents[0].ID)))
	c.next("stalled", "ping")
	c.waitFor(claude.Idle)
	outlastThreshold()
	c.expect("idle", "none", 0, noWork...)
}

func TestAHungMCPCallIsReportedAndEndedOnlyAtTheToolLimit(t *testing.T) {
	c := newCell(t)
	c.launch(claudetest.HungServer(c.Machine)...).atRest()
	c.api.Then(claudetest.Tool(claudetest.HungTool, json.RawMessage(`{}`)))
	c.say("next")
	c.waitUntil("the call is open", func(x claude.Exchange) bool { return x.Open.Name == claudetest.HungTool })
	c.leftAlone("in-tool")
	c.mustHaveNoticed("long-tool")
	testenv.MustSay(t, c.Read("home/messages"), claudetest.HungTool)

	c.expect("in-tool", "none", 0, "--tool-limit", "1h")
	c.expect("in-tool", "interrupt", 1, "--tool-limit", "5s")
	testenv.MustSay(t, c.mustHear(1), claudetest.HungTool)
	c.atRest()
}
