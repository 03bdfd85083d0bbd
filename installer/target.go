// Package installer adds and removes a bundle's entries in Claude Code's
// settings.json. Every other byte of the file is kept, and a file that the
// client would not load, or that is ambiguous, is refused and left as it is.
package installer

import (
	"path/filepath"
	"strings"

	"swarph/bundles"
	"swarph/internal/command"
	"swarph/internal/file"
)

// Target is where bundles are installed. Both paths are absolute.
type Target struct {
	// Home holds .swarph, with the scripts, the backups and the lock.
	Home string
	// Settings is the settings.json to edit. It may be missing or a link.
	Settings string
}

// own is a path in swarph's own directory.
func (t Target) own(names ...string) string {
	return filepath.Join(t.Home, ".swarph", filepath.Join(names...))
}

// ScriptPath is where a bundle's script is installed.
func (t Target) ScriptPath(b bundles.Bundle) string { return t.own("hooks", b.ScriptName) }

// command is what settings.json runs for a bundle.
func (t Target) command(b bundles.Bundle) string { return command.Word(t.ScriptPath(b)) }

// runs reports whether a command is the bundle's script, however it is spelt.
// The Python swarph writes the path unquoted and with links resolved.
func (t Target) runs(line string, b bundles.Bundle) bool {
	word, _ := command.Unquote(line, t.Home)
	return t.isScript(line, b) || t.isScript(word, b)
}

// shellRuns reports whether a shell that is given the command runs the bundle's script.
func (t Target) shellRuns(line string, b bundles.Bundle) bool {
	if line == t.command(b) {
		return true
	}
	word, isOneWord := command.Unquote(line, t.Home)
	// Outside quotes, a shell splits the value of $HOME at its spaces.
	filledIn := strings.NewReplacer("${HOME}", t.Home, "$HOME", t.Home).Replace(line)
	_, staysOneWord := command.Unquote(filledIn, t.Home)
	return isOneWord && staysOneWord && t.isScript(word, b)
}

func (t Target) isScript(path string, b bundles.Bundle) bool {
	hasItsName := filepath.IsAbs(path) && filepath.Base(path) == b.ScriptName
	return hasItsName && file.SameDir(filepath.Dir(path), filepath.Dir(t.ScriptPath(b)))
}
