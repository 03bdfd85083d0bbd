package claude

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/proc"
)

// FindCall looks for a tool call in a transcript. If the call puts a question to the
// user, it returns that too.
func FindCall(transcript, id string) (question string, found bool) {
	_, _ = readBackward(transcript, func(line []byte) bool { // What cannot be read is not found.
		if bytes.Contains(line, []byte(id)) {
			for _, block := range gjson.GetBytes(line, "message.content").Array() {
				if block.Get("id").Str == id {
					question, found = block.Get("input.questions.0.question").Str, true
				}
			}
		}
		return !found
	})
	return question, found
}

// LastGoodResponse returns when the model last responded in any conversation of a
// config directory that has been written to since a time.
func LastGoodResponse(configDir string, since time.Time) (last time.Time) {
	projects, _ := os.ReadDir(filepath.Join(configDir, "projects"))
	for _, project := range projects {
		dir := filepath.Join(configDir, "projects", project.Name())
		transcripts, _ := os.ReadDir(dir)
		for _, entry := range transcripts {
			info, err := entry.Info()
			if err != nil || !strings.HasSuffix(entry.Name(), ".jsonl") || info.ModTime().Before(since) {
				continue
			}
			x, _ := ReadExchange(filepath.Join(dir, entry.Name())) // What cannot be read shows no response.
			if x.LastGood.After(last) {
				last = x.LastGood
			}
		}
	}
	return last
}

// MayBeClient reports whether a process runs the client's program, whose native build
// is named after its version. That is a reason to spare a process, and no more: only a
// session file says that one is a client.
func MayBeClient(p proc.Process, launch proc.Launch) bool {
	return p.Name == "claude" || p.Name == "claude.exe" || strings.Contains(launch.Executable, "/claude/versions/")
}

// LeadOf returns the session whose teammate a client is, or "".
func LeadOf(launch proc.Launch) string {
	i := slices.Index(launch.Args, "--parent-session-id")
	if i >= 0 && i+1 < len(launch.Args) {
		return launch.Args[i+1]
	}
	return ""
}

// HoldsNoConversation reports a run of the client that only serves or shows others.
func HoldsNoConversation(launch proc.Launch) bool {
	return len(launch.Args) > 1 && slices.Contains([]string{"agents", "attach", "daemon", "logs"}, launch.Args[1])
}
