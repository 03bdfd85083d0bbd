package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

func entryAt(second int, kind, message string) string {
	return fmt.Sprintf(`{"type":%q,"timestamp":"2026-01-01T00:00:%02dZ","message":%s}`, kind, second, message)
}

func promptAt(second int) string { return entryAt(second, "user", `{"content":"go"}`) }

func callAt(second int, message, id string) string {
	const format = `{"id":%q,"content":[{"type":"tool_use","id":%[2]q,"name":%[2]q}]}`
	return entryAt(second, "assistant", fmt.Sprintf(format, message, id))
}

func resultAt(second int, id string) string {
	const format = `{"content":[{"tool_use_id":%q,"type":"tool_result","content":%q}]}`
	return entryAt(second, "user", fmt.Sprintf(format, id, strings.Repeat("x", 1e5)))
}

const queuedEntry = `{"type":"queue-operation","timestamp":"2026-01-01T00:00:50Z"}`

func TestReadExchange(t *testing.T) {
	m := testenv.New(t)
	const torn = `{"type":"assis`
	first := callAt(1, "m", "a")
	for name, tc := range map[string]struct {
		lines    []string
		progress int
		open     string
	}{
		"open call":              {[]string{first, queuedEntry}, 1, "a"},
		"answered":               {[]string{first, resultAt(2, "a"), queuedEntry, torn}, 2, ""},
		"one of two answered":    {[]string{first, callAt(2, "m", "b"), resultAt(3, "b")}, 3, "a"},
		"older message is moot":  {[]string{first, callAt(2, "n", "b"), resultAt(3, "b")}, 3, ""},
		"a prompt starts afresh": {[]string{first, promptAt(9)}, 9, ""},
	} {
		// A hole of a terabyte stands for the rest: only the end may be read.
		path := m.Write("t.jsonl", "")
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		testenv.Must(t, err)
		_, err = f.WriteAt([]byte("\n"+promptAt(0)+"\n"+strings.Join(tc.lines, "\n")), 1<<40)
		testenv.Must(t, err)
		testenv.Must(t, f.Close())

		got, err := ReadExchange(path)
		progress := time.Date(2026, 1, 1, 0, 0, tc.progress, 0, time.UTC)
		if err != nil || !got.Progress.Equal(progress) || got.Open.Name != tc.open {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	if got, err := ReadExchange(m.Write("t.jsonl", "garbage\n"+queuedEntry)); err == nil {
		t.Errorf("garbage was read as %+v", got)
	}
}

func TestOnlyAConversationWithAMessageIsResumable(t *testing.T) {
	m := testenv.New(t)
	for text, want := range map[string]bool{queuedEntry: false, promptAt(9): true} {
		m.Write("projects/-a/id.jsonl", text)
		if got, err := Resumable(m.Root, "id"); err != nil || got != want {
			t.Errorf("Resumable(%s) = %v, %v", text, got, err)
		}
	}
}
