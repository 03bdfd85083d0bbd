package git

import (
	"os"
	"path/filepath"
	"strings"

	"swarph/internal/file"
)

// The functions here read the files of gitrepository-layout(5), and run no program.

// Top returns the root of the worktree that holds dir, or "" if none does.
func Top(dir string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Home returns the one directory that all worktrees of dir's repository can agree on:
// the main worktree, or the repository itself if it is bare. It is "" outside a worktree.
func Home(dir string) string {
	top := Top(dir)
	if top == "" {
		return ""
	}
	repository := filepath.Join(top, ".git")
	repository = followPointer(repository, "gitdir: ", repository)
	repository = followPointer(filepath.Join(repository, "commondir"), "", repository)
	if filepath.Base(repository) == ".git" {
		return filepath.Dir(repository)
	}
	return repository
}

// followPointer returns the directory that a file of git's names after a prefix.
// If there is no such file, it returns the fallback.
func followPointer(path, prefix, fallback string) string {
	text, err := file.Read(path, 1)
	target, found := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if err != nil || !found {
		return fallback
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(file.RealPath(filepath.Dir(path)), target)
}

// InWorktree reports whether dir is part of the worktree whose root is given. A submodule
// is part of it. Another worktree of the same repository is not, even one inside it.
func InWorktree(root, dir string) bool {
	if root == "" || dir == "" {
		return false
	}
	top := Top(file.RealPath(dir))
	for top != "" && !file.SameDir(top, root) {
		parent := filepath.Dir(top)
		if parent == top || file.SameDir(Home(top), Home(root)) {
			return false
		}
		top = Top(parent)
	}
	return top != ""
}
