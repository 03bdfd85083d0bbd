package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
	"swarph/internal/proc"
)

// Status is what a session says it is doing. It changes on transitions only.
type Status string

// The statuses that the client is known to write.
const (
	Busy Status = "busy"
	Idle Status = "idle"
	// Waiting means that a dialog is open.
	Waiting Status = "waiting"
	// Shell is Idle with a command running in the background.
	Shell Status = "shell"
)

// InteractiveEntrypoint is the entrypoint of a client at a terminal.
const InteractiveEntrypoint = "cli"

// Session is a session file, which the client removes when it exits cleanly and
// leaves as it was when it is killed. The format is undocumented.
type Session struct {
	PID       int
	ConfigDir string
	// Err says why the file could not be read. Only the fields above are then set.
	Err error

	ID          string
	Cwd         string
	Interactive bool
	TmuxSession string
	Status      Status
	WaitingFor  string
	// PIDDomain names the machine and the pid namespace in which PID has a meaning.
	PIDDomain string
	// ParkedJobID is set once the conversation has moved to the background session
	// with that JobID. This file's ID and status are then out of date for good.
	ParkedJobID string
	// Background sessions are run by the client's service, and have no pane of their
	// own. A Spare one has no conversation, and no terminal has an Unwatched one open.
	Background, Spare, Unwatched bool
	// JobID is what the client's commands call a background session. Its Name is the
	// title of a terminal that has it open.
	JobID, Name string
	// Prompted is when the conversation was last given a prompt, if it is known.
	Started, StatusSince, Prompted time.Time

	procStart string
}

// ReadSessions reads every session file, whether or not its client is alive.
func ReadSessions(configDir string) ([]Session, error) {
	dir := filepath.Join(configDir, "sessions")
	entries, err := os.ReadDir(dir)
	var sessions []Session
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if pid, err := strconv.Atoi(name); isJSON && err == nil {
			if s := ReadSession(configDir, pid); !errors.Is(s.Err, fs.ErrNotExist) {
				sessions = append(sessions, s)
			}
		}
	}
	return sessions, err
}

// ReadSession reads the session file of one pid.
func ReadSession(configDir string, pid int) Session {
	s := Session{PID: pid, ConfigDir: configDir}
	path := filepath.Join(configDir, "sessions", strconv.Itoa(pid)+".json")
	var text []byte
	if text, s.Err = file.Read(path, 1); s.Err != nil {
		return s
	}
	file := gjson.ParseBytes(text)
	id := file.Get("sessionId").Str
	job := file.Get("jobId").Str
	if !gjson.ValidBytes(text) || file.Get("pid").Int() != int64(pid) || !ValidSessionID(id) || job != "" && !ValidSessionID(job) {
		s.Err = fmt.Errorf("%s is not a session file", path)
		return s
	}
	moment := func(key string) time.Time {
		if ms := file.Get(key).Int(); ms > 0 {
			return time.UnixMilli(ms)
		}
		return time.Time{}
	}
	s.ID, s.Cwd, s.procStart = id, file.Get("cwd").Str, file.Get("procStart").String()
	s.Interactive = file.Get("entrypoint").Str == InteractiveEntrypoint && file.Get("kind").Str == "interactive"
	s.Background, s.Spare, s.Unwatched = file.Get("kind").Str == "bg", file.Get("spare").Bool(), file.Get("unwatched").Bool()
	s.JobID, s.ParkedJobID = job, file.Get("parkedJobId").Str
	s.Name, s.PIDDomain = file.Get("name").Str, file.Get("pidDomain").Str
	s.TmuxSession, _, _ = strings.Cut(file.Get("tmux").Str, ":")
	s.Status, s.WaitingFor = Status(file.Get("status").Str), file.Get("waitingFor").Str
	s.Started, s.StatusSince, s.Prompted = moment("startedAt"), moment("statusUpdatedAt"), moment("promptedAt")
	return s
}

// ValidSessionID reports whether an id is safe as a file name and an argument.
func ValidSessionID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return id != "" && id[0] != '-' && strings.Trim(id, allowed) == ""
}

// Process is the process that wrote the file. Start is 0 where the file does
// not give it in the process table's own terms.
func (s Session) Process() proc.ID {
	start, _ := strconv.ParseInt(s.procStart, 10, 64)
	if runtime.GOOS != "linux" {
		start = 0
	}
	return proc.ID{PID: s.PID, Start: start}
}

// WrittenBy tells the file's own process from a later one with the same pid.
func (s Session) WrittenBy(p proc.ID) bool {
	switch own := s.Process(); {
	case own.Start != 0:
		return own == p
	case runtime.GOOS == "darwin":
		return own.PID == p.PID && p.Start <= s.Started.UnixMicro()
	default:
		return own.PID == p.PID
	}
}

// IsCommand reports whether a child of the client is a shell that runs a command
// for it, and not a server or a hook.
func IsCommand(launch proc.Launch) bool {
	return strings.Contains(strings.Join(launch.Args, " "), "/shell-snapshots/")
}

// OutsideWorktree is the directory from which a client made the worktree that dir is in, or else dir.
func OutsideWorktree(dir string) string {
	outside, _, _ := strings.Cut(dir, "/.claude/worktrees/")
	return outside
}
