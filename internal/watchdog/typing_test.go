package watchdog

import (
	"slices"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

// mustHaveTyped requires that the client has been given these lines, and no others.
func mustHaveTyped(w *standin.Cell, want ...string) {
	w.T.Helper()
	if len(want) > 0 {
		testenv.Eventually(w.T, "the client has read its keys", func() bool { return slices.Equal(w.Typed(), want) })
	}
	got := w.Typed()
	if !slices.Equal(got, want) {
		w.T.Errorf("it was given %q, want %q", got, want)
	}
}

func TestASessionThatMovesOnDuringThePassIsNotTypedInto(t *testing.T) {
	t.Parallel()
	// A tool's result, or the model's words, show in the transcript alone.
	const words = `{"type":"assistant","timestamp":"2020-01-01T00:00:01Z","message":{"content":"Done."}}`
	for name, move := range map[string]string{
		"a new turn":        `sed -i 's/"statusUpdatedAt":[0-9]*/&1/' ~/.claude/sessions/*.json`,
		"a tool call":       swarphLine(t, "hooks", "touch-activity"),
		"the model's words": "echo " + command.Quote(words) + " | tee -a ~/.claude/projects/*/*.jsonl",
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Idle)
			testenv.MustSay(t, w.Expect("idle none 0", "--pending-cmd", move), "moved on")
			mustHaveTyped(w)
		})
	}
}

func TestADialogThatOpensAtTheLastMomentGetsNoEnter(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.TmuxIs(`case "$*" in *paste-buffer*) sed -i s/busy/waiting/ ` + w.SessionFile() + `;; esac; exec "$real" "$@"`)
	testenv.MustSay(t, w.Expect("stalled none 0"), "a dialog is open")
	mustHaveTyped(w, rule.NudgeText+standin.NoEnter)
}

func TestTextThatNeverShowsGetsNoEnter(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Output(".", "/bin/sh", "-c", `stty -echo <"$1"`, "sh", w.TTY())
	testenv.MustSay(t, w.Expect("stalled ping 1"), "never showed")
	w.Expect("stalled none 0")
	mustHaveTyped(w, rule.NudgeText+standin.NoEnter)
}

func TestAParkedSessionIsTypedIntoOnlyWhileItsPaneShowsIt(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Server.Start("service", "a", w.Resume(claude.Busy))
	clients := slices.DeleteFunc(w.WaitForClients(2), isFirstClientOf(w))
	job := sessionFileOf(clients[0])
	w.Edit(job, "kind", `"bg"`)
	w.Edit(job, "jobId", `"job"`)
	w.Edit(w.SessionFile(), "parkedJobId", `"job"`)

	w.Edit(job, "unwatched", "true")
	testenv.MustSay(t, w.Expect("stalled none 0"), "its pane does not have it open")
	mustHaveTyped(w)

	w.Edit(job, "unwatched", "false")
	w.Expect("stalled ping 1")
	mustHaveTyped(w, rule.NudgeText)
}

func TestACellWhosePaneTakesNoKeysIsNotProtected(t *testing.T) {
	t.Parallel()
	for cause, leave := range map[string]func(*standin.Cell){
		"copy mode": func(w *standin.Cell) { w.Server.Run("copy-mode", "-t", "a:") },
		"draft": func(w *standin.Cell) {
			w.Server.Pane("a:").Keys("half a thought")
			w.Server.Pane("a:").WaitFor("half a thought")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := standin.New(t, claude.Idle)
			testenv.MustSay(t, w.Expect("idle none 0"), `"protected": true`)
			leave(w)
			testenv.MustSay(t, w.Expect("idle none 0"), `"protected": false`, cause)
		})
	}
}
