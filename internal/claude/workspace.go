package claude

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

// AddDirFlag gives the client directories to use beside its own.
const AddDirFlag = "--add-dir"

// Workspace is what a person has changed, for one session only, in the directories that
// the client may use beside its own.
type Workspace struct{ Added, Removed []string }

// ReadWorkspace reads what /add-dir and /permissions have printed from a time on. The
// newest word on each directory holds.
func ReadWorkspace(transcript string, since time.Time) (w Workspace, err error) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	// A line that goes on to qualify the grant does not fit.
	change := regexp.MustCompile(`(?m)^(Added|Removed) (?:directory )?(/.*) ` +
		`(?:as a working directory for this session|to workspace for this session|from workspace)(?: · |<|$)`)

	// A command's output is newer than the command, and so is read first.
	printed := ""
	_, err = readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if writtenBefore(entry, since) {
			return false
		}
		text := commandText(entry)
		if isCommand(text, "/add-dir") || isCommand(text, "/permissions") {
			for _, match := range slices.Backward(change.FindAllStringSubmatch(printed, -1)) {
				w.take(match[1], match[2])
			}
		}
		printed = ""
		if output, isOutput := strings.CutPrefix(text, commandOutput); isOutput {
			printed = styles.ReplaceAllString(output, "")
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
func (w Workspace) Apply(launched []Flag, launchDir, home string) []Flag {
	if len(w.Added)+len(w.Removed) == 0 {
		return launched
	}
	wasRemoved := func(given string) bool {
		isGiven := func(removed string) bool { return file.SameDir(removed, fullPath(given, launchDir, home)) }
		return slices.ContainsFunc(w.Removed, isGiven)
	}
	dirs := append(slices.DeleteFunc(givenDirs(launched), wasRemoved), w.Added...)
	flags := withoutFlags(slices.Clone(launched), AddDirFlag)
	if len(dirs) == 0 {
		return flags
	}
	return slices.Insert(flags, 0, append(Flag{AddDirFlag}, dirs...))
}

// LaunchedDirs returns the directory in which a client was launched, and each that --add-dir names.
func LaunchedDirs(flags []Flag, launchDir, home string) []string {
	dirs := []string{launchDir}
	for _, given := range givenDirs(flags) {
		dirs = append(dirs, fullPath(given, launchDir, home))
	}
	return dirs
}

func givenDirs(flags []Flag) (dirs []string) {
	for _, flag := range flags {
		if flag.Name() == AddDirFlag {
			dirs = append(dirs, flag.Values()...)
		}
	}
	return dirs
}

// fullPath is "" for a path that cannot be expanded, which then names no directory.
func fullPath(given, launchDir, home string) string {
	path, _ := file.Expand(given, launchDir, home)
	return path
}
