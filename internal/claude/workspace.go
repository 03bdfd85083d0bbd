package claude

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

const addDirFlag = "--add-dir"

// Workspace is what a person has changed, for one session only, in the directories that
// the client may use beside its own.
type Workspace struct{ Added, Removed []string }

// ReadWorkspace reads what /add-dir and /permissions have printed from a time on. The
// newest word on each directory holds.
func ReadWorkspace(transcript string, since time.Time) (w Workspace, err error) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	change := regexp.MustCompile(`(?m)^(Added|Removed) (?:directory )?(/.*) ` +
		`(?:as a working directory for this session|to workspace for this session|from workspace)`)

	_, err = readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if writtenBefore(entry, since) {
			return false
		}
		printed, isOutput := strings.CutPrefix(commandText(entry), commandOutput)
		if !isOutput {
			return true
		}
		for _, match := range slices.Backward(change.FindAllStringSubmatch(styles.ReplaceAllString(printed, ""), -1)) {
			w.take(match[1], match[2])
		}
		return true
	})
	slices.Reverse(w.Added)
	return w, err
}

func (w *Workspace) take(verb, dir string) {
	switch {
	case slices.Contains(w.Added, dir), slices.Contains(w.Removed, dir):
		// A newer line has been read.
	case verb == "Added":
		w.Added = append(w.Added, dir)
	default:
		w.Removed = append(w.Removed, dir)
	}
}

// Apply turns the flags of a client that was launched in a directory into those that
// bring it back with this workspace.
func (w Workspace) Apply(launched []Flag, launchDir string) []Flag {
	if len(w.Added)+len(w.Removed) == 0 {
		return launched
	}
	wasRemoved := func(given string) bool {
		isGiven := func(removed string) bool { return file.SameDir(removed, fullPath(given, launchDir)) }
		return slices.ContainsFunc(w.Removed, isGiven)
	}
	dirs := append(slices.DeleteFunc(givenDirs(launched), wasRemoved), w.Added...)
	flags := withoutFlags(slices.Clone(launched), addDirFlag)
	if len(dirs) == 0 {
		return flags
	}
	return slices.Insert(flags, 0, append(Flag{addDirFlag}, dirs...))
}

// LaunchedDirs returns the directory in which a client was launched, and each that --add-dir names.
func LaunchedDirs(flags []Flag, launchDir string) []string {
	dirs := []string{launchDir}
	for _, given := range givenDirs(flags) {
		dirs = append(dirs, fullPath(given, launchDir))
	}
	return dirs
}

func givenDirs(flags []Flag) (dirs []string) {
	for _, flag := range flags {
		if flag.Name() == addDirFlag {
			dirs = append(dirs, flag.Values()...)
		}
	}
	return dirs
}

func fullPath(given, launchDir string) string {
	if filepath.IsAbs(given) {
		return given
	}
	return filepath.Join(launchDir, given)
}
