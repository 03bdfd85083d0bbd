// Package probe gathers each cell's evidence from one inventory of the machine. It only
// reads. It changes no record, types nothing and sends no signal.
//
// Each reader takes values and returns one. Observe calls them in order.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/command"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/service"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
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
	// Adopting names the client that swarph adopt is giving to each role.
	Adopting map[cellyaml.Role]proc.ID
	// Defaults are the settings of config.yaml, for a cell that has none of its own.
	Defaults spec.Settings
	// Deadline bounds each probe and each of the operator's commands.
	Deadline time.Duration
	// Log is the watchdog's log, or "" for none.
	Log string
	// Hung holds the reads that have yet to come back from a hung file system.
	Hung *parallel.Stragglers

	servers *serverWatch
}

// Overrides take the place of a cell file's keys. "" leaves a key as it is.
type Overrides struct{ Marker, Cursor, TmuxSession string }

// Inventory lists the machine's sessions now.
func (m *Machine) Inventory() *inventory.Inventory { return inventory.Take(m.forInventory()) }

// Tmux is a client's server, or for a cell that has never run, the one that a plain
// "tmux" would use.
func (m *Machine) Tmux(c rule.Client) tmux.Server {
	return m.forInventory().Tmux(inventory.Address{Socket: c.Place.Socket, Native: c.Place.Tmux, Path: c.Launch.Path})
}

func (m *Machine) forInventory() inventory.Machine {
	return inventory.Machine{Env: m.Env, Environ: m.Environ, Deadline: m.Deadline, Hung: m.Hung}
}

func (m *Machine) patience() time.Duration { return cmp.Or(m.Deadline, command.DefaultDeadline) }

func hungMount(err error) error {
	return fmt.Errorf("its files cannot be read, as on a hung mount: %w", err)
}

// Snapshot is one look at the machine, shared by every cell of a pass.
type Snapshot struct {
	machine  *Machine
	inv      *inventory.Inventory
	specs    spec.Reader
	oomKills *int64

	// The rest is read when a cell first needs it.
	stopping  parallel.Memo[struct{}, bool]
	cellsAt   parallel.Memo[string, hooks.Cell]
	batches   parallel.Memo[string, map[tmux.PaneID]*paneBatch]
	cellDirs  func() []string
	children  func() map[int][]proc.Process
	unlisted  func() []int
	sleepers  func() []int
	hookFails func() []hooks.Failure
}

// readJournal is a variable so that a test can count the reads.
var readJournal = hooks.ReadAllEvents

// Snapshot looks at the machine now.
func (m *Machine) Snapshot() *Snapshot {
	inv := m.Inventory()
	return &Snapshot{
		machine:  m,
		inv:      inv,
		specs:    spec.NewReader(m.Env),
		oomKills: proc.OOMKills(),
		cellDirs: sync.OnceValue(func() []string { return cellDirs(inv.Resolver) }),
		children: sync.OnceValue(func() map[int][]proc.Process { return childrenOf(inv.Table) }),
		unlisted: sync.OnceValue(func() []int { return unlistedClients(inv) }),
		sleepers: sync.OnceValue(func() []int { return shortSleeps(inv) }),
		hookFails: sync.OnceValue(func() []hooks.Failure {
			failures, _ := hooks.Failures(m.Env, time.Time{}) // doctor reports a log that cannot be read.
			return failures
		}),
	}
}

// Known lists the roles that are registered or have a journal.
func (s *Snapshot) Known() ([]cellyaml.Role, error) { return s.inv.Resolver.Known() }

// Sessions is the inventory that the snapshot took.
func (s *Snapshot) Sessions() *inventory.Inventory { return s.inv }

// Table is the process table that the snapshot read.
func (s *Snapshot) Table() proc.Table { return s.inv.Table }

// Boot names the boot in which the snapshot was taken.
func (s *Snapshot) Boot() string { return s.inv.Clock.Boot }

func (s *Snapshot) now() time.Time { return s.inv.Clock.Wall }

// IsRunning reports whether a remembered client is in the process table.
func (s *Snapshot) IsRunning(p rule.Process) bool {
	return p.Boot == s.Boot() && s.inv.Table.Has(proc.ID(p.ProcessID))
}

func (s *Snapshot) systemIsStopping(ctx context.Context) bool {
	stopping, _ := s.stopping.Get(struct{}{}, func() (bool, error) {
		return service.Stopping(ctx, s.machine.Environ), nil
	})
	return stopping
}

// cellAt is the cell that a directory belongs to now, or the zero Cell if that cannot be told.
func (s *Snapshot) cellAt(dir string) hooks.Cell {
	cell, _ := s.cellsAt.Get(dir, func() (hooks.Cell, error) {
		return parallel.Within(s.machine.Hung, dir, inventory.DirPatience, func() hooks.Cell {
			cell, _ := s.inv.Resolver.FromDir(dir)
			return cell
		})
	})
	return cell
}
