package store

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

func TestAnOldLaunchKeepsEveryVariableThatItKnewOf(t *testing.T) {
	const stored = `{"dir": "/a", "program": ["claude"], "flags": ["--verbose"], "path": "/bin", "salt": "00ff",
		"variables": {"AWS_PROFILE": "work"}, "secrets": {"ANTHROPIC_API_KEY": "9f86d081"}, "others": ["EDITOR"],
		"tmux_command": ["tmux"], "obstacles": ["ran under timeout"]}`
	var old oldLaunch
	testenv.Must(t, json.Unmarshal([]byte(stored), &old))
	want := rule.Launch{
		Dir:       "/a",
		Program:   []string{"claude"},
		Flags:     []string{"--verbose"},
		Path:      "/bin",
		Salt:      "00ff",
		Variables: map[string]string{"AWS_PROFILE": "work"},
		Hashes:    map[string]string{"ANTHROPIC_API_KEY": "9f86d081"},
		Unread:    []string{"EDITOR"},
		Obstacles: []string{"ran under timeout"},
	}
	if diff := cmp.Diff(want, old.migrate()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyOldScriptsAreRemoved(t *testing.T) {
	m := testenv.New(t)
	const dir = "home/.swarph/watchdog/"
	for _, name := range []string{"a.launch.sh", "forgotten.launch.sh", ".a.launch.sh1234567890123456", "a.json"} {
		m.Write(dir+name, "a message")
	}
	Tidy(m.Getenv)
	entries, err := os.ReadDir(m.Path(dir))
	testenv.Must(t, err)
	if len(entries) != 1 || entries[0].Name() != "a.json" {
		t.Errorf("left: %v", entries)
	}
}
