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
	// payloadPatience is short enough to leave time for the journal if the payload never comes.
	payloadPatience = 500 * time.Millisecond
	// maxField is longer than any path. A longer value is not what it claims to be.
	maxField = 4096
)

// readPayload returns what arrives on stdin within the limits of size and time.
// It reads nothing from a terminal or any other device.
func readPayload(stdin *os.File) []byte {
	fd := int(stdin.Fd())
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFCHR {
		return nil
	}
	var payload []byte
	chunk := make([]byte, 16<<10)
	deadline := time.Now().Add(payloadPatience)
	for len(payload) < payloadLimit && awaitInput(fd, deadline) {
		n, _ := unix.Read(fd, chunk)
		if n <= 0 {
			break
		}
		if len(payload) > 0 {
			// Most payloads come in one chunk. Make room for any other once, not again and again.
			payload = slices.Grow(payload, payloadLimit+len(chunk)-len(payload))
		}
		payload = append(payload, chunk[:n]...)
	}
	return payload[:min(len(payload), payloadLimit)]
}

// awaitInput waits until a read would not block, and reports false if the deadline comes first.
func awaitInput(fd int, deadline time.Time) bool {
	input := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for time.Now().Before(deadline) {
		ready, err := unix.Poll(input, int(time.Until(deadline).Milliseconds())+1)
		if ready != 0 && !errors.Is(err, unix.EINTR) {
			return true
		}
	}
	return false
}

// takePayload copies in the payload's top-level fields. One that runs to the end
// of the text may have been cut there, and stays unknown.
func (e *Entry) takePayload(payload []byte) {
	object := gjson.ParseBytes(payload)
	if !object.IsObject() {
		return
	}
	for key, value := range object.ForEach {
		mayBeCut := value.Index+len(value.Raw) >= len(payload)
		if mayBeCut {
			break
		}
		if len(value.Str) <= maxField {
			e.takeField(key.Str, value)
		}
	}
	// Other events have keys of these names, and their values can be free text.
	if e.Event != SessionStart {
		e.StartSource = ""
	}
	if e.Event != SessionEnd {
		e.EndReason = ""
	}
}

func (e *Entry) takeField(key string, value gjson.Result) {
	switch key {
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
}

// count is the length of an array, or nil for any other value.
func count(list gjson.Result) *int {
	if !list.IsArray() {
		return nil
	}
	return new(int(list.Get("#").Int()))
}
