package git

import (
	"os"
	"path/filepath"
	"slices"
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

// WorktreesOf returns the real path of each worktree that dir is part of: its own, and for a
// submodule the one around that. It is no part of another worktree of the same repository,
// even if it lies inside one.
func WorktreesOf(dir string) []string {
	var roots, homes []string
	for dir != "" {
		top := Top(file.RealPath(dir))
		if top == "" || slices.Contains(roots, top) {
			break
		}
		home := file.RealPath(Home(top))
		if slices.Contains(homes, home) {
			break
		}
		roots = append(roots, top)
		homes = append(homes, home)
		dir = filepath.Dir(top)
	}
	return roots
}
