// Package bundles describes what can be installed: a script, and the hook
// events that run it.
package bundles

import (
	"fmt"
	"slices"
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

// The names of the built-in bundles.
const (
	ActivityMarkerName = "activity-marker"
	SessionEventsName  = "session-events"
)

const builtInTimeoutSeconds = 5

// BuiltIn returns the bundles that come with swarph, for the binary at an absolute path.
func BuiltIn(binary string) []Bundle {
	return []Bundle{ActivityMarker(binary), SessionEvents(binary)}
}

// ActivityMarker is the bundle that refreshes a cell's marker, for the swarph binary at an absolute path.
func ActivityMarker(binary string) Bundle {
	return Bundle{
		Name:           ActivityMarkerName,
		Description:    "Refreshes the cell's liveness marker on every tool call and when a turn ends",
		ScriptName:     ActivityMarkerName + ".sh",
		Script:         activityScript.running(binary),
		Bindings:       []Binding{{Event: "PreToolUse"}, {Event: "Stop"}, {Event: "StopFailure"}},
		TimeoutSeconds: builtInTimeoutSeconds,
	}
}

// SessionEvents is the bundle that journals how a session starts and ends, for the swarph binary at an absolute path.
func SessionEvents(binary string) Bundle {
	return Bundle{
		Name:           SessionEventsName,
		Description:    "Records how each session starts and ends, to tell a person's exit from a kill",
		ScriptName:     SessionEventsName + ".sh",
		Script:         sessionScript.running(binary),
		Bindings:       []Binding{{Event: "SessionStart"}, {Event: "SessionEnd"}},
		TimeoutSeconds: builtInTimeoutSeconds,
	}
}

// IsBuiltIn reports whether the bundle has the name of one that comes with swarph.
func (b Bundle) IsBuiltIn() bool {
	return slices.Contains([]string{ActivityMarkerName, SessionEventsName}, b.Name)
}

// Async reports whether the client is to carry on without waiting for the script.
// That keeps the hook off the path of a tool call and of a session's start. The end of
// a turn or a session waits, because the client kills what still runs when it exits.
func (b Bundle) Async(binding Binding) bool {
	return b.IsBuiltIn() && (binding.Event == "PreToolUse" || binding.Event == "SessionStart")
}

// script is a built-in bundle's script: the text before and after the path of swarph.
type script struct{ head, tail string }

var (
	activityScript = script{
		head: `#!/bin/sh
# swarph activity-marker, format 1. "swarph hooks install" rewrites this file.
# Any output or other exit code would disturb the turn, even with swarph gone.
exec >/dev/null 2>&1
`,
		tail: " hooks touch-activity\nexit 0\n",
	}
	sessionScript = script{
		head: `#!/bin/sh
# swarph session-events, format 1. "swarph hooks install" rewrites this file.
# Any output or other exit code would disturb the session, even with swarph gone.
exec >/dev/null 2>&1
`,
		tail: " hooks record-session\nexit 0\n",
	}
)

func (s script) running(binary string) []byte {
	return fmt.Append(nil, s.head, command.Quote(binary), s.tail)
}

// BinaryOf returns the swarph binary that an installed script of a built-in bundle runs.
// It reports false for a script that this program did not write.
func BinaryOf(text []byte) (string, bool) {
	for _, s := range []script{activityScript, sessionScript} {
		rest, hasHead := strings.CutPrefix(string(text), s.head)
		quoted, hasTail := strings.CutSuffix(rest, s.tail)
		if hasHead && hasTail {
			return command.Unquote(quoted, "")
		}
	}
	return "", false
}
