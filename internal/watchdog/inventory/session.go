package inventory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/proc"
)

// DirPatience is how long one directory on a hung mount may hold up the others.
const DirPatience = 2 * time.Second

// Session is a session file, and what the machine shows of the client that wrote it.
type Session struct {
	claude.Session
	// Running is the client's process, or the zero ID when that is gone.
	Running proc.ID
	// Foreign is set when its pid is another host's or namespace's, and says nothing here.
	Foreign bool
	// Born is no later than its start by the present clock. Started, the file's own stamp,
	// is in the future after the clock has been set back.
	Born time.Time

	// The rest is set only for a live session.
	// Suspended is set while its process is stopped, as by Ctrl-Z.
	Suspended bool
	Launch    proc.Launch
	// Env is the client's own environment, or ours where that cannot be read.
	Env hooks.Env
	// OtherHome is set when its HOME is not ours, so that its hook uses other files.
	OtherHome bool
	// Lead is the id of the session whose teammate it is, or "".
	Lead string
	Origin
}

// Origin is where a live session was started. Its working directory is no guide to that,
// since it follows /cd and worktrees.
type Origin struct {
	// Dir has its links resolved. If the directory has been moved, Dir is where it is now
	// and MovedFrom where it was.
	Dir, MovedFrom string
	// Cell is the cell that Dir belongs to. Its File is "" if no cell file claims Dir, and
	// CellErr says why there is no answer.
	Cell    hooks.Cell
	CellErr error
}

// Live reports whether the session's client is running. A nil session is not.
func (s *Session) Live() bool { return s != nil && s.Running.PID != 0 }

// CanBeCell reports whether this is a client that a person runs at a terminal, as opposed
// to a headless one, a background session or a teammate.
func (s *Session) CanBeCell() bool { return s.Interactive && s.Lead == "" }

// FallbackRole is the role that a live session has where no cell file gives it one.
func (s *Session) FallbackRole() cellyaml.Role {
	// Without a home the resolver has no cell file to find.
	homeless := s.Env.With("HOME", "").With("XDG_CONFIG_HOME", "")
	cell, _ := hooks.NewResolver(homeless).FromDir("/") // An invalid name is no role.
	return cell.Role
}

// OldestFirst orders sessions by when they began.
func OldestFirst(a, b *Session) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Running.Start, b.Running.Start), a.PID-b.PID)
}

func (inv *Inventory) newSession(f claude.Session) *Session {
	s := &Session{Session: f, Born: f.Started}
	if f.PIDDomain != "" && f.PIDDomain != inv.Domain {
		s.Foreign = inv.mayRunElsewhere(f)
		return s
	}
	p, found := inv.Table[f.PID]
	launch := inv.launches[f.PID]
	if !found {
		// It may have started since the table was read.
		p, found = proc.Find(f.PID)
		launch, _ = proc.ReadLaunch(f.PID)
	}
	if !found || f.Err != nil || !f.WrittenBy(p.ID) {
		return s
	}

	s.Running = p.ID
	s.Suspended = p.Suspended
	began := p.Began(inv.Clock)
	if began.Before(s.Born) {
		s.Born = began
	}
	s.Launch = launch
	s.Lead = claude.LeadOf(launch)
	s.OtherHome = !inv.sharesHome(launch)
	s.Env = inv.machine.Env
	if launch.Environ() != nil {
		s.Env = launch.Getenv
	}
	known := *s // A read that has hung must not see later changes.
	origin, err := parallel.Within(inv.machine.Hung, f.Cwd, DirPatience, func() Origin { return inv.origin(&known) })
	if err != nil {
		origin = Origin{Dir: f.Cwd, CellErr: err}
	}
	s.Origin = origin
	return s
}

// mayRunElsewhere is for a file from another pid domain. No namespace of this host's has
// outlived its last boot.
func (inv *Inventory) mayRunElsewhere(f claude.Session) bool {
	host, _, _ := strings.Cut(f.PIDDomain, ":pid:")
	thisHost := strings.HasPrefix(inv.Domain, host+":pid:")
	thisBoot := inv.Clock.Wall.Sub(f.Started) < inv.Clock.SinceBoot
	return !thisHost || thisBoot
}

func (inv *Inventory) origin(s *Session) Origin {
	dir := inv.startDir(s)
	o := Origin{Dir: file.RealPath(dir)}
	// The kernel follows a directory that is moved, and the client's own files do not.
	now := proc.WorkDir(s.PID, s.Launch)
	if !file.Exists(dir) && file.Exists(now) {
		below, inside := strings.CutPrefix(s.Cwd+"/", dir+"/")
		moved, alike := strings.CutSuffix(now+"/", "/"+below)
		if inside && alike {
			o.Dir, o.MovedFrom = moved, dir
		}
	}
	o.Cell, o.CellErr = inv.Resolver.FromDir(o.Dir)
	return o
}

// startDir reads the journals only for a session that is no longer where its shell was.
func (inv *Inventory) startDir(s *Session) string {
	shellDir := s.Launch.Getenv("PWD")
	if file.SameDir(shellDir, s.Cwd) {
		return s.Cwd
	}
	for _, line := range inv.Lines(s.ID, s.PID, s.Born) {
		if line.PID == s.PID && line.ProjectDir != "" {
			return line.ProjectDir
		}
	}

	// No journal line names its directory. PWD can be stale, so it counts only if the session
	// shows how it left there.
	if shellDir == "" || slices.ContainsFunc(s.Launch.Args, asksForWorktree) {
		return s.Cwd
	}
	repository := claude.OutsideWorktree(s.Cwd)
	if file.SameDir(repository, shellDir) {
		return repository
	}
	if !s.CanBeCell() {
		return s.Cwd
	}
	transcript, _ := s.Transcript()
	if claude.UsedCd(transcript, s.Born) {
		return shellDir
	}
	return s.Cwd
}

func asksForWorktree(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return name == "--worktree" || name == "-w"
}
