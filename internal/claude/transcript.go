package claude

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

// transcriptWindow is how far back the last exchange is looked for. One entry
// can hold megabytes of a tool's output.
const transcriptWindow = 64 << 20

// historyWindow is how far back a session's last input is looked for.
const historyWindow = 4 << 20

// OwnPrefix starts every line that swarph gives a session.
const OwnPrefix = "[swarph]"

// Resumable reports whether the client would find a conversation. It does not
// find one that has no message yet, even when the file is there. A transcript that
// cannot be read is an error.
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
func Undelivered(configDir, sessionID string) (messages []string) {
	path, _ := FindTranscript(configDir, sessionID)
	taken := map[string]bool{}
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
		case !taken[text] && !strings.HasPrefix(text, OwnPrefix) && !strings.HasPrefix(text, taskNotice):
			messages = append([]string{text}, messages...)
		}
		return true
	})
	return messages
}

// FindTranscript returns the path of a conversation's transcript, or "". It is an
// error if there is none to be seen, and somewhere that it could not look.
func FindTranscript(configDir, sessionID string) (string, error) {
	projects := filepath.Join(configDir, "projects")
	entries, unseen := os.ReadDir(projects)
	if os.IsNotExist(unseen) {
		return "", nil
	}
	var newest string
	var newestTime time.Time
	for _, project := range entries {
		path := filepath.Join(projects, project.Name(), sessionID+".jsonl")
		switch info, err := os.Stat(path); {
		case err == nil && info.ModTime().After(newestTime):
			newest, newestTime = path, info.ModTime()
		case err != nil && !os.IsNotExist(err) && !errors.Is(err, syscall.ENOTDIR):
			unseen = err
		}
	}
	if newest == "" {
		return "", unseen
	}
	return newest, nil
}

// ConfigDirOf is the config directory that holds a transcript, or "".
func ConfigDirOf(transcript string) string {
	if dir, _, found := strings.Cut(transcript, "/projects/-"); found {
		return dir
	}
	return ""
}

// EndedByPerson reports whether the last thing given to a session, since a time, was
// a command to exit or an interruption. Ctrl-D, and Ctrl-C between turns, leave
// nothing that a signal does not leave too.
func EndedByPerson(configDir, sessionID string, since time.Time) (ended bool) {
	// Without a history, as without an entry in it, there is no such trace.
	_ = file.Tail(filepath.Join(configDir, "history.jsonl"), historyWindow, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if entry.Get("sessionId").Str != sessionID {
			return true
		}
		whole := strings.TrimSpace(entry.Get("display").Str)
		command, _, _ := strings.Cut(whole, " ")
		exits := command == "/exit" || command == "/quit" || slices.Contains([]string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}, whole)
		ended = exits && entry.Get("timestamp").Int() >= since.UnixMilli()
		return false
	})
	path, _ := FindTranscript(configDir, sessionID)
	x, _ := ReadExchange(path)
	return ended || x.Interrupted && !x.Progress.Before(since)
}

// CredentialsChanged returns when the stored login was last written, or the zero
// time. It never opens the file.
func CredentialsChanged(configDir string) time.Time {
	info, err := os.Stat(filepath.Join(configDir, ".credentials.json"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
