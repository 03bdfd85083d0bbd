package hooks

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"swarph/internal/test/testenv"
)

func journal(t *testing.T, m *testenv.Machine) (entries []Entry) {
	testenv.Must(t, ReadJournal(m.Getenv, "a", 1<<20, func(e Entry) bool {
		entries = append(entries, e)
		return true
	}))
	return entries
}

func TestTheJournalKeepsWhatTheWatchdogNeedsAndNoMore(t *testing.T) {
	for payload, want := range map[string]Entry{
		"PreToolUse-subagent": {Event: PreToolUse, AgentID: "a176f0bb929e19af3", Tool: "Bash", ToolUseID: "toolu_fb417b41de3645bb84123968"},
		"Stop":                {Event: Stop, BackgroundTasks: new(0), ScheduledWakeUps: new(0)},
		"Stop-background":     {Event: Stop, BackgroundTasks: new(1), ScheduledWakeUps: new(0)},
		"StopFailure-429":     {Event: StopFailure, APIError: "rate_limit"},
	} {
		m := layout{`a "é"/cell.yaml`: "role: a"}.build(t)
		m = m.With("CLAUDE_PROJECT_DIR="+m.Path(`a "é"`), "CLAUDE_PID=15", "CLAUDE_CODE_ENTRYPOINT=cli",
			"TMUX=/run/a,b,77,0", "TMUX_PANE=%3", "ANTHROPIC_API_KEY=secret")
		stdin, err := os.Open(testenv.Source("testdata/payloads/" + payload + ".json"))
		testenv.Must(t, err)
		Touch(m.Getenv, stdin)
		testenv.Must(t, stdin.Close())

		var sent struct {
			Session    string `json:"session_id"`
			Transcript string `json:"transcript_path"`
		}
		testenv.Must(t, json.Unmarshal([]byte(m.Read(stdin.Name())), &sent))
		want.Time, want.SessionID, want.Transcript = time.Now(), sent.Session, sent.Transcript
		want.PID, want.Entrypoint, want.TmuxSocket, want.TmuxPane = 15, "cli", "/run/a,b", "%3"
		want.ProjectDir, want.CellFile = m.Path(`a "é"`), m.Path(`a "é"/cell.yaml`)
		want.Marker, want.markerInTemp = m.Path("tmp/a-claude-active.txt"), true
		if diff := cmp.Diff([]Entry{want}, journal(t, m), cmp.AllowUnexported(Entry{}), cmpopts.EquateApproxTime(time.Hour)); diff != "" {
			t.Errorf("%s:\n%s", payload, diff)
		}
		for _, private := range []string{"secret", "sleep", "done", "mock error"} {
			if line := m.Read("home/.swarph/activity/a.jsonl"); strings.Contains(line, private) || !json.Valid([]byte(line)) {
				t.Errorf("%s: %q is in %s", payload, private, line)
			}
		}
	}
}

func TestACutPayloadNeverGivesAWrongValue(t *testing.T) {
	const payload = `{"tool_input":{"error":"no"},"session_id":"abc","background_tasks":[{},{}],"session_crons":[{},{},{}],"tool_use_id":"toolu_1"}`
	for n := range len(payload) + 1 {
		var e Entry
		e.takePayload([]byte(payload[:n]))
		wrong := e.APIError != "" || e.SessionID != "" && e.SessionID != "abc" ||
			e.ToolUseID != "" && e.ToolUseID != "toolu_1" || e.BackgroundTasks != nil && *e.BackgroundTasks != 2 ||
			e.ScheduledWakeUps != nil && *e.ScheduledWakeUps != 3
		if wrong || n == len(payload) && (e.ToolUseID == "" || e.ScheduledWakeUps == nil) {
			t.Errorf("%s gave %+v", payload[:n], e)
		}
	}
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	m := layout{
		"a/cell.yaml":                   "role: a",
		"home/.swarph/activity/a.jsonl": `{"v":1,"time":"2026-01-02T03:04:05Z","event":"Stop","pid":7}` + "\n\x00\x00\n" + `{"v":1,"time":"2026-01-02T03:04:06Z","ev`,
	}.build(t)
	fire(m, "a")
	if got := journal(t, m); len(got) != 2 || got[0].ProjectDir != m.Path("a") || got[1].PID != 7 || got[1].ScheduledWakeUps != nil {
		t.Errorf("got %+v", got)
	}
}

func TestAPanicIsRecorded(t *testing.T) {
	m := testenv.New(t)
	Touch(func(name string) string {
		if name != "HOME" {
			panic("boom")
		}
		return m.Home
	}, nil)
	if got, err := Failures(m.Getenv, time.Time{}); err != nil || len(got) != 1 || got[0].Cause != "panic: boom" {
		t.Errorf("got %+v, %v", got, err)
	}
}
