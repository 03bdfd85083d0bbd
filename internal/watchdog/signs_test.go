package watchdog

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// stepClock has the record say that the clock has been set by this much since the last pass.
func stepClock(w *standin.Cell, by time.Duration) {
	lastPass := recorded(w, "clock.wall").Time().Add(-by)
	w.EditRecord("clock.wall", strconv.Quote(lastPass.Format(time.RFC3339Nano)))
}

func TestAfterTheClockIsSetBackAWorkingSessionIsStillSeenToWork(t *testing.T) {
	w := standin.New(t, claude.Busy)
	later := fmt.Sprint(time.Now().Add(time.Hour).UnixMilli())
	w.Edit(w.SessionFile(), "startedAt", later)
	w.Edit(w.SessionFile(), "statusUpdatedAt", later)
	stepClock(w, -3*time.Hour)
	hook(w, `"hook_event_name":"Stop"`)
	testenv.MustSay(t, w.Expect("working none 0"), "the hook ran on Stop")
}

func TestAClockThatIsSteppedAtEveryPassStillLetsAHangEnd(t *testing.T) {
	w := standin.New(t, claude.Busy)
	stepClock(w, 5*time.Second)
	w.Expect("stalled ping 1")
	stepClock(w, -5*time.Second)
	w.Expect("stalled respawn 2", "--cycle", "1ms")
}

func TestTheWatchdogsOwnLogIsNotProgress(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Output("a", testenv.Need(t, "git"), "init", "-q")
	for range 2 {
		w.Expect("stalled ping 1", "--dry-run", "--log", w.Path("a/dry.log"))
	}
}

// The client does not wait for PreToolUse, so its line can come late.
func TestALateLineInTheJournalDoesNotHideAFailure(t *testing.T) {
	w := standin.New(t, claude.Idle)
	hook(w, `"hook_event_name":"StopFailure","error":"billing_error"`)
	failure := w.Read(journalA)
	at := gjson.Get(failure, "time")
	justAfter := at.Time().Add(time.Millisecond).Format(time.RFC3339Nano)
	late := strings.NewReplacer("StopFailure", "PreToolUse", at.Str, justAfter).Replace(failure)
	w.Write(journalA, failure+late)
	w.Expect("blocked none 0")
}

func TestALateLineInTheJournalDoesNotReopenACall(t *testing.T) {
	const (
		call = `{"type":"assistant","timestamp":"2020-01-01T00:00:01Z",` +
			`"message":{"id":"m","content":[{"type":"tool_use","id":"toolu_1","name":"Bash"}]}}` + "\n"
		result = `{"type":"user","timestamp":"2020-01-01T00:00:02Z",` +
			`"message":{"content":[{"type":"tool_result","tool_use_id":"toolu_1"}]}}` + "\n"
	)
	w := standin.New(t, claude.Busy)
	hook(w, `"hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"toolu_1"`)
	w.Expect("in-tool none 0", "--threshold", "1ms")
	w.Write(w.Transcript(), call+result)
	w.Expect("stalled ping 1", "--threshold", "1ms")
	doing := gjson.Get(w.Swarph(".", "status", "--json").Stdout, "cells.0.doing").Str
	if doing != "waiting for the model" {
		t.Errorf("a hang after a call shows %q", doing)
	}
}

func TestACellWithNoSessionOfItsOwnIsDescribedTruly(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Server.Run("rename-session", "-t", "a", "elsewhere")
	testenv.Must(t, os.Remove(w.Path(standin.Record)))
	hook(w, `"hook_event_name":"Stop"`)
	w.Kill()
	w.Expect("dead none 0")

	touchActivity(w.With("CLAUDE_PID=4194000", "CLAUDE_CODE_ENTRYPOINT=sdk-cli"), "a")
	testenv.MustSay(t, w.Expect("working none 0"), "the hook ran")
}
