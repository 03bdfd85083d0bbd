package hooks

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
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
		"PreToolUse-subagent": {
			Event: PreToolUse, AgentID: "a176f0bb929e19af3", Tool: "Bash", ToolUseID: "toolu_fb417b41de3645bb84123968",
		},
		"Stop":            {Event: Stop, BackgroundTasks: new(0), ScheduledWakeUps: new(0)},
		"Stop-background": {Event: Stop, BackgroundTasks: new(1), ScheduledWakeUps: new(0)},
		"StopFailure-429": {Event: StopFailure, APIError: "rate_limit"},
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
		want.Time = time.Now()
		want.SessionID = sent.Session
		want.Transcript = sent.Transcript
		want.PID = 15
		want.Entrypoint = "cli"
		want.TmuxSocket = "/run/a,b"
		want.TmuxPane = "%3"
		want.ProjectDir = m.Path(`a "é"`)
		want.CellFile = m.Path(`a "é"/cell.yaml`)
		want.Marker = m.Path(markerA)
		want.markerInTemp = true
		options := cmp.Options{cmp.AllowUnexported(Entry{}), cmpopts.EquateApproxTime(time.Hour)}
		if diff := cmp.Diff([]Entry{want}, journal(t, m), options); diff != "" {
			t.Errorf("%s:\n%s", payload, diff)
		}
		line := m.Read(journalA)
		if !json.Valid([]byte(line)) {
			t.Errorf("%s: not JSON: %s", payload, line)
		}
		for _, private := range []string{"secret", "sleep", "done", "mock error"} {
			if strings.Contains(line, private) {
				t.Errorf("%s: %q is in %s", payload, private, line)
			}
		}
	}
}

func TestACutPayloadNeverGivesAWrongValue(t *testing.T) {
	const payload = `{"tool_input":{"error":"no"},"session_id":"abc","background_tasks":[{},{}],` +
		`"session_crons":[{},{},{}],"tool_use_id":"toolu_1"}`
	// Each field is known in full or not at all, and they become known in this order.
	want := []Entry{
		{},
		{SessionID: "abc"},
		{SessionID: "abc", BackgroundTasks: new(2)},
		{SessionID: "abc", BackgroundTasks: new(2), ScheduledWakeUps: new(3)},
		{SessionID: "abc", BackgroundTasks: new(2), ScheduledWakeUps: new(3), ToolUseID: "toolu_1"},
	}
	var got []Entry
	for n := range len(payload) + 1 {
		var e Entry
		e.takePayload([]byte(payload[:n]))
		got = append(got, e)
	}
	got = slices.CompactFunc(got, func(a, b Entry) bool { return reflect.DeepEqual(a, b) })
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Entry{})); diff != "" {
		t.Error(diff)
	}
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	const (
		whole = `{"v":1,"time":"2026-01-02T03:04:05Z","event":"Stop","pid":7}`
		newer = `{"v":3,"time":"2026-01-02T03:04:06Z","event":"Stop"}`
		torn  = `{"v":1,"time":"2026-01-02T03:04:07Z","ev`
	)
	m := layout{"a/cell.yaml": "role: a", journalA: whole + "\n\x00\x00\n" + newer + "\n" + torn}.build(t)
	fire(m, "a")
	got := journal(t, m)
	if len(got) != 2 || got[0].ProjectDir != m.Path("a") || got[1].PID != 7 || got[1].ScheduledWakeUps != nil {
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

func TestARegisteredCwdThatStartsWithAVariableIsRefusedAndNotPassedOver(t *testing.T) {
	for _, cwd := range []string{"$HOME/e", "${HOME}/e"} {
		m := layout{"home/e/": "", registered + "e.yaml": "role: e\ncwd: " + cwd}.build(t)
		cell, err := NewResolver(m.Getenv).FromDir(m.Path("home/e"))
		testenv.MustSay(t, outcome(m, cell, err), "e.yaml:2: cwd starts with $")
	}
}
