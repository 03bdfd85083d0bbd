package hooks

import "time"

// Event is the name of a Claude Code hook event.
type Event string

// The events that refresh a marker.
const (
	PreToolUse  Event = "PreToolUse"
	Stop        Event = "Stop"
	StopFailure Event = "StopFailure"
)

// The events of the session-events bundle. They are journalled, and refresh no marker.
const (
	SessionStart Event = "SessionStart"
	SessionEnd   Event = "SessionEnd"
)

// IsActivity reports whether the event shows a session at work. A start or an end does not.
func (e Event) IsActivity() bool { return e != SessionStart && e != SessionEnd }

// StartSource is how a session began, in the client's word, such as "startup" or "resume".
type StartSource string

// EndReason is why a session ended, in the client's word. A newer client may have others.
type EndReason string

// The reasons of a SessionEnd. For a signal, a closed terminal or the end of "claude -p", it is "other".
const (
	// EndedAtPrompt is /exit, or Ctrl-C or Ctrl-D twice.
	EndedAtPrompt EndReason = "prompt_input_exit"
	// EndedByLogout is /logout.
	EndedByLogout EndReason = "logout"
	// EndedByClear and EndedByResume end a conversation. The client goes on with another.
	EndedByClear  EndReason = "clear"
	EndedByResume EndReason = "resume"
)

// Terminal says whether a client had a controlling terminal when an event was journalled.
// It is "" if that is not known.
type Terminal string

// A client has no terminal once its pane or its tmux server has gone, or if it never had one.
const (
	TerminalPresent Terminal = "present"
	TerminalAbsent  Terminal = "absent"
)

// Entry is one run of the hook. A field that the hook could not learn is zero.
// An entry never holds a prompt, a tool's input or other environment.
type Entry struct {
	// Time is when the hook ran. The client does not wait for it on PreToolUse and
	// SessionStart, so that can be a little after the session's next event.
	Time       time.Time
	Event      Event
	SessionID  string
	PID        int
	Entrypoint string
	// AgentID is set when the event is a subagent's.
	AgentID   string
	Tool      string
	ToolUseID string
	APIError  string
	// BackgroundTasks is nil when the count is unknown.
	BackgroundTasks *int
	// ScheduledWakeUps counts the timers that would start another turn. It is nil when unknown.
	ScheduledWakeUps *int
	Transcript       string
	TmuxSocket       string
	TmuxPane         string
	ProjectDir       string
	CellFile         string
	// Marker is the marker that the hook refreshed. A SessionStart or SessionEnd has none.
	Marker string

	// StartSource is set on a SessionStart, and EndReason on a SessionEnd.
	StartSource StartSource
	EndReason   EndReason
	// Terminal and PIDStart are set on both. PIDStart tells the client from another process
	// with its pid: clock ticks since boot on Linux, microseconds since 1970 on macOS.
	Terminal Terminal
	PIDStart int64

	markerInTemp bool
}
