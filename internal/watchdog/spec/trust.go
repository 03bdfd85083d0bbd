package spec

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// checkOwner is an error if another user may have written a file. Root may own it, as it
// owns the files that Nix's home-manager links into a home.
func checkOwner(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || (int(stat.Uid) != os.Geteuid() && stat.Uid != 0) {
		return errors.New("another user owns the file")
	}
	if info.Mode()&0o002 != 0 {
		return errors.New("anyone may write to the file")
	}
	return nil
}

// checkCellFile is an error if a registered file may be another user's, or may have come
// with a clone.
func checkCellFile(env hooks.Env, path, cellDir string) error {
	if err := checkOwner(path); err != nil {
		return err
	}
	steps := route(path)
	target := steps[len(steps)-1]
	if filepath.Base(target) == cellyaml.Name && !file.SameDir(filepath.Dir(target), env.RegistryDir()) {
		return errors.New("it is " + target + ", which can come with a clone")
	}
	// A cell in the home directory has the registry within it, and a home is no clone.
	cellHoldsHome := passesThrough(route(env.Home()), cellDir)
	if passesThrough(steps, cellDir) && !cellHoldsHome {
		return errors.New("it is reached through the cell's own directory")
	}
	return nil
}

func passesThrough(steps []string, dir string) bool {
	return slices.ContainsFunc(steps, func(step string) bool { return file.SameDir(step, dir) })
}

// route lists every place that the kernel passes on its way to a file, ending with the
// file. The real path alone would not show a link that leads in and out again.
func route(path string) (steps []string) {
	const maxLinks = 40 // As in Linux.
	here, ahead, links := "/", strings.Split(path, "/"), 0
	for len(ahead) > 0 {
		next := filepath.Join(here, ahead[0])
		ahead = ahead[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			here = next
		} else {
			links++
			ahead = append(strings.Split(target, "/"), ahead...)
			if filepath.IsAbs(target) {
				here = "/"
			}
		}
		steps = append(steps, here)
	}
	return steps
}
