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

// Session is a session file, which the client removes when it exits cleanly. One that is
// killed leaves it as it was, until a later launch clears it away. The format is undocumented.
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
		pid, err := strconv.Atoi(name)
		if !isJSON || err != nil {
			continue
		}
		// A client that exits meanwhile takes its file with it.
		s := ReadSession(configDir, pid)
		if !errors.Is(s.Err, fs.ErrNotExist) {
			sessions = append(sessions, s)
		}
	}
	return sessions, err
}

// ReadSession reads the session file of one pid.
func ReadSession(configDir string, pid int) Session {
	path := filepath.Join(configDir, "sessions", strconv.Itoa(pid)+".json")
	text, err := file.Read(path, 1)
	if err != nil {
		return Session{PID: pid, ConfigDir: configDir, Err: err}
	}
	s := parseSession(gjson.ParseBytes(text))
	validIDs := ValidSessionID(s.ID) && (s.JobID == "" || ValidSessionID(s.JobID))
	if !gjson.ValidBytes(text) || s.PID != pid || !validIDs {
		return Session{PID: pid, ConfigDir: configDir, Err: fmt.Errorf("%s is not a session file", path)}
	}
	s.ConfigDir = configDir
	return s
}

func parseSession(doc gjson.Result) Session {
	moment := func(key string) time.Time {
		ms := doc.Get(key).Int()
		if ms <= 0 {
			return time.Time{}
		}
		return time.UnixMilli(ms)
	}
	kind := doc.Get("kind").Str
	tmuxSession, _, _ := strings.Cut(doc.Get("tmux").Str, ":")
	return Session{
		PID:         int(doc.Get("pid").Int()),
		ID:          doc.Get("sessionId").Str,
		Cwd:         doc.Get("cwd").Str,
		Interactive: kind == "interactive" && doc.Get("entrypoint").Str == InteractiveEntrypoint,
		TmuxSession: tmuxSession,
		Status:      Status(doc.Get("status").Str),
		WaitingFor:  doc.Get("waitingFor").Str,
		PIDDomain:   doc.Get("pidDomain").Str,
		ParkedJobID: doc.Get("parkedJobId").Str,
		Background:  kind == "bg",
		Spare:       doc.Get("spare").Bool(),
		Unwatched:   doc.Get("unwatched").Bool(),
		JobID:       doc.Get("jobId").Str,
		Name:        doc.Get("name").Str,
		Started:     moment("startedAt"),
		StatusSince: moment("statusUpdatedAt"),
		Prompted:    moment("promptedAt"),
		procStart:   doc.Get("procStart").String(),
	}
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
