package rule

import (
	"strings"
	"testing"
	"time"
)

// counted is a token count at the last look, twenty minutes ago, and the count now.
func counted(before, now int) change {
	return with(func(e *Evidence) { e.Record.Screen, e.Pane.Tokens = Screen{Tokens: before, Since: ago(20)}, now })
}

func TestARisingTokenCountIsLife(t *testing.T) {
	stillFor := func(d time.Duration) change {
		return with(func(e *Evidence) { e.Record.Screen.Since = noon.Add(-d) })
	}
	expect(t, "it has risen", judged(Working), counted(1500, 1600))
	expect(t, "it has appeared", judged(Working), counted(0, 12))
	expect(t, "it stands still", judged(Stalled).gets(Ping), counted(1500, 1500))
	expect(t, "it has gone", judged(Stalled).gets(Ping), counted(1500, 0))
	expect(t, "nothing to compare with", needs(NeedMotion), with(func(e *Evidence) { e.Pane.Tokens = 12 }))
	expect(t, "exact, and still for 5s", judged(Stalled).gets(Ping), counted(900, 900), stillFor(5*time.Second))
	expect(t, "rounded, and still for 5s", needs(NeedMotion), counted(1500, 1500), stillFor(5*time.Second))
	expect(t, "risen since a ping", judged(Working), nudged(Entered, 25), queued, counted(10, 20))

	hidden, _ := decide(counted(1500, 0))
	expect(t, "it is back, as it was", judged(Stalled).gets(Ping), counted(hidden.screen.Tokens, 1500))
}

func TestSilenceInAPaneWithNoRoomForTheCountIsAHangOnlyAfterFourThresholds(t *testing.T) {
	crowded := with(func(e *Evidence) { e.Pane.TokensCrowdedOut = true })
	expect(t, "within the threshold", judged(Working), crowded, active(29))
	expect(t, "past it", judged(Unknown), crowded, turned(StatusBusy, 119))
	expect(t, "past four", judged(Stalled).gets(Ping), crowded, turned(StatusBusy, 121))
}

func TestARunningHookIsNeverCutOff(t *testing.T) {
	hook := with(func(e *Evidence) { e.Pane.Hook = "Stop hook" })
	expect(t, "within the threshold", judged(Working), hook, active(29))
	expect(t, "past it", judged(InTool), hook)
	expect(t, "past the tool limit", judged(InTool), hook, toolLimit)
	expect(t, "with a ping queued", judged(InTool), hook, nudged(Entered, 10), queued)
	expect(t, "past the ceiling", judged(InTool).tells(NoticeLongTool), hook, turned(StatusBusy, 361))
}

func TestTheGuardSeesAStashAndAControlModeClient(t *testing.T) {
	barred := judged(Stalled).tells(NoticeUnreachable)
	key := func(at time.Time) change { return with(func(e *Evidence) { e.Pane.UnattributedKey = at }) }
	line := tried(Attempt{Kind: Tell, Origin: ByFleet, Text: "heartbeat now", Stage: Entered}, 5)

	expect(t, "a stashed draft", barred, with(func(e *Evidence) { e.Pane.Stashed = true }))
	expect(t, "a recent key", barred, key(ago(9)))
	expect(t, "an old key", judged(Stalled).gets(Ping), key(ago(11)))
	expect(t, "our own key", judged(Stalled).gets(Ping), line, key(ago(5).Add(time.Second)))
	expect(t, "a key before ours", barred, line, key(ago(6)))
	expect(t, "a key after ours", barred, line, key(ago(4)))
}

func TestAnUnreadablePromptHasACauseAndAFix(t *testing.T) {
	for name, tc := range map[string]struct {
		pane Pane
		want string
	}{
		"a prompt":     {Pane{Read: true, HasPrompt: true, Typed: "a draft"}, ""},
		"a dialog":     {Pane{Read: true, Dialog: true}, ""},
		"not read":     {Pane{}, ""},
		"not painted":  {Pane{Read: true}, "no prompt"},
		"maybe a hint": {Pane{Read: true, HasPrompt: true, MayBeHint: true}, "no colours"},
	} {
		cause, fix := tc.pane.Unreadable()
		readable := tc.want == ""
		if !strings.Contains(cause, tc.want) || (cause == "") != readable || (fix == "") != readable {
			t.Errorf("%s: %q, %q", name, cause, fix)
		}
	}
}
