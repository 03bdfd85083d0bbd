package claude

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// UsedCd reports whether a transcript shows that /cd has moved the session, from a time on.
// One that cannot be read shows nothing.
func UsedCd(transcript string, since time.Time) (used bool) {
	_, _ = readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if writtenBefore(entry, since) {
			return false
		}
		used = strings.HasPrefix(commandText(entry), commandOutput+"Moved to ")
		return !used
	})
	return used
}

// ResumesIn reports whether --resume goes back to dir by itself. It does so for a worktree
// that the client has entered, and not for a directory that it went to with /cd.
func ResumesIn(transcript, dir string) bool {
	worktree := ""
	// A transcript that cannot be read promises nothing.
	_, _ = readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if entry.Get("type").Str != "worktree-state" {
			return true
		}
		worktree = entry.Get("worktreeSession.worktreePath").Str
		return false
	})
	return worktree == dir
}
