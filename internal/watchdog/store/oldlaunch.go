package store

import (
	"os"
	"path/filepath"
	"strings"

	"swarph/cellyaml"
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
	Tmux      []string          `json:"tmux_command"`
	Obstacles []string          `json:"obstacles"`
}

func (old oldLaunch) migrate() rule.Launch { return rule.Launch(old) }

// ScriptPath is the script that a cell's new pane runs.
func ScriptPath(env hooks.Env, role cellyaml.Role) string { return path(env, role, ".launch.sh") }

// WriteScript replaces that script.
func WriteScript(env hooks.Env, role cellyaml.Role, text []byte) error {
	return write(ScriptPath(env, role), text)
}

// RemoveOldScripts removes the launch scripts of releases before 0.3.0, and what a killed
// write of one left. They can hold a user's messages.
func RemoveOldScripts(env hooks.Env) {
	dir := filepath.Dir(ScriptPath(env, ""))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.TrimRight(entry.Name(), "0123456789")
		if strings.HasSuffix(name, ".launch.sh") {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // The next pass tries again.
		}
	}
}
