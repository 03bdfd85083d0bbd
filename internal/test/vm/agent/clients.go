//go:build e2e

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"swarph/internal/test/vm/wire"
)

// watchClients reports each client that comes or goes. It reads /proc with code of
// its own, so that a fault in swarph's reading cannot hide itself.
func watchClients(h *host) {
	var before map[int]string
	for range time.Tick(time.Second) {
		now := clients()
		for pid, cell := range before {
			if now[pid] == "" && !isAlive(pid) {
				h.tell(wire.Event{Kind: wire.ClientEnded, Cell: cell, PID: pid})
				continue
			}
			now[pid] = cell // It may have lost its terminal, and not have ended yet.
		}
		for pid, cell := range now {
			if before[pid] == "" {
				h.tell(wire.Event{Kind: wire.ClientStarted, Cell: cell, PID: pid})
			}
		}
		before = now
	}
}

// clients returns the cell of each client that is on a terminal, by pid.
func clients() map[int]string {
	cells := map[int]string{}
	entries, err := os.ReadDir("/proc")
	must(err)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p := readProcess(pid)
		// A client's child has the client's name until it runs its own program.
		if p.name != "(claude)" || p.terminal == 0 || readProcess(p.parent).name == "(claude)" {
			continue
		}
		dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		if err == nil {
			cells[pid] = filepath.Base(dir)
		}
	}
	return cells
}

// process is the first fields of /proc/PID/stat.
type process struct {
	name, state      string
	parent, terminal int
}

// readProcess returns the zero process for one that is gone. One with a space in its name reads as garbage.
func readProcess(pid int) process {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var p process
	var group, session int
	_, _ = fmt.Fscan(strings.NewReader(string(stat)), &pid, &p.name, &p.state, &p.parent, &group, &session, &p.terminal)
	return p
}

func isAlive(pid int) bool {
	state := readProcess(pid).state
	return state != "" && state != "Z"
}
