package claude

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

// upTo cuts a transcript after the first line that holds the last of some texts,
// each of which is looked for after the one before.
func upTo(t *testing.T, transcript string, texts ...string) string {
	t.Helper()
	end := 0
	for _, text := range texts {
		i := strings.Index(transcript[end:], text)
		if i < 0 {
			t.Fatalf("no %q in the transcript", text)
		}
		end += i + strings.Index(transcript[end+i:], "\n") + 1
	}
	return transcript[:end]
}

func summary(x Exchange) string {
	words := []string{fmt.Sprintf("%.8s", x.Prompt)}
	for word, holds := range map[string]bool{
		"mid-turn":                               x.MidTurn,
		"interrupted":                            x.Interrupted,
		"answered":                               x.LastGood.After(x.PromptAt),
		"in:" + x.Open.Name + ":" + x.Open.ID:    x.Open != ToolCall{},
		"error:" + x.Error:                       !x.ErrorAt.IsZero(),
		fmt.Sprint("failed:", x.ErrorsInARow):    x.ErrorsInARow > 0,
		fmt.Sprint("resets:", x.ResetsAt.Unix()): !x.ResetsAt.IsZero(),
	} {
		if holds {
			words = append(words, word)
		}
	}
	slices.Sort(words[1:])
	return strings.Join(words, " ")
}

func TestHowATranscriptEnds(t *testing.T) {
	m, real := testenv.New(t), fixtures(t, "payloads/transcripts")
	for _, tc := range []struct {
		file string
		upTo []string
		want string
	}{
		{"turns", []string{`"stream"`}, "stream mid-turn"},
		{"turns", []string{"line 49"}, "stream answered"},
		{"turns", []string{"second message"}, "hang mid-turn"},
		{"turns", []string{"[Request interrupted"}, "hang interrupted"},
		{"turns", []string{`"name":"mcp__slow__wait"`, "enqueue"},
			"mcp answered in:mcp__slow__wait:toolu_15 mid-turn"},
		{"turns", []string{"for tool use]", "<system-reminder>"}, "[swarph] mid-turn"},
		{"turns", []string{"async_launched"}, "agent answered mid-turn"},
		{"turns", []string{`"launched"`, "[swarph]", "turn_duration"}, "[swarph] answered"},
		{"limits", []string{"usage_limit_reached"}, "two error:rate_limit failed:1 resets:1798477397"},
		{"limits", []string{`"three"`}, "three failed:1 mid-turn"},
		{"limits", []string{"server_error", "server_error"}, "[swarph] error:server_error failed:2"},
		{"background", []string{"authentication_failed"}, "first error:authentication_failed failed:1"},
		{"background", []string{"<bash-input>"}, "bg answered"},
		{"background", []string{"<local-command-stdout>"}, "<bash-st answered"},
		{"errors", []string{"max_output_tokens"}, "m answered error:max_output_tokens failed:1"},
		{"errors", []string{"max_output_tokens", "max_output_tokens"}, "n answered error:max_output_tokens failed:2"},
		{"errors", []string{"Please run /login"}, "c answered error:authentication_failed failed:1"},
		{"errors", []string{"prompt_too_long"}, "c error:prompt_too_long failed:2"},
		{"errors", []string{"Request rejected"}, "c error:compaction_failed failed:3"},
		{"full-context", []string{"fully_compacted"}, " error:prompt_too_long failed:1"},
		{"full-context", []string{"single_exchange"}, " error:prompt_too_long failed:2"},
		{"compaction-at-limit", []string{"hit your limit"}, "c answered error:compaction_failed failed:1"},
		{"ctrl-c", []string{"for tool use]"}, "first answered interrupted"},
		{"sigterm", []string{"sleep 100"}, "first answered in:Bash:toolu_4 mid-turn"},
	} {
		x, err := ReadExchange(m.Write("t.jsonl", upTo(t, real[tc.file+".jsonl"], tc.upTo...)))
		if got := summary(x); err != nil || got != tc.want {
			t.Errorf("%s up to %q: got %q, %v; want %q", tc.file, tc.upTo, got, err, tc.want)
		}
	}
}

func TestACompactionCuresAFullContext(t *testing.T) {
	m, real := testenv.New(t), fixtures(t, "payloads/transcripts")
	const compaction = `{"type":"system","subtype":"compact_boundary","timestamp":"2027-01-01T00:00:00Z"}
{"type":"user","isCompactSummary":true,"timestamp":"2027-01-01T00:00:01Z","message":{"content":"A summary"}}
{"type":"user","timestamp":"2027-01-01T00:00:02Z","message":{"content":"<command-name>/compact</command-name>"}}
`
	x, err := ReadExchange(m.Write("t.jsonl", upTo(t, real["errors.jsonl"], "prompt_too_long")+compaction))
	if err != nil || x.Error != "" || strings.Contains(summary(x), "mid-turn") {
		t.Errorf("got %s, %v", summary(x), err)
	}
}

func TestATranscriptThatCannotBeReadIsNotAnEmptyOne(t *testing.T) {
	const path = "projects/-a/id.jsonl"
	m := testenv.New(t)
	mustFail := func(what string, want bool) {
		t.Helper()
		if ok, err := Resumable(m.Root, "id"); ok || (err != nil) != want {
			t.Errorf("%s: %v, %v", what, ok, err)
		}
	}
	mustFail("no projects", false)
	m.Write("projects/.DS_Store", "")
	mustFail("no transcript", false)
	for text, damaged := range map[string]bool{
		"": false, "\n": false, `{"type":"mode"}`: false,
		"garbage": true, "{}": true, strings.Repeat("\x00", 4096): true,
		`{"type":"mode"}` + "\n" + `{"type":"user","mess`: true,
	} {
		m.Write(path, text)
		mustFail(fmt.Sprintf("%.40q", text), damaged)
	}
	testenv.Must(t, os.Truncate(m.Write(path, ""), 2*transcriptWindow))
	mustFail("zeros beyond the limit", true)

	// Root is refused nothing, so a loop of links stands for a denied permission.
	for _, looped := range []string{path, "projects/-a", "projects"} {
		testenv.Must(t, os.RemoveAll(m.Path(looped)))
		testenv.Must(t, os.Symlink(m.Path(looped), m.Path(looped)))
		mustFail("cannot look at "+looped, true)
	}
}

func TestASessionsTranscriptIsFoundWithoutListingTheProjects(t *testing.T) {
	m := testenv.New(t)
	own := m.Write("projects/-home-me-my-app-v2/id.jsonl", "")
	elsewhere := m.Write("projects/-other/id.jsonl", "")
	testenv.Must(t, os.Chtimes(own, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	for dir, want := range map[string]string{"/home/me/my_app.v2": own, "/moved": elsewhere, "": elsewhere} {
		got, err := Session{ConfigDir: m.Root, ID: "id", Cwd: dir}.Transcript()
		if err != nil || got != want {
			t.Errorf("from %q: %s, %v", dir, got, err)
		}
	}
}

func TestUndeliveredLeavesOutOurLines(t *testing.T) {
	m := testenv.New(t)
	m.Write("projects/-a/id.jsonl", upTo(t, fixtures(t, "payloads/transcripts")["turns.jsonl"], "second message")+
		`{"type":"queue-operation","operation":"enqueue","content":"[swarph] Another line."}`)
	if got := Undelivered(m.Root, "id"); len(got) != 1 || !strings.HasPrefix(got[0], "second message") {
		t.Errorf("%q", got)
	}
}

func TestReadSubagents(t *testing.T) {
	const stuck = "turns/subagents/agent-a57e9a3442b6d0a81.jsonl"
	const quick = "turns/subagents/agent-a86524b75328418e0.jsonl"
	m, real := testenv.New(t), fixtures(t, "payloads/transcripts")
	for name, text := range real {
		m.Write(name, text)
	}
	expect := func(since time.Time, want string) {
		t.Helper()
		agents, err := ReadSubagents(m.Path("turns.jsonl"), since)
		got := ""
		for _, a := range agents {
			got += fmt.Sprintf("%.3s %s: %s, ended %v; ", a.ID, a.Description, summary(a.Exchange), a.Ended)
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
	expect(time.Now().Add(time.Hour), "")
	expect(time.Time{}, "a57 Check the logs: SUBTASK interrupted, ended true; "+
		"a86 Quick one: quick answered, ended true; ")

	m.Write(stuck, upTo(t, real[stuck], "SUBTASK"))
	m.Write(quick, real[quick]+`{"type":"user","timestamp":"2999-01-01T00:00:00Z","message":{"content":"more"}}`)
	expect(time.Time{}, "a57 Check the logs: SUBTASK mid-turn, ended false; "+
		"a86 Quick one: more mid-turn, ended false; ")

	m.Write(quick, "garbage")
	if agents, err := ReadSubagents(m.Path("turns.jsonl"), time.Time{}); err == nil || len(agents) != 1 {
		t.Errorf("%+v, %v", agents, err)
	}
}

func TestReadUnfinished(t *testing.T) {
	m, real := testenv.New(t), fixtures(t, "payloads/transcripts")
	busy := upTo(t, real["background.jsonl"], "<bash-stdout>")
	woken := busy + `{"type":"user","timestamp":"2026-12-26T09:53:01Z","message":{"content":"wake"}}`
	for _, tc := range []struct {
		transcript  string
		since       time.Time
		tasks, wake string
	}{
		{busy, time.Time{}, "Bash, mon", "09:53"},
		{woken, time.Time{}, "Bash, mon", "00:00"},
		{busy, time.Date(2026, 12, 26, 9, 32, 20, 0, time.UTC), "", "00:00"},
		{upTo(t, real["turns.jsonl"], `"stop it"`), time.Time{}, "Check the logs", "00:00"},
		{real["turns.jsonl"], time.Time{}, "", "00:00"},
	} {
		u, err := ReadUnfinished(m.Write("t.jsonl", tc.transcript), tc.since)
		if err != nil || strings.Join(u.Tasks, ", ") != tc.tasks || u.WakeUp.UTC().Format("15:04") != tc.wake {
			t.Errorf("got %+v, %v; want %s and %s", u, err, tc.tasks, tc.wake)
		}
	}
}

func FuzzTranscript(f *testing.F) {
	for _, transcript := range fixtures(f, "payloads/transcripts") {
		lines := strings.SplitAfter(transcript, "\n")
		for few := range slices.Chunk(lines, 4) {
			f.Add(strings.Join(few, ""))
		}
	}
	path := f.TempDir() + "/t.jsonl"
	f.Fuzz(func(t *testing.T, transcript string) {
		testenv.Must(t, os.WriteFile(path, []byte(transcript), 0o600))
		x, err := ReadExchange(path)
		failed := x.Error != ""
		for fault, holds := range map[string]bool{
			"two endings":              x.MidTurn && x.Interrupted || failed && (x.MidTurn || x.Interrupted),
			"no progress, or no error": (err == nil) == x.Progress.IsZero(),
			"a failure is not counted": failed && x.ErrorsInARow == 0,
			"a time after the newest":  x.LastGood.After(x.Progress) || x.Open.At.After(x.Progress),
			"a long prompt":            len(x.Prompt) > promptBytes,
		} {
			if holds {
				t.Errorf("%s: %+v, %v", fault, x, err)
			}
		}
		if _, err := ReadUnfinished(path, time.Time{}); err != nil {
			t.Error(err)
		}
	})
}
