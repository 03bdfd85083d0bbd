// Package probe looks at the machine: one snapshot for a pass, and each cell's
// evidence from it. It only reads. It changes no record, types nothing and sends
// no signal.
package probe

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// Machine is this machine, as one run of swarph sees it.
type Machine struct {
	Env hooks.Env
	// Environ is the whole of Env, for the programs that it runs.
	Environ []string
	// WorkDir is the last place that a role is looked for.
	WorkDir   string
	Overrides Overrides
	Commands  Commands
	// Deadline bounds each probe and each of the operator's commands.
	Deadline time.Duration
	// Log is the watchdog's log, or "" for none.
	Log string
}

// Overrides take the place of a cell file's keys. "" leaves a key as it is.
type Overrides struct{ Marker, Cursor, TmuxSession string }

// Snapshot is one look at the machine, shared by every cell of a pass: one read of
// the process table, and at most one of each tmux server and each directory of
// session files.
type Snapshot struct {
	*Machine
	resolver *hooks.Resolver
	clock    proc.Clock
	table    proc.Table
	err      error

	sessions parallel.Memo[string, sessionIndex]
	panes    parallel.Memo[string, []tmux.Pane]
}

// These are variables so that a test can count the reads.
var (
	readTable   = proc.ReadTable
	readJournal = hooks.ReadJournal
)

// Snapshot looks at the machine now.
func (m *Machine) Snapshot() *Snapshot {
	clock, clockErr := proc.ReadClock()
	table, tableErr := readTable()
	return &Snapshot{Machine: m, resolver: hooks.NewResolver(m.Env), clock: clock, table: table, err: errors.Join(clockErr, tableErr)}
}

// Known lists the roles that are registered or have a journal.
func (s *Snapshot) Known() ([]cellyaml.Role, error) { return s.resolver.Known() }

// session is a session file and what the snapshot makes of it.
type session struct {
	claude.Session
	// process is the zero ID when the client that wrote the file is gone.
	process proc.ID
	// home is the directory of the cell that its cwd resolves to, if it is live.
	home string
}

func (s *session) live() bool { return s.process.PID != 0 }

type sessionIndex struct {
	byPID map[int]*session
	byCwd map[string][]*session
	// byRole and byID hold live sessions only.
	byRole map[cellyaml.Role][]*session
	byID   map[string][]*session
}

func (s *Snapshot) sessionsIn(configDir string) (sessionIndex, error) {
	return s.sessions.Get(configDir, func() (sessionIndex, error) {
		files, err := claude.ReadSessions(configDir)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		index := sessionIndex{map[int]*session{}, map[string][]*session{}, map[cellyaml.Role][]*session{}, map[string][]*session{}}
		for _, file := range files {
			found := &session{Session: file}
			index.byPID[file.PID] = found
			if file.Err != nil {
				continue
			}
			index.byCwd[file.Cwd] = append(index.byCwd[file.Cwd], found)
			p, listed := s.table[file.PID]
			if !listed {
				p, listed = proc.Find(file.PID) // It may have started since the table was read.
			}
			if !listed || !file.WrittenBy(p.ID) {
				continue
			}
			found.process, index.byID[file.ID] = p.ID, append(index.byID[file.ID], found)
			if cell, err := s.resolver.FromDir(file.Cwd); err == nil && cell.File != "" {
				found.home = cell.Dir
				index.byRole[cell.Role] = append(index.byRole[cell.Role], found)
			}
		}
		return index, err
	})
}

// find looks for a program on our PATH and then on the client's, since cron's
// may not reach it.
func (m *Machine) find(program, clientPath string) string {
	return command.Find(program, m.Env("PATH")+":"+clientPath)
}

// Tmux is a client's server. One that we have to start must not inherit the
// session that swarph was run from. Without cron's SHELL, it takes the user's own.
func (m *Machine) Tmux(c rule.Client) tmux.Server {
	env := slices.DeleteFunc(slices.Clone(m.Environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		inherited := strings.HasPrefix(name, "CLAUDE") && name != "CLAUDE_CONFIG_DIR" || strings.HasPrefix(name, "SWARPH_")
		return inherited || name == "TMUX" || name == "TMUX_PANE" || variable == "SHELL=/bin/sh"
	})
	return tmux.Server{Program: m.find("tmux", c.Path), Native: c.Tmux, Socket: c.Socket, Env: env, Deadline: m.Deadline}
}

// place is the pane that a process runs in.
type place struct {
	server tmux.Server
	pane   tmux.Pane
}

// place finds the pane of the named tmux session that a process descends from.
// A client that runs under another client has no pane of its own.
func (s *Snapshot) place(ctx context.Context, pid int, tmuxSession string) (at place, found bool, err error) {
	var lineage []int
	var c rule.Client
	for p := range s.table.Lineage(pid) {
		if p.PID != pid && claude.IsClient(p) {
			break
		}
		lineage = append(lineage, p.PID)
		launch, err := proc.ReadLaunch(p.PID)
		if err != nil && p.PID == pid {
			return place{}, false, err
		}
		if tmux.IsProgram(p.Name) {
			c.Tmux = launch.Executable
			break
		}
		if c.Socket == "" {
			c.Socket, c.Path = tmux.SocketOf(launch.Getenv("TMUX")), launch.Getenv("PATH")
		}
	}
	if c.Socket == "" {
		return place{}, false, nil
	}
	at.server = s.Tmux(c)
	panes, err := s.list(ctx, at.server)
	for _, at.pane = range panes {
		if at.pane.Session == tmux.SessionName(tmuxSession) && slices.Contains(lineage, at.pane.PID) {
			return at, true, nil
		}
	}
	return place{}, false, err
}

func (s *Snapshot) list(ctx context.Context, server tmux.Server) ([]tmux.Pane, error) {
	return s.panes.Get(server.Socket, func() ([]tmux.Pane, error) { return server.List(ctx) })
}
