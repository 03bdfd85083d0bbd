package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/proc"
)

const clientName = "claude"

func isRuntime(program string) bool { return matches(filepath.Base(program), "node nodejs bun") }

// splitProgram prefers the name that the client was run by, which outlasts an
// upgrade, to the versioned file behind it.
func splitProgram(started proc.Launch, dir string) (program, args []string) {
	name := started.Args[0]
	switch {
	case !strings.Contains(name, "/"):
		name = command.Find(name, started.Getenv("PATH"))
	case !filepath.IsAbs(name):
		name = filepath.Join(dir, name)
	}
	if !filepath.IsAbs(name) || !file.Exists(name) {
		name = started.Executable
	}
	if isRuntime(name) && len(started.Args) > 1 {
		return []string{name, started.Args[1]}, started.Args[2:]
	}
	return []string{name}, started.Args[1:]
}

// findProgram returns the old client's program or, if an upgrade has moved that,
// its successor. It returns nil when there is none.
func (r Request) findProgram(loginPath string) []string {
	old := r.Launch.Program
	gone := func(path string) bool {
		return !file.Exists(path) && (filepath.IsAbs(path) || !file.Exists(filepath.Join(r.Dir, path)))
	}
	if len(old) > 0 && !slices.ContainsFunc(old, gone) {
		return old
	}
	var places []string
	if len(old) > 0 {
		places = []string{
			command.Find(clientName, r.Launch.Path),
			command.Find(clientName, filepath.Join(r.userHome(), ".local/bin")),
			otherVersion(old[len(old)-1]),
		}
	}
	for _, found := range append(places, command.Find(clientName, loginPath)) {
		if filepath.IsAbs(found) {
			return []string{found}
		}
	}
	return nil
}

// otherVersion returns the newest program whose path differs only in a version
// number, as under the native installer, nvm and Homebrew.
func otherVersion(program string) (newest string) {
	parts := strings.Split(program, "/")
	for i, part := range parts {
		if matches(part, "[0-9]*.[0-9]* v[0-9]*.[0-9]*") {
			parts[i] = "*[0-9].[0-9]*"
		}
	}
	var newestTime time.Time
	found, _ := filepath.Glob(strings.Join(parts, "/"))
	for _, path := range found {
		info, err := os.Stat(path)
		isProgram := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		if isProgram && !info.ModTime().Before(newestTime) {
			newest, newestTime = path, info.ModTime()
		}
	}
	return newest
}

// renewPath returns the old PATH, with each directory that has gone replaced by its
// successor on the login shell's. A version manager's goes with a reboot or an upgrade.
func renewPath(old, login string) string {
	dirs := filepath.SplitList(old)
	for i, dir := range dirs {
		if !isStale(dir) {
			continue
		}
		for _, offered := range filepath.SplitList(login) {
			if isSuccessor(offered, dir) && file.Exists(offered) {
				dirs[i] = offered
				break
			}
		}
	}
	return strings.Join(dirs, ":")
}

// isSuccessor reports whether two paths differ, and only in their numbers.
func isSuccessor(path, old string) bool {
	dropDigit := func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}
	return path != old && strings.Map(dropDigit, path) == strings.Map(dropDigit, old)
}
