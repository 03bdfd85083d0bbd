package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

func TestChoicesBecomeFlags(t *testing.T) {
	const (
		sonnet  = "claude-sonnet-5-6"
		bedrock = "CLAUDE_CODE_USE_BEDROCK=1"
	)
	for _, c := range []struct {
		launched string
		variable string
		choices  Choices
		want     string
	}{
		{"--permission-mode acceptEdits --verbose", "", Choices{Mode: "plan"}, "--permission-mode plan --verbose"},
		{"--permission-mode plan --model haiku", "", Choices{}, "--permission-mode plan --model haiku"},
		{"--permission-mode default", "", Choices{Mode: "a-newer-mode"}, ""},
		{bypassFlag, "", Choices{Mode: bypassMode}, bypassFlag},
		{"--permission-mode bypassPermissions", "", Choices{Mode: bypassMode}, bypassFlag},
		{bypassFlag, "", Choices{Mode: "plan"}, "--permission-mode plan " + allowBypassFlag},
		{"--permission-mode default", "", Choices{Mode: bypassMode}, ""}, // A transcript alone grants nothing.

		{"--model=haiku", "", Choices{Model: sonnet}, ""},
		{"--model opusplan", "", Choices{Model: sonnet}, "--model opusplan"},
		{"--model sonnet[1m]", "", Choices{Model: sonnet}, "--model sonnet[1m]"},
		{"--model sonnet[1m]", "", Choices{Model: "claude-opus-5-6"}, ""},
		{"--model haiku", "", Choices{Model: sonnet, Picked: "opus", PickedLast: true}, "--model opus"},
		{"--model haiku", "", Choices{Model: sonnet, Picked: "sonnet[1m]"}, "--model sonnet[1m]"},
		{"--model arn:mine", bedrock, Choices{Model: sonnet}, "--model arn:mine"},
		{"--model arn:mine", bedrock, Choices{Model: "arn:mine", Requested: true}, "--model arn:mine"},
		{"--model arn:mine", bedrock, Choices{Model: "arn:other", Requested: true}, "--model arn:other"},
		{"--model arn:mine", bedrock, Choices{Model: sonnet, Picked: "arn:other"}, "--model arn:other"},
		{"", "ANTHROPIC_MODEL=opus", Choices{Model: sonnet, Requested: true}, "--model " + sonnet},
		{"", "ANTHROPIC_MODEL=sonnet", Choices{Model: sonnet, Requested: true}, ""},

		{"--effort low", "", Choices{}, "--effort low"},
		{"--effort low", "", Choices{Effort: "high"}, "--effort high"},
		{"--effort low", "", Choices{Effort: autoEffort}, ""},
	} {
		getenv := func(name string) string {
			if value, found := strings.CutPrefix(c.variable, name+"="); found {
				return value
			}
			return ""
		}
		flags := c.choices.Apply(ParseFlags(strings.Fields(c.launched)), getenv)
		if got := strings.Join(slices.Concat(flags...), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func atMinute(minute int) time.Time { return time.Date(2026, 1, 2, 3, minute, 0, 0, time.UTC) }

// stampedEntry is a transcript's line with these members, written at a minute.
func stampedEntry(minute int, members string) string {
	return fmt.Sprintf(`{"timestamp":%q,%s}`, atMinute(minute).Format(time.RFC3339), members)
}

// choicesIn reads a transcript that was last written at minute 50, for a client that started at minute 10.
func choicesIn(t *testing.T, seen SeenMode, lines ...string) Choices {
	t.Helper()
	path := filepath.Join(t.TempDir(), "talk.jsonl")
	testenv.Write(t, path, strings.Join(lines, "\n")+"\n")
	testenv.Must(t, os.Chtimes(path, time.Time{}, atMinute(50)))
	choices, err := ReadChoices(path, atMinute(10), seen)
	testenv.Must(t, err)
	return choices
}

func TestTheNewestModeWinsAndInDoubtTheStricter(t *testing.T) {
	turn := func(minute int, mode string) string { return stampedEntry(minute, `"permissionMode":"`+mode+`"`) }
	saved := func(mode string) string { return `{"type":"permission-mode","permissionMode":"` + mode + `"}` }
	for name, c := range map[string]struct {
		lines []string
		seen  SeenMode
		want  string
	}{
		"never seen":             {[]string{turn(20, "acceptEdits"), turn(30, "plan")}, SeenMode{}, "plan"},
		"seen stricter since":    {[]string{turn(20, "acceptEdits")}, SeenMode{"plan", atMinute(21)}, "plan"},
		"seen looser since":      {[]string{turn(20, "plan")}, SeenMode{"acceptEdits", atMinute(21)}, "acceptEdits"},
		"a turn since":           {[]string{turn(20, "acceptEdits")}, SeenMode{"plan", atMinute(19)}, "acceptEdits"},
		"saved looser, in doubt": {[]string{turn(20, "plan"), saved("auto")}, SeenMode{"plan", atMinute(30)}, "plan"},
		"seen looser, in doubt":  {[]string{turn(20, "auto"), saved("plan")}, SeenMode{"auto", atMinute(30)}, "plan"},
		"seen after the save":    {[]string{turn(20, "auto"), saved("plan")}, SeenMode{"auto", atMinute(51)}, "auto"},
		"an earlier client's":    {[]string{turn(5, "acceptEdits")}, SeenMode{}, ""},
	} {
		if got := choicesIn(t, c.seen, c.lines...).Mode; got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTheModelAndEffortAreReadFromWhatTheClientPrinted(t *testing.T) {
	said := func(text string) string {
		return stampedEntry(20, fmt.Sprintf(`"type":"user","message":{"content":%q}`, text))
	}
	printed := func(text string) string { return said("<local-command-stdout>" + text + "</local-command-stdout>") }
	model := func(args string) string {
		return said("<command-name>/model</command-name>\n<command-args>" + args + "</command-args>")
	}
	lines := []string{
		printed("Set effort level to high (saved as your default for new sessions): Comprehensive"),
		model("sonnet[1m]"),
		printed("Set model to `Sonnet 5.6` and saved as your default for new sessions"),
		`{"type":"assistant","requestedModel":"asked","message":{"model":"answered"}}`,
		`{"type":"assistant","isSidechain":true,"message":{"model":"a subagent's"}}`,
		`{"type":"assistant","message":{"model":"<synthetic>"}}`,
		model("nonsense"),
		printed("Model 'nonsense' not found"),
	}
	want := Choices{Model: "asked", Requested: true, Picked: "sonnet[1m]", Effort: "high"}
	if got := choicesIn(t, SeenMode{}, lines...); got != want {
		t.Errorf("got %+v", got)
	}

	lines = append(lines, model(""), printed("Set model to `Opus 5.6` for this session with `medium` effort"))
	want.Picked, want.PickedLast, want.Effort = "opus", true, "medium"
	if got := choicesIn(t, SeenMode{}, lines...); got != want {
		t.Errorf("got %+v", got)
	}
}
