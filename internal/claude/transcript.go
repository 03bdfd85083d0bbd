package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

// transcriptWindow is how far back the last exchange is looked for. One entry
// can hold megabytes of a tool's output.
const transcriptWindow = 64 << 20

var errNoMessage = errors.New("holds no message that can be read")

// Resumable reports whether the client would find a conversation. It does not
// find one that has no message yet, even when the file is there.
func Resumable(configDir, sessionID string) (bool, error) {
	path, err := FindTranscript(configDir, sessionID)
	if path == "" {
		return false, err
	}
	if _, err = ReadExchange(path); errors.Is(err, errNoMessage) {
		return false, nil
	}
	return err == nil, err
}

// Undelivered returns the messages, other than ours, that were typed while the
// session was busy and are still in its queue, which does not outlive the client.
func Undelivered(configDir, sessionID, ours string) (messages []string) {
	path, _ := FindTranscript(configDir, sessionID)
	taken := map[string]bool{ours: true}
	// What cannot be read cannot be passed on, and is no reason to stay down.
	_ = file.Tail(path, transcriptWindow, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		kind, text := entry.Get("type").Str, entry.Get("content").Str
		switch operation := entry.Get("operation").Str; {
		case kind != "queue-operation":
			return kind != "user" // The queue is emptied with each prompt and tool result.
		case operation != "enqueue":
			taken[text] = true
			return operation == "remove"
		case !taken[text] && !strings.HasPrefix(text, "<task-notification>"):
			messages = append([]string{text}, messages...)
		}
		return true
	})
	return messages
}

// FindTranscript returns the path of a conversation's transcript, or "".
func FindTranscript(configDir, sessionID string) (string, error) {
	projects := filepath.Join(configDir, "projects")
	entries, err := os.ReadDir(projects)
	if os.IsNotExist(err) {
		return "", nil
	}
	var newest string
	var newestTime time.Time
	for _, project := range entries {
		path := filepath.Join(projects, project.Name(), sessionID+".jsonl")
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newestTime) {
			newest, newestTime = path, info.ModTime()
		}
	}
	return newest, err
}

// Subagents returns the transcripts of a conversation's subagents that have been
// written to since a given time.
func Subagents(transcript string, since time.Time) (paths []string, err error) {
	err = filepath.Walk(filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents"), func(path string, info os.FileInfo, err error) error {
		if err == nil && strings.HasPrefix(info.Name(), "agent-") && strings.HasSuffix(path, ".jsonl") && info.ModTime().After(since) {
			paths = append(paths, path)
		}
		return err
	})
	if os.IsNotExist(err) {
		return paths, nil
	}
	return paths, err
}

// ToolCall is a call that has no result yet.
type ToolCall struct {
	Name string
	At   time.Time
}

// Exchange is the end of a transcript.
type Exchange struct {
	// Progress is when the newest prompt, message or tool result was written.
	// The client's bookkeeping entries, and a queued prompt, do not count.
	Progress time.Time
	// Open is the oldest call of the newest message that has no result, if any.
	Open ToolCall
}

// ReadExchange reads a transcript from the end, back to its newest message's start.
func ReadExchange(path string) (x Exchange, err error) {
	answered := map[string]bool{}
	var newestMessage string
	err = file.Tail(path, transcriptWindow, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		kind, at := entry.Get("type").Str, entry.Get("timestamp").Time()
		if kind != "assistant" && kind != "user" || at.IsZero() || entry.Get("isMeta").Bool() {
			return true
		}
		if at.After(x.Progress) {
			x.Progress = at
		}
		if kind == "user" {
			results := entry.Get(`message.content.#(type=="tool_result")#.tool_use_id`).Array()
			for _, id := range results {
				answered[id.Str] = true
			}
			return len(results) > 0 // Anything else is a prompt, which starts afresh.
		}
		// Each block of a message is an entry of its own, with the message's id.
		message := entry.Get("message.id").Str
		if newestMessage != "" && message != newestMessage {
			return false
		}
		newestMessage = message
		for _, call := range entry.Get(`message.content.#(type=="tool_use")#`).Array() {
			if !answered[call.Get("id").Str] {
				x.Open = ToolCall{call.Get("name").Str, at}
			}
		}
		return message != ""
	})
	if err == nil && x.Progress.IsZero() {
		err = fmt.Errorf("%s %w", path, errNoMessage)
	}
	return x, err
}
