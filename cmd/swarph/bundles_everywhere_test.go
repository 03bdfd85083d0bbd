package main

import (
	"fmt"
	"strings"
	"testing"

	"swarph/internal/service/servicetest"
	"swarph/internal/test/testenv"
)

func TestSetupAndUninstallReachEveryConfigDirectoryInUse(t *testing.T) {
	t.Parallel()
	m := servicetest.Systemd(testenv.New(t))
	const original = `{"model":"opus"}`
	defaults := m.Write("home/.claude/settings.json", original)
	work := m.Write("home/.claude-work/settings.json", original)
	unused := m.Write("home/.claude-unused/settings.json", original)
	m.Write("home/.swarph/activity/a.jsonl",
		fmt.Sprintf(`{"v":1,"time":"2026-01-02T03:04:05Z","event":"Stop","transcript_path":%q}`,
			m.Path("home/.claude-work/projects/-a/s.jsonl")))
	m.Write("note/hook.json", `{"name": "note", "script_name": "note.sh", "bindings": [{"event": "Stop"}]}`)
	m.Script("note/note.sh", ":")
	m.Output(".", testenv.Binary(t), "hooks", "install", "./note", "--yes", "--settings", work)

	m.Output(".", testenv.Binary(t), "setup", "--yes")
	for _, settings := range []string{defaults, work} {
		testenv.MustSay(t, m.Read(settings), "activity-marker.sh", "session-events.sh")
	}
	if strings.Contains(m.Read(unused), "swarph") {
		t.Errorf("%s was changed", unused)
	}

	m.Output(".", testenv.Binary(t), "uninstall", "--yes")
	for _, settings := range []string{defaults, work} {
		if got := m.Read(settings); got != original {
			t.Errorf("%s is left as %s", settings, got)
		}
	}
}
