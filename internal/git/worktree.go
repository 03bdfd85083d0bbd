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
// Ignored files are not work.
func (g Git) ReadWorktree(ctx context.Context, dir string) (w Worktree, err error) {
	status, err := g.run(ctx, dir, "status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none", "--", ".")
	if err != nil {
		return w, err
	}
	top := Top(dir)
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) <= len("XY ") {
			continue
		}
		path := filepath.Join(top, entry[len("XY "):])
		w.Changes = append(w.Changes, Change{path, changed(path)})
		// git lists a submodule or a nested repository as one entry, however it changed.
		if info, err := os.Lstat(path); err == nil && info.IsDir() && len(path) > len(dir) && Top(path) == path {
			inner, err := g.ReadWorktree(ctx, path)
			if err != nil {
				return w, err
			}
			if last := &w.Changes[len(w.Changes)-1]; inner.Head.Time.After(last.Time) {
				last.Time = inner.Head.Time
			}
			w.Changes = append(w.Changes, inner.Changes...)
		}
	}
	args := []string{"-1", "--ignore-missing", "HEAD", "--"}
	if dir != top {
		args = append(args, ".") // The rest of the repository may be another cell's.
	}
	commits, err := g.log(ctx, dir, args...)
	if len(commits) > 0 {
		w.Head = commits[0]
	}
	return w, err
}

// ReflogSize grows with each commit, checkout, merge, reset or stash in a worktree.
func (g Git) ReflogSize(ctx context.Context, dir string) int64 {
	info, err := os.Stat(g.path(ctx, dir, "logs/HEAD"))
	if err != nil {
		return 0
	}
	return info.Size()
}

// changed dates a deleted file by the nearest directory that is left.
func changed(path string) time.Time {
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil {
			return info.ModTime()
		}
		if path == filepath.Dir(path) {
			return time.Time{}
		}
	}
}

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
		commits = append(commits, Commit{hash, subject, time.Unix(unix, 0)})
	}
	return commits, nil
}
