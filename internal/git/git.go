// Package git reads repositories through the git program. It changes nothing in
// them, not even an index, and decides nothing.
package git

import (
	"context"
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

// run runs one git command in dir, and returns what it printed.
func (g Git) run(ctx context.Context, dir string, args ...string) (string, error) {
	// Without these options, "git status" refreshes the index and starts a file monitor.
	readOnly := []string{"--no-optional-locks", "-c", "core.fsmonitor=false"}
	plainLog := []string{"-c", "log.showSignature=false"}
	env := slices.DeleteFunc(slices.Clone(g.Env), choosesRepository)
	cmd := command.Cmd{
		Args:     slices.Concat([]string{g.Program}, readOnly, plainLog, []string{"-C", dir}, args),
		Env:      append(env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"),
		Deadline: g.Deadline,
	}
	out, err := cmd.Output(ctx)
	return string(out), err
}

// choosesRepository reports a variable that git sets for its hooks, and that would
// send every read to the hook's repository.
func choosesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
}

// value runs a command that prints one line, and returns "" if it fails.
func (g Git) value(ctx context.Context, dir string, args ...string) string {
	line, _ := g.run(ctx, dir, args...)
	return strings.TrimSuffix(line, "\n")
}

// path is where a worktree's repository keeps a file, or "" if git cannot say.
func (g Git) path(ctx context.Context, dir, name string) string {
	return g.value(ctx, dir, "rev-parse", "--path-format=absolute", "--git-path", name)
}

// withEnv is the same program with one more variable, given as NAME=value.
func (g Git) withEnv(variable string) Git {
	g.Env = append(slices.Clip(g.Env), variable)
	return g
}
