package git

import (
	"context"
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
	g.Env = append(slices.Clip(g.Env), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	return Clone{g, dir}
}

// Remote is the remote's branches.
type Remote struct {
	// Heads maps every branch to its commit's hash.
	Heads map[string]string
	// Default is the branch that the remote's HEAD names.
	Default string
}

// ReadRemote asks the remote itself, not the clone's memory of it.
func (c Clone) ReadRemote(ctx context.Context) (Remote, error) {
	out, err := c.git.run(ctx, c.dir, "ls-remote", "--symref", "origin", "HEAD", "refs/heads/*")
	remote := Remote{Heads: map[string]string{}}
	for line := range strings.Lines(out) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		target, symbolic := strings.CutPrefix(value, "ref: refs/heads/")
		if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok && !symbolic {
			remote.Heads[branch] = value
		} else if symbolic && ref == "HEAD" {
			remote.Default = target
		}
	}
	return remote, err
}

// Commits reads commits of the remote's by hash. Those that the clone lacks are
// fetched into a directory that is thrown away, so the clone gains nothing.
func (c Clone) Commits(ctx context.Context, hashes []string) (map[string]Commit, error) {
	scratch, err := file.Scratch(os.TempDir(), "swarph-objects")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := os.Mkdir(scratch+"/info", 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(scratch+"/info/alternates", []byte(c.git.path(ctx, c.dir, "objects")+"\n"), 0o600); err != nil {
		return nil, err
	}
	g := c.git
	g.Env = append(slices.Clip(g.Env), "GIT_OBJECT_DIRECTORY="+scratch)

	found := map[string]Commit{}
	read := func() error {
		commits, err := g.log(ctx, c.dir, slices.Concat([]string{"--no-walk", "--ignore-missing", "--end-of-options"}, hashes, []string{"--"})...)
		for _, commit := range commits {
			found[commit.Hash] = commit
		}
		hashes = slices.DeleteFunc(slices.Clone(hashes), func(hash string) bool { return found[hash].Hash != "" })
		return err
	}
	if err := read(); err != nil || len(hashes) == 0 {
		return found, err
	}
	fetch := []string{
		"-c", "fetch.writeCommitGraph=false", "fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-prune",
		"--no-auto-gc", "--no-recurse-submodules", "--refmap=", "--end-of-options", "origin",
	}
	if _, err := g.run(ctx, c.dir, append(fetch, hashes...)...); err != nil {
		return found, err
	}
	return found, read()
}

// Worktrees maps each branch that is checked out to its worktree. One that has been
// detached from a branch is still that branch's, unless another has taken it up.
func (c Clone) Worktrees(ctx context.Context) (map[string]string, error) {
	out, err := c.git.run(ctx, c.dir, "worktree", "list", "--porcelain")
	trees := map[string]string{}
	claim := func(branch, dir string) {
		if _, err := os.Stat(trees[branch]); err != nil && branch != "" {
			trees[branch] = dir
		}
	}
	var dir string
	var detached []string
	for line := range strings.SplitSeq(out, "\n") {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			dir = path
		} else if branch, ok := strings.CutPrefix(line, "branch refs/heads/"); ok {
			claim(branch, dir)
		} else if line == "detached" {
			detached = append(detached, dir)
		}
	}
	for _, dir := range detached {
		claim(c.detachedFrom(ctx, dir), dir)
	}
	return trees, err
}

// detachedFrom returns the branch that a rebase or a checkout has left, or "".
func (c Clone) detachedFrom(ctx context.Context, dir string) string {
	for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name"} {
		if name, err := os.ReadFile(c.git.path(ctx, dir, file)); err == nil {
			return strings.TrimPrefix(strings.TrimSpace(string(name)), "refs/heads/")
		}
	}
	moves, _ := c.git.run(ctx, dir, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
	for move := range strings.Lines(moves) {
		rest, checkout := strings.CutPrefix(move, "checkout: moving from ")
		from, _, _ := strings.Cut(rest, " ")
		if isHash := len(from) >= 40 && strings.Trim(from, "0123456789abcdef") == ""; checkout && !isHash {
			return from
		}
	}
	return ""
}
