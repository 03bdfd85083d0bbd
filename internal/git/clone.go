package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/internal/file"
)

// Clone is a clone whose remote is "origin".
type Clone struct {
	git Git
	dir string
}

// Clone returns the clone at dir. If dir is not one, every read fails: none falls
// through to a repository around it.
func (g Git) Clone(dir string) Clone {
	return Clone{git: g.withEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)), dir: dir}
}

// Origin returns the remote's address as it was given, or "" if there is none.
func (c Clone) Origin(ctx context.Context) string {
	return c.git.value(ctx, c.dir, "config", "--get", "remote.origin.url")
}

// DefaultBranch returns the remote's default branch as the clone remembers it, or else
// the branch that is checked out, or "".
func (c Clone) DefaultBranch(ctx context.Context) string {
	ref := c.git.value(ctx, c.dir, "symbolic-ref", "refs/remotes/origin/HEAD")
	if ref != "" {
		return strings.TrimPrefix(ref, "refs/remotes/origin/")
	}
	return c.git.value(ctx, c.dir, "branch", "--show-current")
}

// Remote is the remote's branches.
type Remote struct {
	// Heads maps every branch to its commit's hash.
	Heads map[string]string
	// Default is the branch that the remote's HEAD names.
	Default string
}

// ErrNoRemote reports a repository that has no remote of any name.
var ErrNoRemote = errors.New("the repository has no remote")

// ReadRemote asks the remote itself, not the clone's memory of it.
func (c Clone) ReadRemote(ctx context.Context) (Remote, error) {
	out, err := c.git.run(ctx, c.dir, "ls-remote", "--symref", "origin", "HEAD", "refs/heads/*")
	if err != nil {
		names, listErr := c.git.run(ctx, c.dir, "remote")
		if listErr == nil && names == "" {
			return Remote{}, ErrNoRemote
		}
		return Remote{}, err
	}
	remote := Remote{Heads: map[string]string{}}
	for line := range strings.Lines(out) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		target, isSymbolic := strings.CutPrefix(value, "ref: refs/heads/")
		branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
		switch {
		case isBranch && !isSymbolic:
			remote.Heads[branch] = value
		case isSymbolic && ref == "HEAD":
			remote.Default = target
		}
	}
	return remote, nil
}

// Commits reads commits of the remote's by hash. Those that the clone lacks are
// fetched into a directory that is thrown away, so the clone gains nothing.
// On an error it returns those that it found.
func (c Clone) Commits(ctx context.Context, hashes []string) (map[string]Commit, error) {
	scratch, err := file.Scratch(os.TempDir(), "swarph-objects")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	c, err = c.writingObjectsTo(ctx, scratch)
	if err != nil {
		return nil, err
	}

	found := map[string]Commit{}
	missing, err := c.findCommits(ctx, hashes, found)
	if err != nil || len(missing) == 0 {
		return found, err
	}
	fetch := []string{
		"-c", "fetch.writeCommitGraph=false", "fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-prune",
		"--no-auto-gc", "--no-recurse-submodules", "--refmap=", "--end-of-options", "origin",
	}
	if _, err := c.git.run(ctx, c.dir, append(fetch, missing...)...); err != nil {
		return found, err
	}
	_, err = c.findCommits(ctx, missing, found)
	return found, err
}

// writingObjectsTo returns a clone that still reads its own objects, but puts new ones in dir.
func (c Clone) writingObjectsTo(ctx context.Context, dir string) (Clone, error) {
	if err := os.Mkdir(filepath.Join(dir, "info"), 0o700); err != nil {
		return c, err
	}
	ownObjects := c.git.path(ctx, c.dir, "objects")
	c.git = c.git.withEnv("GIT_OBJECT_DIRECTORY=" + dir)
	return c, os.WriteFile(filepath.Join(dir, "info", "alternates"), []byte(ownObjects+"\n"), 0o600)
}

// findCommits adds to found the commits that the clone has, and returns the other hashes.
func (c Clone) findCommits(ctx context.Context, hashes []string, found map[string]Commit) ([]string, error) {
	args := slices.Concat([]string{"--no-walk", "--ignore-missing", "--end-of-options"}, hashes, []string{"--"})
	commits, err := c.git.log(ctx, c.dir, args...)
	for _, commit := range commits {
		found[commit.Hash] = commit
	}
	missing := slices.DeleteFunc(slices.Clone(hashes), func(hash string) bool { return found[hash].Hash != "" })
	return missing, err
}

// Worktrees maps each branch that is checked out to its worktree. One that has been
// detached from a branch is still that branch's, unless another has taken it up.
func (c Clone) Worktrees(ctx context.Context) (map[string]string, error) {
	out, err := c.git.run(ctx, c.dir, "worktree", "list", "--porcelain")
	worktrees := map[string]string{}
	// A branch keeps its first worktree, unless that is listed but gone.
	claim := func(branch, dir string) {
		if branch != "" && !file.Exists(worktrees[branch]) {
			worktrees[branch] = dir
		}
	}
	var dir string
	var detached []string
	for line := range strings.SplitSeq(out, "\n") {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "worktree":
			dir = value
		case "branch":
			claim(strings.TrimPrefix(value, "refs/heads/"), dir)
		case "detached":
			detached = append(detached, dir)
		}
	}
	for _, dir := range detached {
		claim(c.detachedFrom(ctx, dir), dir)
	}
	return worktrees, err
}

// detachedFrom returns the branch that a rebase or a checkout has left, or "".
func (c Clone) detachedFrom(ctx context.Context, dir string) string {
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name"} {
		ref, err := os.ReadFile(c.git.path(ctx, dir, name))
		if err == nil {
			return strings.TrimPrefix(strings.TrimSpace(string(ref)), "refs/heads/")
		}
	}
	left := c.branchesLeftBy(ctx, dir)
	if len(left) == 0 {
		return ""
	}
	return left[0]
}

// LeftBranches maps each branch that a worktree has had, and has left or renamed, to that worktree.
func (c Clone) LeftBranches(ctx context.Context) (map[string]string, error) {
	if c.git.value(ctx, c.dir, "config", "--get", "core.logAllRefUpdates") == "false" {
		return nil, errors.New("core.logAllRefUpdates is false, so git has not recorded whether one was")
	}
	out, err := c.git.run(ctx, c.dir, "worktree", "list", "--porcelain")
	worktrees := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		dir, isWorktree := strings.CutPrefix(line, "worktree ")
		if !isWorktree {
			continue
		}
		for _, branch := range c.branchesLeftBy(ctx, dir) {
			worktrees[branch] = dir
		}
	}
	return worktrees, err
}

// branchesLeftBy reads from a worktree's reflog the branches that it has left, the latest first.
func (c Clone) branchesLeftBy(ctx context.Context, dir string) []string {
	var branches []string
	moves, _ := c.git.run(ctx, dir, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
	for move := range strings.Lines(moves) {
		for _, prefix := range []string{"checkout: moving from ", "Branch: renamed refs/heads/"} {
			rest, found := strings.CutPrefix(move, prefix)
			from, _, _ := strings.Cut(rest, " ")
			if found && !isHash(from) {
				branches = append(branches, from)
			}
		}
	}
	return branches
}

func isHash(name string) bool {
	return len(name) >= 40 && strings.Trim(name, "0123456789abcdef") == ""
}
