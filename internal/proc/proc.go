// Package proc reads the machine's processes and clocks. It decides nothing.
package proc

import (
	"cmp"
	"errors"
	"iter"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ID names one process for as long as the machine is up. A pid alone does not:
// pids are reused.
type ID struct {
	PID int `json:"pid"`
	// Start orders processes by when they began: clock ticks since boot on Linux,
	// microseconds since 1970 on macOS.
	Start int64 `json:"start"`
}

// Process is a row of the process table.
type Process struct {
	ID
	Parent int
	Name   string
	// Terminal identifies its controlling terminal, and Foreground says whether
	// what is typed there goes to its process group.
	Terminal   int64
	Foreground bool
	// Suspended is set while a signal has stopped it.
	Suspended bool
}

// Table is every live process by pid. A zombie is not live.
type Table map[int]Process

// Has reports whether this very process is in the table.
func (t Table) Has(id ID) bool { return id.PID > 0 && t[id.PID].ID == id }

// Lineage yields a process and then its ancestors.
func (t Table) Lineage(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		// The table is not read in one instant, so it could hold a cycle.
		for range len(t) {
			p, ok := t[pid]
			if !ok || !yield(p) || p.Parent == pid {
				return
			}
			pid = p.Parent
		}
	}
}

// Launch is how a process was started.
type Launch struct {
	Executable string
	Args       []string
	env        []string
}

// Environ is the environment that the process started with, as "NAME=value". It is
// nil if there is none to read: macOS withholds a restricted binary's.
func (l Launch) Environ() []string { return l.env }

// Getenv looks a variable up in the environment that the process started with.
func (l Launch) Getenv(name string) string {
	for _, variable := range l.env {
		value, ok := strings.CutPrefix(variable, name+"=")
		if ok {
			return value
		}
	}
	return ""
}

// Alive looks at the process now.
func (id ID) Alive() bool {
	p, ok := Find(id.PID)
	return ok && p.ID == id
}

// Signal signals the process, unless it is gone or its pid has a new owner.
func (id ID) Signal(signal syscall.Signal) error {
	if id.PID <= 1 || !id.Alive() {
		return nil
	}
	if err := syscall.Kill(id.PID, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// Host tells this machine from another that shares the home, and is the same after
// a reboot. It is the system's own id, or the host name where there is none.
func Host() string {
	name, _ := os.Hostname()
	return cmp.Or(machineID(), name)
}

// Clock is one reading of the machine's clocks.
type Clock struct {
	Boot string    `json:"boot"`
	Wall time.Time `json:"wall"`
	// Awake is the time since boot, less any spent suspended. Changes to the wall clock do not affect it.
	Awake time.Duration `json:"awake_ns"`
	// SinceBoot counts the time spent suspended too.
	SinceBoot time.Duration `json:"-"`
}

// ReadClock reads the clocks.
func ReadClock() (Clock, error) {
	var awake, total unix.Timespec
	boot, err := bootID()
	err = errors.Join(err, unix.ClockGettime(awakeClock, &awake), unix.ClockGettime(sinceBootClock, &total))
	return Clock{
		Boot:      boot,
		Wall:      time.Now().Round(0),
		Awake:     time.Duration(awake.Nano()),
		SinceBoot: time.Duration(total.Nano()),
	}, err
}

// WorkDir is a process's working directory or, where the system does not show that,
// the one that it was started in.
func WorkDir(pid int, launch Launch) string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return cmp.Or(dir, launch.Getenv("PWD"))
}
