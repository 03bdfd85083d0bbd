// Package inventory lists the machine's Claude Code sessions: where each was started,
// which pane it runs in and which conversation it holds. The pass, adopt, forget, doctor
// and the fleet all find sessions here, so they cannot disagree.
//
// It only reads, and its cost grows in step with the number of processes: one read of
// the process table, and at most one of each directory of session files, each tmux
// server and each journal.
package inventory

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/proc"
)

// Machine is what an inventory needs to know of the swarph that takes it.
type Machine struct {
	Env hooks.Env
	// Environ is the whole of Env, for tmux.
	Environ []string
	// Deadline bounds each run of tmux.
	Deadline time.Duration
	// Hung holds the reads that have yet to come back from a hung file system.
	Hung *parallel.Stragglers
}

// Inventory is one look at the machine. It is safe for concurrent use, and its callers
// must not change what it returns.
type Inventory struct {
	Clock proc.Clock
	// Host and Domain say where the pids of Table have their meaning.
	Host, Domain string
	Table        proc.Table
	// Resolver has read the registered files at most once.
	Resolver *hooks.Resolver
	// Err says why the clock or the process table could not be read. No session is then listed.
	Err error

	machine  Machine
	launches map[int]proc.Launch
	programs []int

	live    []*Session
	listErr error
	byPID   map[int]*Session
	byDir   map[string][]*Session
	byRole  map[cellyaml.Role][]*Session

	configs  parallel.Memo[string, *Config]
	servers  parallel.Memo[string, *listing]
	journals func() journalIndex
}

// Take looks at the machine now. It asks tmux nothing until a place is wanted.
func Take(m Machine) *Inventory {
	m.Hung = cmp.Or(m.Hung, &parallel.Stragglers{})
	inv := &Inventory{
		Host:     proc.Host(),
		Domain:   proc.Domain(),
		Resolver: hooks.NewResolver(m.Env),
		machine:  m,
		launches: map[int]proc.Launch{},
		byPID:    map[int]*Session{},
		byDir:    map[string][]*Session{},
		byRole:   map[cellyaml.Role][]*Session{},
	}
	inv.journals = sync.OnceValue(inv.readJournals)

	var clockErr, tableErr error
	inv.Clock, clockErr = proc.ReadClock()
	inv.Table, tableErr = proc.ReadTable()
	inv.Err = errors.Join(clockErr, tableErr)
	if inv.Err == nil {
		inv.readLaunches()
		inv.listLive()
	}
	return inv
}

func (inv *Inventory) readLaunches() {
	pids := slices.Sorted(maps.Keys(inv.Table))
	launches := parallel.Map(pids, parallel.Cores(), func(pid int) proc.Launch {
		launch, _ := proc.ReadLaunch(pid) // A process that has just ended has none.
		return launch
	})
	for i, pid := range pids {
		inv.launches[pid] = launches[i]
		if claude.MayBeClient(inv.Table[pid], launches[i]) {
			inv.programs = append(inv.programs, pid)
		}
	}
}

func (inv *Inventory) listLive() {
	for _, dir := range inv.configDirsInUse() {
		config := inv.Config(dir)
		inv.listErr = cmp.Or(inv.listErr, config.Err)
		for _, s := range config.files {
			// Two paths may lead to one directory.
			if !s.Live() || inv.byPID[s.PID] != nil {
				continue
			}
			inv.byPID[s.PID] = s
			if !s.Spare && !s.OtherHome {
				inv.live = append(inv.live, s)
			}
		}
	}
	slices.SortFunc(inv.live, OldestFirst)
	for _, s := range inv.live {
		inv.byDir[s.Dir] = append(inv.byDir[s.Dir], s)
		if s.Cell.File != "" {
			inv.byRole[s.Cell.Role] = append(inv.byRole[s.Cell.Role], s)
		}
	}
}

// configDirsInUse asks the processes themselves, since cron and systemd know nothing of
// a CLAUDE_CONFIG_DIR that a login shell sets. Our own directory comes first.
func (inv *Inventory) configDirsInUse() []string {
	env := inv.machine.Env
	named := map[string]bool{claude.DefaultConfigDir(env.Home()): true}
	for _, launch := range inv.launches {
		dir := launch.Getenv("CLAUDE_CONFIG_DIR")
		if dir != "" && inv.sharesHome(launch) {
			named[dir] = true
		}
	}
	return append([]string{claude.ConfigDir(env)}, slices.Sorted(maps.Keys(named))...)
}

// sharesHome reports whether a process's hook would use our files. One whose environment
// cannot be read is taken to.
func (inv *Inventory) sharesHome(launch proc.Launch) bool {
	return launch.Environ() == nil || file.SameDir(launch.Getenv("HOME"), inv.machine.Env.Home())
}

// Live returns every live session that has our HOME, oldest first, whether or not it is a
// cell's. Spare sessions, which hold no conversation, are left out. With an error, the list
// may lack some.
func (inv *Inventory) Live() ([]*Session, error) { return inv.live, cmp.Or(inv.Err, inv.listErr) }

// Process returns the live session with a pid, or nil.
func (inv *Inventory) Process(pid int) *Session { return inv.byPID[pid] }

// HasSessionFile reports whether a process is a client with a session file, whatever its HOME.
func (inv *Inventory) HasSessionFile(pid int) bool {
	if inv.byPID[pid] != nil {
		return true
	}
	f := claude.ReadSession(claude.ConfigDir(inv.launches[pid].Getenv), pid)
	return f.Err == nil && f.WrittenBy(inv.Table[pid].ID)
}

// StartedIn returns the live sessions that were started in exactly this directory.
func (inv *Inventory) StartedIn(dir string) []*Session { return inv.byDir[file.RealPath(dir)] }

// UnderRole returns the live sessions to which a cell file gives a role.
func (inv *Inventory) UnderRole(role cellyaml.Role) []*Session { return inv.byRole[role] }

// Launch says how a process of the table was started.
func (inv *Inventory) Launch(pid int) proc.Launch { return inv.launches[pid] }

// Programs returns the pids that run the client's program, with or without a session file.
func (inv *Inventory) Programs() []int { return inv.programs }

// Config returns the session files of a config directory, those of ended clients too.
func (inv *Inventory) Config(dir string) *Config {
	if !filepath.IsAbs(dir) {
		return &Config{}
	}
	config, _ := inv.configs.Get(file.RealPath(dir), func() (*Config, error) { return inv.readConfig(dir), nil })
	return config
}

// Holder returns the session that holds a client's conversation: the client itself, or
// the background session in which it has parked it. It is nil if that is not running.
func (inv *Inventory) Holder(s *Session) *Session {
	if s.ParkedJobID != "" {
		s = inv.Config(s.ConfigDir).Job(s.ParkedJobID)
	}
	if !s.Live() {
		return nil
	}
	return s
}
