package hooks

import (
	"bytes"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"swarph/cellyaml"
	"swarph/internal/file"
)

// Event is the name of a Claude Code hook event.
type Event string

// The events that refresh a marker.
const (
	PreToolUse  Event = "PreToolUse"
	Stop        Event = "Stop"
	StopFailure Event = "StopFailure"
)

// Entry is one run of the hook. A field that the hook could not learn is zero.
// An entry never holds a prompt, a tool's input or other environment.
type Entry struct {
	// Time is when the hook ran. The client does not wait for it on PreToolUse, so
	// that can be a little after the session's next event.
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
	Marker           string

	markerInTemp bool
}

const (
	journalSuffix = ".jsonl"
	// lineStart opens every line. It cannot occur inside one, where quotes are
	// escaped, so it also finds an entry that was appended to a torn line.
	lineStart = `{"v":1,`
)

func journalDir(env Env) string { return under(env.StateDir(), "activity") }

func journalPath(env Env, role cellyaml.Role) string {
	return under(journalDir(env), string(role)+journalSuffix)
}

type textField struct {
	key   string
	value *string
}

// textFields is the journal's format, shared by both directions. It spares a
// process this short the warm-up of encoding/json.
func (e *Entry) textFields() [13]textField {
	return [...]textField{
		{"event", (*string)(&e.Event)}, {"session_id", &e.SessionID}, {"entrypoint", &e.Entrypoint},
		{"agent_id", &e.AgentID}, {"tool_name", &e.Tool}, {"tool_use_id", &e.ToolUseID}, {"error", &e.APIError},
		{"transcript_path", &e.Transcript}, {"tmux_socket", &e.TmuxSocket}, {"tmux_pane", &e.TmuxPane},
		{"project_dir", &e.ProjectDir}, {"cell_file", &e.CellFile}, {"marker", &e.Marker},
	}
}

func startLine(at time.Time) []byte {
	line := append(make([]byte, 0, 1024), lineStart+`"time":"`...)
	return append(at.UTC().AppendFormat(line, time.RFC3339Nano), '"')
}

func appendText(line []byte, key, value string) []byte {
	if value == "" {
		return line
	}
	return gjson.AppendJSONString(append(line, `,"`+key+`":`...), value)
}

func (e *Entry) encode() []byte {
	line := startLine(e.Time)
	for _, field := range e.textFields() {
		line = appendText(line, field.key, *field.value)
	}
	if e.markerInTemp {
		line = append(line, `,"marker_in_tmpdir":true`...)
	}
	if e.PID != 0 {
		line = append(line, `,"pid":`+strconv.Itoa(e.PID)...)
	}
	if e.BackgroundTasks != nil {
		line = append(line, `,"background_tasks":`+strconv.Itoa(*e.BackgroundTasks)...)
	}
	if e.ScheduledWakeUps != nil {
		line = append(line, `,"scheduled_wake_ups":`+strconv.Itoa(*e.ScheduledWakeUps)...)
	}
	return append(line, '}')
}

// wholeObject returns the last object on a line, unless it is torn.
func wholeObject(line []byte) (gjson.Result, bool) {
	start := bytes.LastIndex(line, []byte(lineStart))
	if start < 0 || !gjson.ValidBytes(line[start:]) {
		return gjson.Result{}, false
	}
	return gjson.ParseBytes(line[start:]), true
}

func decodeEntry(object gjson.Result) (e Entry) {
	fields := e.textFields()
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "time":
			e.Time, _ = time.Parse(time.RFC3339Nano, value.Str)
		case "pid":
			e.PID = int(value.Int())
		case "background_tasks":
			e.BackgroundTasks = new(int(value.Int()))
		case "scheduled_wake_ups":
			e.ScheduledWakeUps = new(int(value.Int()))
		case "marker_in_tmpdir":
			e.markerInTemp = value.Bool()
		default:
			for _, field := range fields {
				if field.key == key.Str {
					*field.value = value.Str
				}
			}
		}
		return true
	})
	return e
}

// ReadJournal calls visit with a role's entries, from the last one written, until
// visit returns false or limit bytes have been read. Torn lines are passed over.
// Hooks run side by side, so neighbours may be out of order in time.
func ReadJournal(env Env, role cellyaml.Role, limit int64, visit func(Entry) bool) error {
	return file.LogBackward(journalPath(env, role), limit, func(line []byte) bool {
		object, ok := wholeObject(line)
		if !ok {
			return true
		}
		entry := decodeEntry(object)
		return entry.Time.IsZero() || visit(entry)
	})
}
