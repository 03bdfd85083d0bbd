package claude

import (
	"path/filepath"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
	"swarph/internal/git"
)

// stateLimitMB is far above the size to which a .claude.json grows in use.
const stateLimitMB = 64

// Trust holds the directories that a person has told the client to trust for good. In any
// other, a new client stops to ask. A nil Trust knows nothing, and so doubts no directory.
type Trust map[string]bool

// DevelopmentChannelsFlag has the client ask for a yes at every start, wherever channels are available.
const DevelopmentChannelsFlag = "--dangerously-load-development-channels"

// TrustPath is the file in which the client keeps those answers.
func TrustPath(getenv func(string) string) string {
	if dir := getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return filepath.Join(dir, ".claude.json")
	}
	return filepath.Join(getenv("HOME"), ".claude.json")
}

// ReadTrust returns nil for a file that cannot be read, or that is not as swarph knows it.
func ReadTrust(path string) Trust {
	text, err := file.Read(path, stateLimitMB)
	projects := gjson.GetBytes(text, "projects")
	if err != nil || !projects.IsObject() || !gjson.ValidBytes(text) {
		return nil
	}
	trust := Trust{}
	for dir, project := range projects.ForEach {
		trust[dir.Str] = project.Get("hasTrustDialogAccepted").Bool()
	}
	return trust
}

// Doubts reports whether a new client would ask about a directory. Trust in a directory
// covers those below it, but stops at a repository's root. All worktrees of a repository
// share one answer.
func (t Trust) Doubts(dir string) bool {
	if t == nil || t[dir] || !file.Exists(dir) {
		return false
	}
	dir = file.RealPath(dir)
	top := git.Top(dir)
	if top != "" && t[file.RealPath(git.Home(dir))] {
		return false
	}
	for dir != top && dir != filepath.Dir(dir) && !t[dir] {
		dir = filepath.Dir(dir)
	}
	return !t[dir]
}
