package installer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"swarph/bundles"
	"swarph/internal/jsondoc"
)

// Diff describes what Apply would write, as a unified diff that is safe to print. A secret can be
// anywhere in a user's file, so the settings show only swarph's own values, with "…" for any
// other. A script is shown whole as it will be, and never as it was.
func (c Change) Diff() string {
	var text strings.Builder
	for _, e := range c.edits {
		text.WriteString(e.preview)
	}
	return text.String()
}

func previewScript(e edit) string {
	var note string
	if e.before.exists() {
		note = fmt.Sprintf("replace %s\n", e.before.path)
	}
	if oldMode := e.before.modeOr(e.mode); oldMode != e.mode {
		note += fmt.Sprintf("mode %o => %o %s\n", oldMode, e.mode, e.before.path)
	}
	return note + unifiedDiff("/dev/null", nil, e.before.path, e.after)
}

// previewSettings compares the settings before and after a change to some bundles.
func (t Target) previewSettings(file snapshot, before, after jsondoc.Doc, changed []bundles.Bundle) string {
	isShown := func(value jsondoc.Value) bool { return t.isOwnValue(value, changed) }
	if !file.exists() {
		return unifiedDiff("/dev/null", nil, file.path, after.Masked(isShown))
	}
	oldText := before.Masked(isShown)
	if jsondoc.Blank(file.text) {
		oldText = file.text
	}
	return unifiedDiff(file.path, oldText, file.path, after.Masked(isShown))
}

// isOwnValue reports whether a value is one that swarph writes for one of the bundles.
func (t Target) isOwnValue(value jsondoc.Value, list []bundles.Bundle) bool {
	isOwnEntry := func(entry jsondoc.Value) bool {
		command := entry.Member("command").Str
		return slices.ContainsFunc(list, func(b bundles.Bundle) bool { return t.runs(command, b) })
	}
	switch value.Key {
	case "type", "command", "timeout":
		return isOwnEntry(value.Parent())
	case "matcher":
		return slices.ContainsFunc(value.Parent().Member("hooks").Children(), isOwnEntry)
	default:
		return false
	}
}

func unifiedDiff(oldName string, oldText []byte, newName string, newText []byte) string {
	// The first line only repeats the names.
	_, unified, _ := bytes.Cut(diff.Diff(oldName, oldText, newName, newText), []byte("\n"))
	return string(unified)
}
