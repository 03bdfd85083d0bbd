package watchdog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
)

// termPatience is how long a process has to end by itself, and then after SIGKILL.
const termPatience = 3 * time.Second

// stop ends the remembered client and its tool processes, and confirms that they
// are gone. It looks again after each round, for what was started meanwhile.
func (o *observation) stop() error {
	memory := &o.seen.Memory
	if memory.Client.Boot != o.clock.Boot {
		return nil // A reboot ended them all, and their pids mean nothing now.
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGKILL, 0} {
		table, err := readTable()
		if err != nil {
			return err
		}
		doomed := o.belongings(table)
		if len(doomed) == 0 {
			return nil
		}
		if signal == 0 {
			break
		}
		// Once the client is gone, nothing may link some of these to it but this list.
		memory.Doomed = doomed
		if err := o.save(o.cell.Role, *memory); err != nil {
			return err
		}
		for _, id := range doomed {
			if err := errors.Join(id.Signal(signal), id.Signal(syscall.SIGCONT)); err != nil {
				return fmt.Errorf("stopping pid %d: %w", id.PID, err)
			}
		}
		for deadline := time.Now().Add(termPatience); slices.ContainsFunc(doomed, proc.ID.Alive) && time.Now().Before(deadline); {
			time.Sleep(pollInterval / 4)
		}
	}
	return fmt.Errorf("pid %d is still alive after SIGKILL, so no second writer was started", memory.Doomed[0].PID)
}

// belongings are the client, its descendants, and the orphans that still carry its
// pid in their environment. Other clients, tmux servers and this process are
// spared, with all that is under them, even where a tool started them.
func (o *observation) belongings(table proc.Table) (ids []proc.ID) {
	memory := o.seen.Memory
	client := memory.Client.Process
	sessions, _ := claude.ReadSessions(memory.Client.ConfigDir)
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
			if p.ID == client || slices.Contains(memory.Doomed, p.ID) {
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
			ids = append(ids, candidate.ID)
		}
	}
	return ids
}
