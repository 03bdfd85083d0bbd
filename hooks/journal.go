package hooks

import (
	"bytes"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"swarph/cellyaml"
	"swarph/internal/file"
)

const (
	journalSuffix = ".jsonl"
	// lineStart opens every line. It cannot occur inside one, where quotes are
	// escaped, so it also finds an entry that was appended to a torn line.
	lineStart = `{"v":`
)

// Each line states its own format. A reader of format 1 takes every line for activity,
// so a session's start and end are in format 2, which such a reader passes over.
const (
	activityFormat = 1
	sessionFormat  = 2
)

func journalDir(env Env) string { return under(env.StateDir(), "activity") }

func journalPath(env Env, role cellyaml.Role) string {
	return under(journalDir(env), string(role)+journalSuffix)
}

type textField struct {
	key   string
	value *string
}

// textFields names the journal's text fields, for writing and for reading. It spares
// a process as short as the hook the warm-up of encoding/json.
func (e *Entry) textFields() []textField {
	return []textField{
		{"event", (*string)(&e.Event)},
		{"source", (*string)(&e.StartSource)},
		{"reason", (*string)(&e.EndReason)},
		{"terminal", (*string)(&e.Terminal)},
		{"session_id", &e.SessionID},
		{"entrypoint", &e.Entrypoint},
		{"agent_id", &e.AgentID},
		{"tool_name", &e.Tool},
		{"tool_use_id", &e.ToolUseID},
		{"error", &e.APIError},
		{"transcript_path", &e.Transcript},
		{"tmux_socket", &e.TmuxSocket},
		{"tmux_pane", &e.TmuxPane},
		{"project_dir", &e.ProjectDir},
		{"cell_file", &e.CellFile},
		{"marker", &e.Marker},
	}
}

func startLine(format int, at time.Time) []byte {
	return fmt.Appendf(nil, `%s%d,"time":%q`, lineStart, format, at.UTC().Format(time.RFC3339Nano))
}

func appendText(line []byte, key, value string) []byte {
	if value == "" {
		return line
	}
	return gjson.AppendJSONString(fmt.Appendf(line, ",%q:", key), value)
}

func (e *Entry) encode() []byte {
	format := sessionFormat
	if e.Event.IsActivity() {
		format = activityFormat
	}
	line := startLine(format, e.Time)
	for _, field := range e.textFields() {
		line = appendText(line, field.key, *field.value)
	}
	if e.markerInTemp {
		line = append(line, `,"marker_in_tmpdir":true`...)
	}
	if e.PID != 0 {
		line = fmt.Appendf(line, `,"pid":%d`, e.PID)
	}
	if e.PIDStart != 0 {
		line = fmt.Appendf(line, `,"pid_start":%d`, e.PIDStart)
	}
	if e.BackgroundTasks != nil {
		line = fmt.Appendf(line, `,"background_tasks":%d`, *e.BackgroundTasks)
	}
	if e.ScheduledWakeUps != nil {
		line = fmt.Appendf(line, `,"scheduled_wake_ups":%d`, *e.ScheduledWakeUps)
	}
	return append(line, '}')
}

// wholeObject returns the last object on a line, unless it is torn or in an unknown format.
func wholeObject(line []byte) (gjson.Result, bool) {
	start := bytes.LastIndex(line, []byte(lineStart))
	if start < 0 || !gjson.ValidBytes(line[start:]) {
		return gjson.Result{}, false
	}
	object := gjson.ParseBytes(line[start:])
	format := object.Get("v").Num
	return object, format == activityFormat || format == sessionFormat
}

func decodeEntry(object gjson.Result) Entry {
	var e Entry
	fields := e.textFields()
	for key, value := range object.ForEach {
		switch key.Str {
		case "time":
			e.Time, _ = time.Parse(time.RFC3339Nano, value.Str)
		case "pid":
			e.PID = int(value.Int())
		case "pid_start":
			e.PIDStart = value.Int()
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
	}
	return e
}

// ReadJournal calls visit with a role's activity, from the last entry written, until
// visit returns false or limit bytes have been read. It passes over torn lines, and
// over a session's start and end. Hooks run side by side, so neighbours may be out
// of order in time.
func ReadJournal(env Env, role cellyaml.Role, limit int64, visit func(Entry) bool) error {
	return ReadAllEvents(env, role, limit, func(e Entry) bool {
		if !e.Event.IsActivity() {
			return true
		}
		return visit(e)
	})
}

// ReadAllEvents is ReadJournal with the entries of SessionStart and SessionEnd too.
// Those are no sign of life or progress; see Event.IsActivity.
func ReadAllEvents(env Env, role cellyaml.Role, limit int64, visit func(Entry) bool) error {
	return file.LogBackward(journalPath(env, role), limit, func(line []byte) bool {
		object, ok := wholeObject(line)
		if !ok {
			return true
		}
		entry := decodeEntry(object)
		if entry.Time.IsZero() {
			return true
		}
		return visit(entry)
	})
}
