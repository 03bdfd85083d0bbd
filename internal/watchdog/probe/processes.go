package probe

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// ProcessesToStop are the client, its descendants, and the orphans that still carry its
// pid in their environment, oldest first. So the client goes first, and does not take a
// tool's death for a result.
func ProcessesToStop(record rule.Record, boot string) (ids []rule.ProcessID, err error) {
	processes, err := belongings(record, boot)
	for _, p := range processes {
		ids = append(ids, rule.ProcessID(p.ID))
	}
	return ids, err
}

// Launched are the processes that run under swarph's own program in a cell's pane.
func Launched(env hooks.Env, role cellyaml.Role) (ids []rule.ProcessID, err error) {
	table, err := proc.ReadTable()
	isPaneProgram := map[int]bool{}
	for pid := range table {
		started, _ := proc.ReadLaunch(pid)
		isPaneProgram[pid] = launch.RunsInPane(started, env, role)
	}
	for _, p := range table {
		for ancestor := range table.Lineage(p.Parent) {
			if isPaneProgram[ancestor.PID] {
				ids = append(ids, rule.ProcessID(p.ID))
			}
		}
	}
	return ids, err
}

// Daemons names the processes that the client's tools have left running, and that would
// be stopped with it. It leaves out their arguments, which may be secret.
func Daemons(record rule.Record, boot string) (names []string) {
	processes, _ := belongings(record, boot) // What cannot be read cannot be told.
	belongs := map[int]bool{}
	for _, p := range processes {
		belongs[p.PID] = true
	}
	for _, p := range processes {
		if belongs[p.Parent] || p.PID == record.Client.Process.PID {
			continue
		}
		// The shell of a call or of a background task is told of in other words.
		if started, _ := proc.ReadLaunch(p.PID); !claude.IsCommand(started) {
			names = append(names, fmt.Sprintf("%s (pid %d)", rule.Excerpt(p.Name, 20), p.PID))
		}
	}
	return names[:min(len(names), maxTasks)]
}

// family sorts the processes that have started since a client did.
type family struct {
	table  proc.Table
	client proc.ID
	// stopping were being signalled by a pass that did not finish.
	stopping []rule.ProcessID
	// marked have the client's pid in their environment.
	marked map[int]bool
	// spared are left alone with all that is under them, even where a tool started them.
	spared map[int]bool
}

func belongings(record rule.Record, boot string) (processes []proc.Process, err error) {
	client := record.Client.Process
	if client.Boot != boot || client.PID == 0 {
		return nil, nil // A reboot ended them all, and their pids mean nothing now.
	}
	table, err := proc.ReadTable()
	f := family{
		table: table, client: proc.ID(client.ProcessID), stopping: record.Respawn.Stopping,
		marked: map[int]bool{}, spared: map[int]bool{os.Getpid(): true},
	}
	for _, p := range table {
		if p.Start >= client.Start {
			f.classify(p, record.Client.Conversation.ConfigDir)
		}
	}
	// This command may have been typed in a shell that one of the client's tools started.
	for p := range table.Lineage(os.Getpid()) {
		f.marked[p.PID] = false
	}
	for _, p := range table {
		if f.holds(p) {
			processes = append(processes, p)
		}
	}
	slices.SortFunc(processes, func(a, b proc.Process) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID))
	})
	return processes, err
}

func (f family) classify(p proc.Process, configDir string) {
	started, _ := proc.ReadLaunch(p.PID)
	if tmux.IsProgram(p.Name) || claude.MayBeClient(p, started) || isWatchdog(started) {
		f.spared[p.PID] = true
	}
	// After the pid has gone to another process, the variable means that one.
	successor, listed := f.table[f.client.PID]
	if !listed || successor.ID == f.client || p.Start < successor.Start {
		f.marked[p.PID] = started.Getenv("CLAUDE_PID") == strconv.Itoa(f.client.PID)
	}
	for _, dir := range []string{claude.ConfigDir(started.Getenv), configDir} {
		session := claude.ReadSession(dir, p.PID)
		if session.Err == nil && session.WrittenBy(p.ID) && p.ID != f.client {
			f.spareSession(session)
		}
	}
}

// spareSession spares another client and, if that runs in the background, the service
// above it, whatever its processes are called.
func (f family) spareSession(session claude.Session) {
	f.spared[session.PID] = true
	if !session.Background {
		return
	}
	for p := range f.table.Lineage(session.PID) {
		if p.ID == f.client || p.Start < f.client.Start {
			return
		}
		f.spared[p.PID] = true
	}
}

// holds reports whether a process is the client's, by the nearest of its ancestors that says.
func (f family) holds(candidate proc.Process) (marked bool) {
	for p := range f.table.Lineage(candidate.PID) {
		if p.ID == f.client || slices.Contains(f.stopping, rule.ProcessID(p.ID)) {
			return true
		}
		if f.spared[p.PID] {
			return false
		}
		marked = marked || f.marked[p.PID]
	}
	return marked
}

// isWatchdog reports a swarph watchdog, which a session may well have been asked to start.
func isWatchdog(started proc.Launch) bool {
	self, _ := os.Executable()
	isSwarph := started.Executable == self || strings.HasPrefix(filepath.Base(started.Executable), "swarph")
	return isSwarph && slices.Contains(started.Args, "watchdog")
}
