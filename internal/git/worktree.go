package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Commit is a commit and when it was committed.
type Commit struct {
	Hash, Subject string
	Time          time.Time
}

// Change is a path with uncommitted work, and when it last changed.
type Change struct {
	Path string
	Time time.Time
}

// Worktree is the state of a worktree.
type Worktree struct {
	// Head is the zero Commit on a branch that has none yet.
	Head    Commit
	Changes []Change
}

// ReadWorktree reads the last commit and the uncommitted work in and below dir, a real path.
// Ignored files are not work. Nor is anything in the directories below dir that are left out.
func (g Git) ReadWorktree(ctx context.Context, dir string, without ...string) (Worktree, error) {
	changes, err := g.changes(ctx, dir, without)
	worktree := Worktree{Changes: changes}
	if err != nil {
		return worktree, err
	}
	args := []string{"-1", "--ignore-missing", "HEAD", "--"}
	// With a pathspec, git passes over commits that change nothing there, such as empty ones.
	paths := pathspecs(dir, without)
	if dir != Top(dir) || len(paths) > 1 {
		args = append(args, paths...)
	}
	commits, err := g.log(ctx, dir, args...)
	if len(commits) > 0 {
		worktree.Head = commits[0]
	}
	return worktree, err
}

// pathspecs names dir, less those of some other directories that are below it.
func pathspecs(dir string, without []string) []string {
	specs := []string{"."}
	for _, path := range without {
		relative, isBelow := strings.CutPrefix(path, dir+"/")
		if isBelow {
			specs = append(specs, ":(exclude,literal)"+relative)
		}
	}
	return specs
}

// changes lists the uncommitted work in and below dir.
func (g Git) changes(ctx context.Context, dir string, without []string) ([]Change, error) {
	args := []string{
		"status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none", "--",
	}
	status, err := g.run(ctx, dir, append(args, pathspecs(dir, without)...)...)
	if err != nil {
		return nil, err
	}
	const statusWidth = len("XY ")
	top := Top(dir)
	var changes []Change
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) <= statusWidth {
			continue
		}
		path := filepath.Join(top, entry[statusWidth:])
		change := Change{Path: path, Time: lastChanged(path)}
		// git lists a submodule or a nested repository as one entry, however it changed.
		var nested Worktree
		if len(path) > len(dir) && isRepository(path) {
			nested, err = g.ReadWorktree(ctx, path, without...)
			if err != nil {
				return changes, err
			}
		}
		if nested.Head.Time.After(change.Time) {
			change.Time = nested.Head.Time
		}
		changes = append(changes, change)
		changes = append(changes, nested.Changes...)
	}
	return changes, nil
}

// isRepository reports whether a path is itself the root of a worktree, and not a link to one.
func isRepository(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && Top(path) == path
}

// ReflogSize grows with each commit, checkout, merge, reset or stash in a worktree.
func (g Git) ReflogSize(ctx context.Context, dir string) int64 {
	info, err := os.Stat(g.path(ctx, dir, "logs/HEAD"))
	if err != nil {
		return 0
	}
	return info.Size()
}

// lastChanged is a file's mtime. A deleted file is dated by the nearest directory that is left.
func lastChanged(path string) time.Time {
	for {
		info, err := os.Lstat(path)
		if err == nil {
			return info.ModTime()
		}
		parent := filepath.Dir(path)
		if parent == path {
			return time.Time{}
		}
		path = parent
	}
}

// log returns the commits that "git log" lists with these arguments.
func (g Git) log(ctx context.Context, dir string, args ...string) (commits []Commit, err error) {
	out, err := g.run(ctx, dir, append([]string{"log", "--format=%H %ct %s"}, args...)...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		hash, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		seconds, subject, _ := strings.Cut(rest, " ")
		unix, err := strconv.ParseInt(seconds, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("git log printed %.80q, which is not what was asked for", line)
		}
		commits = append(commits, Commit{Hash: hash, Subject: subject, Time: time.Unix(unix, 0)})
	}
	return commits, nil
}
