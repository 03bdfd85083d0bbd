//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

func TestAUsageLimitIsWokenOnceAfterItsReset(t *testing.T) {
	noAutoContinue := []string{"--settings", `{"autoContinueAtUsageLimit":false}`}
	for name, tc := range map[string]struct {
		window claudetest.Window
		flags  []string
		shows  string
	}{
		"at the prompt": {claudetest.FiveHour, nil, "Continuing automatically"},
		"at the menu":   {claudetest.Weekly, noAutoContinue, "Upgrade your plan"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t)
			c.subscribe()
			c.launch(tc.flags...).atRest()
			reset := time.Now().Add(3 * threshold).Truncate(time.Second)
			c.api.Then(claudetest.UsageLimit(tc.window, reset))
			c.say("next")
			c.pane.WaitFor(tc.shows)
			c.atRest()
			c.waitUntil("the limit is in the transcript", func(x claude.Exchange) bool { return !x.ResetsAt.IsZero() })
			status := c.Output(".", testenv.Binary(t), "status", "--cell", "a")
			testenv.MustSay(t, status, "throttled", reset.Format("15:04"))

			c.next("throttled", "wake", noWork...)
			if early := time.Until(reset); early > 0 {
				t.Errorf("woken %v before the reset", early)
			}
			c.mustHear(1)
			c.waitUntil("it is answered", func(x claude.Exchange) bool { return x.LastGood.After(reset) })
			c.atRest()
			c.expect("idle", "none", 0, noWork...)
			c.mustHaveNoticed("usage-limit", "well")
		})
	}
}

func TestALoginThatIsRenewedWakesTheCellOnce(t *testing.T) {
	c := newCell(t)
	c.subscribe()
	c.api.Outage(claudetest.Unauthorized)
	c.launch().atRest()
	outlastThreshold()
	c.expect("blocked", "none", 0)

	// The first new login is refused too.
	claudetest.Login(c.Machine, "home/.claude")
	c.expect("blocked", "wake", 1)
	c.waitUntil("it has failed again", func(x claude.Exchange) bool { return x.ErrorsInARow == 2 })
	outlastThreshold()
	c.expect("blocked", "none", 0)

	c.api.Outage(nil)
	claudetest.Login(c.Machine, "home/.claude")
	c.expect("blocked", "wake", 1)
	c.waitUntil("it is answered", func(x claude.Exchange) bool { return !x.LastGood.IsZero() })
	c.mustHear(2)
}

func TestAGoodResponseElsewhereWakesACellThatWasRefused(t *testing.T) {
	c := newCell(t)
	claudetest.Trust(c.Machine, "home/a", "home/b")
	c.subscribe()
	c.api.Outage(claudetest.Unauthorized)
	c.launch().atRest()
	c.api.Outage(nil)
	c.expect("blocked", "none", 0)

	c.server.Start("b", "home/b", clientLine(c.Machine, "b", "hello", "--permission-mode", "default")).WaitFor("● done")
	c.next("blocked", "wake")
	c.mustHear(1)
}

func TestALimitIsSeenWhenTheHookHasGone(t *testing.T) {
	c := running(t)
	c.atRest()
	c.Write("home/.claude/settings.json", "{}")
	outlastThreshold()
	c.api.Then(claudetest.RateLimit)
	c.say("next")
	c.waitUntil("the turn has failed", func(x claude.Exchange) bool { return x.Error != "" })
	c.atRest()
	if lastEntry(c.Machine).APIError != "" {
		t.Fatal("the hook still runs")
	}
	c.next("throttled", "wake", noWork...)
	c.mustHear(1)
	c.atRest()
	outlastThreshold()
	c.expect("idle", "none", 0, noWork...)
	c.mustHaveNoticed("hook-gone", "throttled", "well")
	if got := c.Read("home/.claude/settings.json"); got != "{}" {
		t.Errorf("the settings were written: %s", got)
	}
}

func TestAFailedCompactionIsWokenButAFullContextNeedsAPerson(t *testing.T) {
	c := newCell(t)
	c.profile(append(c.api.Env(), claudetest.NoRetries)...)
	c.launch().atRest()
	c.api.Then(claudetest.FillContext, claudetest.Overloaded)
	c.say("next")
	c.waitUntil("the compaction has failed", func(x claude.Exchange) bool { return x.Error != "" })
	c.next("throttled", "wake", noWork...)
	c.waitUntil("it is answered", func(x claude.Exchange) bool { return x.ErrorsInARow == 0 })
	c.atRest()

	c.api.Outage(claudetest.PromptTooLong)
	c.say("more")
	c.waitUntil("the turn has failed", func(x claude.Exchange) bool { return x.Error != "" })
	c.atRest()
	outlastThreshold()
	c.expect("blocked", "none", 0)
	if got := c.Read("home/messages"); !strings.Contains(got, "its context is full") {
		t.Errorf("the notices are %q", got)
	}
}

func TestTheOutputLimitGetsTwoWakes(t *testing.T) {
	c := newCell(t)
	c.api.Outage(claudetest.OutputLimit)
	c.launch()
	failed := func(times int) {
		c.waitUntil("the turn has failed", func(x claude.Exchange) bool { return x.ErrorsInARow == times })
		c.atRest()
	}
	for times := 1; times <= 2; times++ {
		failed(times)
		c.next("throttled", "wake", noWork...)
	}
	failed(3)
	outlastThreshold()
	c.expect("blocked", "none", 0)
	testenv.MustSay(t, c.Read("home/messages"), "output limit")
}
