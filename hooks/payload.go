package hooks

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

const (
	payloadLimit = 256 << 10
	// payloadPatience leaves time to journal without a payload that never comes.
	payloadPatience = 500 * time.Millisecond
	// maxField is longer than any path. A longer value is not what it claims to be.
	maxField = 4096
)

// readPayload returns what arrives on stdin within the limits of size and time.
// It reads nothing from a terminal or any other device.
func readPayload(stdin *os.File) []byte {
	fd := int(stdin.Fd())
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFCHR {
		return nil
	}
	payload := make([]byte, 0, 4<<10)
	deadline := time.Now().Add(payloadPatience)
	for len(payload) < payloadLimit && time.Now().Before(deadline) {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(time.Until(deadline).Milliseconds())+1)
		if ready == 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		if len(payload) == cap(payload) {
			payload = slices.Grow(payload, payloadLimit-len(payload))
		}
		n, _ := unix.Read(fd, payload[len(payload):min(cap(payload), payloadLimit)])
		if n <= 0 {
			break
		}
		payload = payload[:len(payload)+n]
	}
	return payload
}

// takePayload copies in the payload's top-level fields. One that runs to the end
// of the text may have been cut there, and stays unknown.
func (e *Entry) takePayload(payload []byte) {
	object := gjson.ParseBytes(payload)
	if !object.IsObject() {
		return
	}
	object.ForEach(func(key, value gjson.Result) bool {
		if value.Index+len(value.Raw) >= len(payload) {
			return false
		}
		if len(value.Str) > maxField {
			return true
		}
		switch key.Str {
		case "hook_event_name":
			e.Event = Event(value.Str)
		case "source":
			e.StartSource = StartSource(value.Str)
		case "reason":
			e.EndReason = EndReason(value.Str)
		case "session_id":
			e.SessionID = value.Str
		case "transcript_path":
			e.Transcript = value.Str
		case "agent_id":
			e.AgentID = value.Str
		case "tool_name":
			e.Tool = value.Str
		case "tool_use_id":
			e.ToolUseID = value.Str
		case "error":
			e.APIError = value.Str
		case "background_tasks":
			e.BackgroundTasks = count(value)
		case "session_crons":
			e.ScheduledWakeUps = count(value)
		}
		return true
	})
	// Other events have keys of these names, and their values can be free text.
	if e.Event != SessionStart {
		e.StartSource = ""
	}
	if e.Event != SessionEnd {
		e.EndReason = ""
	}
}

func count(list gjson.Result) *int {
	if !list.IsArray() {
		return nil
	}
	return new(int(list.Get("#").Int()))
}
