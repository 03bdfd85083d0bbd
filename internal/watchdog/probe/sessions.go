package probe

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// homePatience is how long one session's directory may hold up the others.
const homePatience = 2 * time.Second

// session is a session file and what the snapshot makes of it.
type session struct {
	claude.Session
	// process is the zero ID when the client that wrote the file is gone.
	process proc.ID
	// suspended is set while that process is stopped.
	suspended bool
	// foreign is set when its pid is another host's or namespace's, and says nothing here.
	foreign bool
	// home is the directory of the cell that its cwd resolves to, if it is live.
	home string
}

func (s *session) live() bool { return s.process.PID != 0 }

// born is no later than the session's start by the present clock. The file's own
// stamp is in the future after the clock has been set back.
func (s *session) born(now proc.Clock) time.Time {
	if began := s.process.Began(now); s.live() && began.Before(s.Started) {
		return began
	}
	return s.Started
}

func (s *session) facts() rule.Session {
	status := rule.Status(s.Status)
	if status == "" && !s.Interactive && s.live() {
		status = rule.StatusBusy // A headless client lives only for its turn.
	}
	since := s.StatusSince
	if since.IsZero() && !s.Interactive {
		since = s.Started
	}
	return rule.Session{ID: s.ID, PID: s.process.PID, Status: status, WaitingFor: s.WaitingFor, Started: s.Started, StatusSince: since, Unwatched: s.Unwatched, Suspended: s.suspended}
}

type sessionIndex struct {
	byPID map[int]*session
	byCwd map[string][]*session
	byID  map[string][]*session
	// byJob prefers a live session, and byRole holds no other.
	byJob  map[string]*session
	byRole map[cellyaml.Role][]*session
}

func (s *Snapshot) sessionsIn(configDir string) (sessionIndex, error) {
	return s.sessions.Get(file.RealPath(configDir), func() (sessionIndex, error) {
		files, err := claude.ReadSessions(configDir)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		index := sessionIndex{map[int]*session{}, map[string][]*session{}, map[string][]*session{}, map[string]*session{}, map[cellyaml.Role][]*session{}}
		for _, file := range files {
			found := s.vouchFor(file)
			if index.byPID[file.PID] = found; file.Err != nil || file.Spare {
				continue
			}
			index.byCwd[file.Cwd], index.byID[file.ID] = append(index.byCwd[file.Cwd], found), append(index.byID[file.ID], found)
			if other := index.byJob[file.JobID]; file.JobID != "" && (other == nil || !other.live()) {
				index.byJob[file.JobID] = found
			}
			if !found.live() {
				continue
			}
			cell, _ := parallel.Within(s.Hung, file.Cwd, homePatience, func() hooks.Cell {
				cell, _ := s.resolver.FromDir(file.Cwd)
				return cell
			})
			if cell.File != "" {
				found.home, index.byRole[cell.Role] = cell.Dir, append(index.byRole[cell.Role], found)
			}
		}
		return index, err
	})
}

// vouchFor looks for the process that wrote a file.
func (s *Snapshot) vouchFor(file claude.Session) *session {
	found := &session{Session: file}
	if file.PIDDomain != "" && file.PIDDomain != s.domain {
		// No namespace of this host's has outlived its last boot.
		theirs, _, _ := strings.Cut(file.PIDDomain, ":pid:")
		found.foreign = !strings.HasPrefix(s.domain, theirs+":pid:") || s.clock.Wall.Sub(file.Started) < s.clock.SinceBoot
		return found
	}
	p, listed := s.table[file.PID]
	if !listed {
		p, listed = proc.Find(file.PID) // It may have started since the table was read.
	}
	if listed && file.Err == nil && file.WrittenBy(p.ID) {
		found.process, found.suspended = p.ID, p.Suspended
	}
	return found
}

// hasSessionFile looks in the config directory that the process itself was given.
func (s *Snapshot) hasSessionFile(pid int, launch proc.Launch, otherwise string) bool {
	for _, dir := range []string{claude.ConfigDir(launch.Getenv), otherwise} {
		if !filepath.IsAbs(dir) {
			continue
		}
		if index, _ := s.sessionsIn(dir); index.byPID[pid] != nil && index.byPID[pid].live() {
			return true
		}
	}
	return false
}
