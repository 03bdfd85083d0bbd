package hooks

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

const (
	startPayload = `{"session_id":"s","hook_event_name":"SessionStart","source":"resume","model":"m"}`
	endPayload   = `{"session_id":"s","hook_event_name":"SessionEnd","reason":"prompt_input_exit"}`
)

// runWith gives a hook a payload, as if this test were a client that was started in directory a.
func runWith(m *testenv.Machine, hook func(Env, *os.File), payload string) {
	stdin, err := os.Open(m.Write("payload.json", payload+"\n"))
	testenv.Must(m.T, err)
	defer func() { _ = stdin.Close() }()
	hook(m.With("CLAUDE_PROJECT_DIR="+m.Path("a"), fmt.Sprint("CLAUDE_PID=", os.Getpid())).Getenv, stdin)
}

func allEvents(m *testenv.Machine) []Entry {
	var entries []Entry
	testenv.Must(m.T, ReadAllEvents(m.Getenv, "a", file.WholeLog, func(e Entry) bool {
		entries = append(entries, e)
		return true
	}))
	return entries
}

func TestAStartAndAnEndAreJournalledAndAreNoActivity(t *testing.T) {
	m := layout{"a/cell.yaml": "role: a"}.build(t)
	runWith(m, RecordSession, startPayload)
	runWith(m, RecordSession, endPayload)

	events := allEvents(m)
	if len(events) != 2 {
		t.Fatalf("got %+v", events)
	}
	end, start := events[0], events[1]
	if start.Event != SessionStart || start.StartSource != "resume" || start.SessionID != "s" {
		t.Errorf("the start is %+v", start)
	}
	if end.EndReason != EndedAtPrompt || end.Terminal == "" || end.PIDStart == 0 {
		t.Errorf("the end is %+v", end)
	}

	if file.Exists(m.Path(markerA)) {
		t.Error("the marker was created")
	}
	last, err := LastEntry(m.Getenv, "a")
	if activity := journal(t, m); err != nil || len(activity) > 0 || !last.Time.IsZero() {
		t.Errorf("taken for activity: %+v, %+v, %v", activity, last, err)
	}
	if text := m.Read(journalA); strings.Contains(text, `"v":1`) {
		t.Errorf("a reader of format 1 would take these for activity:\n%s", text)
	}
}

func TestAnEndIsJournalledWhenTheCellNoLongerResolves(t *testing.T) {
	for name, change := range map[string]func(*testenv.Machine){
		"moved directory": func(m *testenv.Machine) { testenv.Must(m.T, os.Rename(m.Path("a"), m.Path("b"))) },
		"broken file":     func(m *testenv.Machine) { m.Write("a/cell.yaml", "{") },
	} {
		t.Run(name, func(t *testing.T) {
			m := layout{"a/cell.yaml": "role: a"}.build(t)
			runWith(m, RecordSession, startPayload)
			change(m)
			runWith(m, RecordSession, endPayload)
			if events := allEvents(m); events[0].Event != SessionEnd {
				t.Errorf("got %+v", events)
			}
		})
	}
}

func TestRecordSessionJournalsNoOtherEvent(t *testing.T) {
	m := layout{"a/cell.yaml": "role: a"}.build(t)
	for _, payload := range []string{"", "{", `{"hook_event_name":"Stop"}`} {
		runWith(m, RecordSession, payload)
	}
	if events := allEvents(m); len(events) > 0 {
		t.Errorf("got %+v", events)
	}
}

func TestAnotherEventsReasonIsNotJournalled(t *testing.T) {
	m := layout{"a/cell.yaml": "role: a"}.build(t)
	runWith(m, Touch, `{"hook_event_name":"PermissionDenied","reason":"private","source":"private"}`)
	if text := m.Read(journalA); strings.Contains(text, "private") {
		t.Error(text)
	}
}
