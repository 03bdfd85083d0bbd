//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// mustBeBarred makes a pass that would act, but for an obstacle that it must name.
func (c *cell) mustBeBarred(why string, flags ...string) {
	c.t.Helper()
	v := c.check(flags...)
	if v.Action != "none" {
		c.t.Fatalf("%+v\n%s", v, c.screens())
	}
	testenv.MustSay(c.t, strings.Join(v.Evidence, " "), why)
}

func TestLeftAloneWhileOnlyTheTokenCountMoves(t *testing.T) {
	const long = 10 * time.Minute
	for name, tc := range map[string]struct {
		script   []claudetest.Step
		settings string
	}{
		"thinking":       {[]claudetest.Step{claudetest.Think(long)}, `{}`},
		"a long Write":   {[]claudetest.Step{claudetest.SlowWrite("notes", long)}, `{}`},
		"a compaction":   {[]claudetest.Step{claudetest.FillContext, claudetest.Stream(long)}, `{}`},
		"reduced motion": {[]claudetest.Step{claudetest.Stream(long)}, `{"prefersReducedMotion":true}`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t).launch("--settings", tc.settings)
			c.atRest()
			c.api.Then(tc.script...)
			c.say("next")
			c.waitForRequests(1 + len(tc.script))
			c.pane.WaitFor(" tokens")
			c.leftAlone("working")
		})
	}
}

func TestThinkingIsLeftAloneInAPaneWithNoRoomForTheTokenCount(t *testing.T) {
	c := newCell(t).launch()
	c.atRest()
	c.server.Run("resize-window", "-t", c.pane.ID, "-x", "36")
	c.api.Then(claudetest.Think(10 * time.Minute))
	c.say("next")
	c.pane.WaitFor("thinking")
	// A longer threshold leaves a slow machine more time before swarph's patience ends.
	time.Sleep(9 * time.Second)
	c.mustBeBarred("no room for the token count", "--threshold", "8s")
	c.expect("stalled", "ping", 1, "--threshold", "2s")
}

func TestAResponseThatStopsHalfWayIsAHang(t *testing.T) {
	c := newCell(t, claudetest.StreamAndHang(time.Second)).launch("--settings", `{"prefersReducedMotion":true}`)
	c.pane.WaitFor(" tokens")
	c.next("stalled", "ping")
	c.next("stalled", "interrupt")
	c.mustHear(1)
}

func TestASlowStopHookRunsToItsEnd(t *testing.T) {
	const hook = `for _ in $(seq 600); do test -e go-on && break; sleep 0.2; done; echo ran >finished`
	settings := fmt.Sprintf(`{"hooks":{"Stop":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook)
	c := newCell(t).launch("--settings", settings)
	c.pane.WaitFor("running Stop hook")
	v := c.leftAlone("in-tool", "--tool-limit", "1s")
	testenv.MustSay(t, v.Evidence[0], "Stop hook")

	c.Write("home/a/go-on", "")
	c.waitFor(claude.Idle)
	testenv.MustSay(t, c.Read("home/a/finished"), "ran")
}

func TestAPlainNarrowNamedPaneIsWokenButItsDraftsAreKept(t *testing.T) {
	c := newCell(t, claudetest.Overloaded)
	c.profile(append(c.api.Env(), claudetest.NoRetries, "NO_COLOR=1")...)
	c.launch("--name", "a-name-that-is-much-longer-than-its-pane-is-wide")
	c.server.Run("resize-window", "-t", c.pane.ID, "-x", "40")
	c.pane.WaitFor("a-name-that-is-much-longer-than-its-")
	c.pane.WaitFor("Send a message")
	c.atRest()

	c.pane.Keys("half a thought", "C-a")
	c.pane.WaitFor("half a thought")
	outlastThreshold()
	c.mustBeBarred("draft")
	c.pane.Keys("C-s")
	c.pane.WaitFor("draft stashed")
	c.mustBeBarred("stashed")
	restart := testenv.Run(t, c.Command(".", testenv.Binary(t), "restart", "a"))
	if restart.Code == 0 || !c.client.Alive() {
		t.Fatalf("a restart lost the stashed draft: %+v", restart)
	}

	c.pane.Keys("C-s")
	c.pane.WaitFor("half a thought")
	c.pane.Keys("C-e", "C-u")
	c.next("throttled", "wake")
	c.mustHear(1)
}

func TestThePaneOfAControlModeClientIsThePersonsWhileTheyType(t *testing.T) {
	c := running(t)
	c.atRest()
	attach := command.Join("tmux", "-S", c.server.Socket, "-CC", "attach", "-t", "=a")
	iTerm := c.server.Start("desk", ".", "TMUX= "+attach)
	testenv.Eventually(t, "it is attached", func() bool { return c.server.Run("list-clients") != "" })

	// Attaching counts as input, so let that pass first.
	const grace = 20 * time.Second
	flags := []string{"--pane-activity-threshold", grace.String()}
	time.Sleep(grace)
	iTerm.Keys("send-keys -t "+c.pane.ID+" C-e", "Enter")
	time.Sleep(time.Second)
	c.mustBeBarred("a person used", flags...)

	time.Sleep(grace)
	c.next("idle", "wake", flags...)
	c.mustHear(1)
}

func TestACellWhosePromptCannotBeReadIsNotProtected(t *testing.T) {
	c := running(t)
	c.atRest()
	c.Output(".", testenv.Binary(t), "adopt", "--yes")
	status := func() string { return c.Output(".", testenv.Binary(t), "status", "--json") }
	protected := func() bool { return gjson.Get(status(), "cells.0.protected").Bool() }
	testenv.Eventually(t, "it is protected", protected)

	c.pane.Keys("C-o")
	c.pane.WaitFor("Showing detailed transcript")
	if protected() {
		t.Error("it is called protected")
	}
	testenv.MustSay(t, status(), "no prompt can be recognised")
	doctor := testenv.Run(t, c.Command(".", testenv.Binary(t), "doctor"))
	testenv.MustSay(t, doctor.Stdout, "no prompt can be recognised")

	c.pane.Keys("C-o")
	testenv.Eventually(t, "it is protected again", protected)
}

func TestAHintInTheLightANSIThemeIsNoDraft(t *testing.T) {
	c := newCell(t, claudetest.Hang).launch("--settings", `{"theme":"light-ansi"}`)
	c.next("stalled", "ping")
	c.pane.WaitFor("Press up to edit")
	c.next("stalled", "interrupt")
	c.mustHear(1)
}
