package claude

import (
	"slices"
	"strings"
	"testing"
)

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
