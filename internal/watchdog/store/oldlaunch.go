package store

import (
	"os"
	"path/filepath"
	"strings"

	"swarph/hooks"
	"swarph/internal/watchdog/rule"
)

// oldLaunch is a launch as formats 1 and 2 have it. Format 1 has only the first four fields.
type oldLaunch struct {
	Dir       string            `json:"dir"`
	Program   []string          `json:"program"`
	Flags     []string          `json:"flags"`
	Path      string            `json:"path"`
	Salt      string            `json:"salt"`
	Variables map[string]string `json:"variables"`
	Secrets   map[string]string `json:"secrets"`
	Others    []string          `json:"others"`
	Obstacles []string          `json:"obstacles"`
}

// migrate keeps all that the old formats knew. The result names no client, so a live one
// is read again at the first look. Format 1 has no salt, and so its environment is unknown.
func (old oldLaunch) migrate() rule.Launch {
	return rule.Launch{
		Dir:       old.Dir,
		Program:   old.Program,
		Flags:     old.Flags,
		Path:      old.Path,
		Salt:      old.Salt,
		Variables: old.Variables,
		Hashes:    old.Secrets,
		Unread:    old.Others,
		Obstacles: old.Obstacles,
	}
}

// removeOldScripts removes the launch scripts of releases before 0.3.0, and what a killed
// write of one left. They can hold a user's messages.
func removeOldScripts(env hooks.Env) {
	dir := filepath.Dir(RecordPath(env, "any"))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.TrimRight(entry.Name(), "0123456789")
		if strings.HasSuffix(name, ".launch.sh") {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // The next pass tries again.
		}
	}
}
