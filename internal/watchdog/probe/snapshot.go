// Package probe looks at the machine: one snapshot for a pass, and each cell's
// evidence from it. It only reads. It changes no record, types nothing and sends
// no signal.
package probe

import (
	"errors"
	"sync"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/spec"
)

// Machine is this machine, as one run of swarph sees it.
type Machine struct {
	Env hooks.Env
	// Environ is the whole of Env, for the programs that it runs.
	Environ []string
	// WorkDir is the last place that a role is looked for.
	WorkDir   string
	Overrides Overrides
	// Deadline bounds each probe and each of the operator's commands.
	Deadline time.Duration
	// Log is the watchdog's log, or "" for none.
	Log string
	// Hung holds the reads that have yet to come back from a hung file system.
	Hung *parallel.Stragglers
}

// Overrides take the place of a cell file's keys. "" leaves a key as it is.
type Overrides struct{ Marker, Cursor, TmuxSession string }

// Snapshot is one look at the machine, shared by every cell of a pass: one read of
// the process table, and at most one of each tmux server and each directory of
// session files.
type Snapshot struct {
	*Machine
	resolver     *hooks.Resolver
	specs        spec.Reader
	clock        proc.Clock
	host, domain string
	table        proc.Table
	err          error

	sessions parallel.Memo[string, sessionIndex]
	panes    parallel.Memo[string, []tmux.Pane]
	// programs are the processes that may be clients, with or without a session file.
	programs func() map[int]proc.Launch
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
	return &Snapshot{
		Machine: m, resolver: hooks.NewResolver(m.Env), specs: spec.NewReader(m.Env),
		clock: clock, host: proc.Host(), domain: proc.Domain(), table: table, err: errors.Join(clockErr, tableErr),
		programs: sync.OnceValue(func() map[int]proc.Launch { return clientPrograms(table) }),
	}
}

// Known lists the roles that are registered or have a journal.
func (s *Snapshot) Known() ([]cellyaml.Role, error) { return s.resolver.Known() }

func clientPrograms(table proc.Table) map[int]proc.Launch {
	programs := map[int]proc.Launch{}
	for pid, p := range table {
		if launch, _ := proc.ReadLaunch(pid); claude.MayBeClient(p, launch) {
			programs[pid] = launch
		}
	}
	return programs
}

// find looks for a program on our PATH and then on the client's, since cron's
// may not reach it.
func (m *Machine) find(program, clientPath string) string {
	return command.Find(program, m.Env("PATH")+":"+clientPath)
}

// Table is the process table that the snapshot read.
func (s *Snapshot) Table() proc.Table { return s.table }

// Boot names the boot in which the snapshot was taken.
func (s *Snapshot) Boot() string { return s.clock.Boot }
