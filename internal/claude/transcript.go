package claude

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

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
	_, err = ReadExchange(path)
	if errors.Is(err, errNoMessage) {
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
	_, _ = readBackward(path, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		kind, text := entry.Get("type").Str, entry.Get("content").Str
		operation := entry.Get("operation").Str
		switch {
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

// Transcript is FindTranscript for a live session. It looks first where the client keeps
// the transcripts of the session's directory, which spares a look into every project.
func (s Session) Transcript() (string, error) {
	project := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, s.Cwd)
	path := filepath.Join(s.ConfigDir, "projects", project, s.ID+".jsonl")
	if s.Cwd != "" && file.Exists(path) {
		return path, nil
	}
	return FindTranscript(s.ConfigDir, s.ID)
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
		info, err := os.Stat(path)
		switch {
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
