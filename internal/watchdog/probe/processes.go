package probe

import (
	"cmp"
	"os"
	"slices"
	"strconv"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// ProcessesToStop are the client, its descendants, and the orphans that still carry its
// pid in their environment. Other clients, tmux servers and this process are
// spared, with all that is under them, even where a tool started them.
func (o *Cell) ProcessesToStop(record rule.Record) (ids []rule.ProcessID, err error) {
	if record.Client.Boot != o.clock.Boot {
		return nil, nil // A reboot ended them all, and their pids mean nothing now.
	}
	table, err := readTable()
	client := proc.ID(record.Client.Process)
	sessions, _ := claude.ReadSessions(record.Client.ConfigDir)
	spared := func(p proc.Process) bool {
		return p.PID == os.Getpid() || tmux.IsProgram(p.Name) || claude.IsClient(p) ||
			slices.ContainsFunc(sessions, func(s claude.Session) bool { return s.Err == nil && s.WrittenBy(p.ID) })
	}
	marked := map[int]bool{}
	for pid, p := range table {
		// After the pid has gone to another process, the variable means that one.
		successor, reused := table[client.PID]
		if p.Start >= client.Start && (!reused || successor.ID == client || p.Start < successor.Start) {
			launch, _ := proc.ReadLaunch(pid)
			marked[pid] = launch.Getenv("CLAUDE_PID") == strconv.Itoa(client.PID)
		}
	}
	for p := range table.Lineage(os.Getpid()) {
		marked[p.PID] = false
	}
	for pid, candidate := range table {
		belongs := false
		for p := range table.Lineage(pid) {
			if p.ID == client || slices.Contains(record.Stopping, rule.ProcessID(p.ID)) {
				belongs = true
				break
			}
			if spared(p) {
				belongs = false
				break
			}
			belongs = belongs || marked[p.PID]
		}
		if belongs {
			ids = append(ids, rule.ProcessID(candidate.ID))
		}
	}
	// The client goes first, so that it does not take a tool's death for a result.
	slices.SortFunc(ids, func(a, b rule.ProcessID) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.PID-b.PID) })
	return ids, err
}
