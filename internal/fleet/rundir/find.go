package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/message"
)

// A directory has a config if it has ConfigName, either in itself or in HiddenDir.
const (
	ConfigName = "fleet.config.json"
	HiddenDir  = ".fleet"
)

// LoadConfig reads the config at path, or the one that FindConfig finds if path is "".
// A logRoot that is given overrides the config's, and needs no config. In the config, "~" is userHome.
func LoadConfig(path, logRoot, userHome string) (Config, error) {
	named := path != ""
	if !named {
		path = FindConfig(userHome)
	}
	config := Config{Cycle: DefaultCycle, Stale: DefaultStale}
	if path != "" {
		var err error
		config, err = readConfig(path, userHome)
		if err != nil {
			return config, err
		}
	}
	switch {
	case logRoot != "":
		root, err := filepath.Abs(logRoot)
		// Another run's config, found in some directory above, would name the wrong repositories.
		isForRun := named || file.SameDir(root, string(config.Root)) || path == configIn(workDir())
		if !isForRun {
			config = Config{Cycle: DefaultCycle, Stale: DefaultStale}
		}
		config.Root = Dir(root)
		return config, err
	case path == "":
		err := errors.New("no " + ConfigName + " is here, above here or in this repository's main worktree")
		return config, message.WithHint(err, `run "swarph fleet init", or give --config FILE or --log-root DIR`)
	case config.Root == "":
		return config, fmt.Errorf(`%s has no "logRoot"`, path)
	}
	return config, nil
}

// FindConfig returns the config that serves the working directory, or "". It looks up to
// the top of the worktree, then in the main worktree, and then above both.
func FindConfig(userHome string) string {
	here := workDir()
	if here == "" {
		return ""
	}
	top := git.Top(here)
	home := git.Home(here)
	upwards := withParents(here)
	inWorktree := slices.Index(upwards, top) + 1

	for _, dir := range upwards[:inWorktree] {
		path := configIn(dir)
		if path != "" {
			return originalOf(path, top, home, userHome)
		}
	}
	for _, dir := range slices.Concat([]string{home}, upwards[inWorktree:], withParents(home)) {
		path := configIn(dir)
		// Anyone can leave a file in a directory such as /tmp.
		if path != "" && (dir == here || dir == home || isOwnFile(path)) {
			return path
		}
	}
	return ""
}

// workDir is the working directory with its links resolved, or "" if it is gone.
func workDir() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	return file.RealPath(dir)
}

// withParents lists a directory and each one above it.
func withParents(dir string) []string {
	var dirs []string
	for dir != "" && !slices.Contains(dirs, dir) {
		dirs = append(dirs, dir)
		dir = filepath.Dir(dir)
	}
	return dirs
}

// configIn returns a directory's own config, or "".
func configIn(dir string) string {
	if dir == "" {
		return ""
	}
	for _, path := range []string{filepath.Join(dir, ConfigName), filepath.Join(dir, HiddenDir, ConfigName)} {
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return ""
}

// originalOf returns the main worktree's config in place of a linked worktree's copy. A config
// that is committed is checked out in every worktree, and each copy's logRoot would lead to
// a different run. A copy whose run has already begun is kept.
func originalOf(path, top, home, userHome string) string {
	inside, err := filepath.Rel(top, path)
	original := filepath.Join(home, inside)
	if err != nil || original == path || !file.Exists(original) {
		return path
	}
	copied, err := readConfig(path, userHome)
	if err == nil && file.Exists(copied.Root.Heartbeats()) {
		return path
	}
	return original
}

func isOwnFile(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
