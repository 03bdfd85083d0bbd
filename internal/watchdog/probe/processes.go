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
// pid in their environment. Other clients, the client's background service, tmux servers
// and this process are spared, with all that is under them, even where a tool started them.
func ProcessesToStop(record rule.Record, boot string) (ids []rule.ProcessID, err error) {
	if p := record.Client.Process; p.Boot != boot || p.PID == 0 {
		return nil, nil // A reboot ended them all, and their pids mean nothing now.
	}
	table, err := readTable()
	client := proc.ID(record.Client.Process.ProcessID)
	spared, marked := map[int]bool{os.Getpid(): true}, map[int]bool{}
	for pid, p := range table {
		if p.Start < client.Start {
			continue
		}
		launch, _ := proc.ReadLaunch(pid)
		spared[pid] = spared[pid] || tmux.IsProgram(p.Name) || claude.MayBeClient(p, launch)
		// After the pid has gone to another process, the variable means that one.
		if successor, reused := table[client.PID]; !reused || successor.ID == client || p.Start < successor.Start {
			marked[pid] = launch.Getenv("CLAUDE_PID") == strconv.Itoa(client.PID)
		}
		for _, dir := range []string{claude.ConfigDir(launch.Getenv), record.Client.Conversation.ConfigDir} {
			if s := claude.ReadSession(dir, pid); s.Err == nil && s.WrittenBy(p.ID) && p.ID != client {
				spared[pid] = true
				spareService(table, s, client, spared)
			}
		}
	}
	for p := range table.Lineage(os.Getpid()) {
		marked[p.PID] = false
	}
	for pid, candidate := range table {
		belongs := false
		for p := range table.Lineage(pid) {
			if p.ID == client || slices.Contains(record.Respawn.Stopping, rule.ProcessID(p.ID)) {
				belongs = true
				break
			}
			if spared[p.PID] {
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

// spareService spares what runs a background session, whatever its processes are called.
func spareService(table proc.Table, s claude.Session, client proc.ID, spared map[int]bool) {
	for p := range table.Lineage(s.PID) {
		if !s.Background || p.ID == client || p.Start < client.Start {
			return
		}
		spared[p.PID] = true
	}
}
