// Package bundles describes what can be installed: a script, and the hook
// events that run it.
package bundles

import (
	"strings"

	"swarph/internal/command"
)

// Binding runs a bundle's script on one event. An empty matcher matches all.
type Binding struct {
	Event   string `json:"event"`
	Matcher string `json:"matcher"`
}

// Bundle is a script and its bindings.
type Bundle struct {
	Name        string
	Description string
	// ScriptName is the script's file name in the hooks directory.
	ScriptName string
	Script     []byte
	Bindings   []Binding
	// TimeoutSeconds is how long the client waits for the script. Zero leaves
	// that to the client.
	TimeoutSeconds int
}

// ActivityMarkerName is the name of the built-in bundle.
const ActivityMarkerName = "activity-marker"

const (
	scriptHead = `#!/bin/sh
# swarph activity-marker, format 1. "swarph hooks install" rewrites this file.
# Any output or other exit code would disturb the turn, even with swarph gone.
exec >/dev/null 2>&1
`
	scriptTail = ` hooks touch-activity
exit 0
`
)

// ActivityMarker is the built-in bundle, for the swarph binary at an absolute path.
func ActivityMarker(binary string) Bundle {
	return Bundle{
		Name:           ActivityMarkerName,
		Description:    "Refreshes the cell's liveness marker on every tool call and when a turn ends",
		ScriptName:     ActivityMarkerName + ".sh",
		Script:         []byte(scriptHead + command.Quote(binary) + scriptTail),
		Bindings:       []Binding{{Event: "PreToolUse"}, {Event: "Stop"}, {Event: "StopFailure"}},
		TimeoutSeconds: 5,
	}
}

// Async reports whether the client is to carry on without waiting for the script.
// That takes the marker off each tool call's path. A turn's end waits for it, since
// "claude -p" kills what is still running when it exits.
func (b Bundle) Async(binding Binding) bool {
	return b.Name == ActivityMarkerName && binding.Event == "PreToolUse"
}

// BinaryOf returns the swarph binary that an installed activity-marker script runs.
// It reports false for a script that this program did not write.
func BinaryOf(script []byte) (string, bool) {
	rest, head := strings.CutPrefix(string(script), scriptHead)
	quoted, tail := strings.CutSuffix(rest, scriptTail)
	binary, word := command.Unquote(quoted, "")
	return binary, head && tail && word
}
