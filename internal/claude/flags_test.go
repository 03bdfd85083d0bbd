package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

func TestResumeFlags(t *testing.T) {
	const skip, allow = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"
	for _, c := range []struct{ launched, mode, model, want string }{
		{"--permission-mode acceptEdits --model=haiku --effort low", "plan", "claude-sonnet-5-6", "--permission-mode plan --effort low"},
		{"--verbose", "plan", "", "--permission-mode plan --verbose"},
		{"--permission-mode plan --model haiku", "", "", "--permission-mode plan --model haiku"},
		{"--permission-mode default", "a-newer-mode", "", ""},
		{skip, "bypassPermissions", "", skip},
		{"--permission-mode bypassPermissions", "bypassPermissions", "", skip},
		{skip, "plan", "", "--permission-mode plan " + allow},
		{"--permission-mode default", "bypassPermissions", "", ""}, // A transcript alone grants nothing.
		{"--model opusplan", "", "claude-sonnet-5-6", "--model opusplan"},
		{"--model opusplan", "", "claude-haiku-5-5", ""},
		{"--model sonnet[1m]", "", "claude-sonnet-5-6", "--model sonnet[1m]"},
		{"--model sonnet[1m]", "", "claude-opus-5-6", ""},
	} {
		flags := Choices{c.mode, c.model}.ResumeFlags(ParseFlags(strings.Fields(c.launched)))
		if got := strings.Join(slices.Concat(flags...), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestReadChoicesTakesTheNewest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "talk.jsonl")
	testenv.Write(t, path, `{"type":"permission-mode","permissionMode":"acceptEdits"}
{"type":"assistant","message":{"model":"old"}}
{"type":"user","permissionMode":"plan"}
{"type":"assistant","message":{"model":"new"}}
{"type":"assistant","isSidechain":true,"message":{"model":"a subagent's"}}
{"type":"assistant","message":{"model":"<synthetic>"}}
`)
	if got, err := ReadChoices(path); err != nil || got != (Choices{"plan", "new"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
