// Package git reads repositories through the git program. It changes nothing in
// them, not even an index, and decides nothing.
package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/internal/command"
)

// Git is the git program and the environment it runs in.
type Git struct {
	Program  string
	Env      []string
	Deadline time.Duration
}

func (g Git) run(ctx context.Context, dir string, args ...string) (string, error) {
	// Inside a git hook these are set, and would send every read to one repository.
	env := slices.DeleteFunc(slices.Clone(g.Env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})
	// Left to itself, "git status" refreshes the index and starts a file monitor.
	args = append([]string{g.Program, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-C", dir}, args...)
	out, err := command.Cmd{Args: args, Env: append(env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"), Deadline: g.Deadline}.Output(ctx)
	return string(out), err
}

// path is where a worktree's repository keeps a file, or "" if git cannot say.
func (g Git) path(ctx context.Context, dir, name string) string {
	path, _ := g.run(ctx, dir, "rev-parse", "--path-format=absolute", "--git-path", name)
	return strings.TrimSuffix(path, "\n")
}

// Top returns the root of the worktree that holds dir, or "" if none does.
func Top(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
