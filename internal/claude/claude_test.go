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

func TestReadExchange(t *testing.T) {
	at := func(second int) string { return fmt.Sprintf(`"timestamp":"2026-01-01T00:00:%02dZ"`, second) }
	call := func(second int, message, id string) string {
		return `{"type":"assistant",` + at(second) + `,"message":{"id":"` + message + `","content":[{"type":"tool_use","id":"` + id + `","name":"` + id + `"}]}}`
	}
	result := func(second int, id string) string {
		return `{"type":"user",` + at(second) + `,"message":{"content":[{"tool_use_id":"` + id + `","type":"tool_result","content":"` + strings.Repeat("x", 1e5) + `"}]}}`
	}
	prompt, queued := `{"type":"user",`+at(9)+`,"message":{"content":"go"}}`, `{"type":"queue-operation",`+at(50)+`}`
	m := testenv.New(t)
	for name, tc := range map[string]struct {
		lines    []string
		progress int
		open     string
	}{
		"open call":              {[]string{call(1, "m", "a"), queued}, 1, "a"},
		"answered":               {[]string{call(1, "m", "a"), result(2, "a"), queued, `{"type":"assis`}, 2, ""},
		"one of two answered":    {[]string{call(1, "m", "a"), call(2, "m", "b"), result(3, "b")}, 3, "a"},
		"older message is moot":  {[]string{call(1, "m", "a"), call(2, "n", "b"), result(3, "b")}, 3, ""},
		"a prompt starts afresh": {[]string{call(1, "m", "a"), prompt}, 9, ""},
	} {
		// A hole of a terabyte stands for the rest: only the end may be read.
		path := m.Write("t.jsonl", "")
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		testenv.Must(t, err)
		_, err = f.WriteAt([]byte("\n"+strings.Replace(prompt, ":09Z", ":00Z", 1)+"\n"+strings.Join(tc.lines, "\n")), 1<<40)
		testenv.Must(t, err)
		testenv.Must(t, f.Close())
		got, err := ReadExchange(path)
		if err != nil || !got.Progress.Equal(time.Date(2026, 1, 1, 0, 0, tc.progress, 0, time.UTC)) || got.Open.Name != tc.open {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	if got, err := ReadExchange(m.Write("t.jsonl", "garbage\n"+queued)); err == nil {
		t.Errorf("garbage was read as %+v", got)
	}
	for text, want := range map[string]bool{queued: false, prompt: true} {
		m.Write("projects/-a/id.jsonl", text)
		if got, err := Resumable(m.Root, "id"); err != nil || got != want {
			t.Errorf("Resumable(%s) = %v, %v", text, got, err)
		}
	}
}

// The rows are as tmux captured them from client 2.1.358.
func TestWhatIsTyped(t *testing.T) {
	const none = "(no prompt)"
	for rows, want := range map[string]string{
		"\x1b[39m❯\u00a0\x1b[7m":                                                     "",
		"\x1b[38;5;248m❯\u00a0\x1b[7m\x1b[39m \x1b[0m\x1b[39m\x1b[49m":               "",
		"❯\u00a0\x1b[7m\x1b[39mP\x1b[0;2m\x1b[39m\x1b[49mress up to edit":            "",
		"\x1b[39m❯\u00a0draft here\x1b[7m":                                           "drafthere",
		"\x1b[39m❯\u00a0\x1b[7md\x1b[0m\x1b[39m\x1b[49mraft":                         "draft",
		"\x1b[39m❯\u00a0\x1b[7md\x1b[0m":                                             "d",
		"❯\u00a0\x1b[38;2;2;2;2mtrue \x1b[38;5;2mcolour":                             "truecolour",
		"\x1b[39m❯\u00a0\x1b[7m \x1b[0m\x1b[39m\x1b[49m\n  second line":              "secondline",
		"!\u00a0\x1b[7m\x1b[39m \x1b[0m":                                             none,
		" Do you want to proceed?\n \x1b[38;5;153m❯\x1b[39m 1. Yes\n   2. No\x1b[0m": none,
		"❯\u00a0\x1b[7mM\x1b[0;2message @general-purpose…":                           none,
		"❯ an earlier prompt":                                                        none,
	} {
		screen := ReadScreen(strings.Split("❯ old\n\x1b[38;5;244m────\n"+rows+"\n\x1b[0m────\n  ? for shortcuts", "\n"), 2)
		got := screen.Typed
		if !screen.HasPrompt {
			got = none
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", rows, got, want)
		}
	}
	if ReadScreen([]string{"────", "❯\u00a0", "────", "$ "}, 3).HasPrompt {
		t.Error("the box that an exited client left above a shell was taken for a prompt")
	}
}

func TestParseFlagsKeepsWhatAResumedClientNeeds(t *testing.T) {
	for args, want := range map[string]string{
		"prompt --model opus":                               "--model opus",
		"--dangerously-skip-permissions prompt":             "--dangerously-skip-permissions",
		"-c prompt --allowedTools Bash Edit --verbose":      "--allowedTools Bash Edit --verbose",
		"-r --model=opus prompt":                            "--model=opus",
		"--resume id --fork-session -w tree --session-id x": "",
		"--resume=id -rid --append-system-prompt -c":        "--append-system-prompt -c",
		"--newer-flag value a=b -- --not-a-flag":            "--newer-flag value",
	} {
		if got := strings.Join(slices.Concat(ParseFlags(strings.Fields(args))...), " "); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}
