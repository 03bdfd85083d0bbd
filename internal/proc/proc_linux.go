package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"swarph/internal/file"
)

const (
	awakeClock     = unix.CLOCK_MONOTONIC
	sinceBootClock = unix.CLOCK_BOOTTIME
)

// Began is when the process started, by the wall clock. A tick is always 10 ms.
func (id ID) Began(now Clock) time.Time {
	return now.Wall.Add(time.Duration(id.Start)*10*time.Millisecond - now.SinceBoot)
}

func bootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id)), err
}

// Domain is where this process's pids mean something, spelt as Claude Code spells
// pidDomain: the machine id and the pid namespace, each empty if it cannot be read.
func Domain() string {
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return "linux:" + machineID() + ":" + namespace
}

func machineID() string {
	id, _ := os.ReadFile("/etc/machine-id")
	return string(bytes.TrimSpace(id))
}

// ReadTable reads the process table.
func ReadTable() (Table, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	table := make(Table, len(entries))
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process that is wrongly left out would be taken for dead.
		switch p, err := read(pid); {
		case err == nil:
			table[pid] = p
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ESRCH) && !errors.Is(err, fs.ErrPermission):
			return nil, err
		}
	}
	_, ok := table[os.Getpid()]
	if !ok {
		return nil, errors.New("/proc does not list this process")
	}
	return table, nil
}

// Find reads one process.
func Find(pid int) (Process, bool) {
	p, err := read(pid)
	return p, err == nil
}

func read(pid int) (Process, error) {
	f, err := file.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY)
	if err != nil {
		return Process{}, err
	}
	defer f.Close()
	stat, err := f.ReadAt(make([]byte, 1024), 0)
	if err != nil {
		return Process{}, err
	}
	// The name is in brackets and may hold anything, brackets too.
	open, closing := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	rest := strings.Fields(string(stat[closing+1:]))
	if open < 0 || len(rest) < 20 {
		return Process{}, fmt.Errorf("/proc/%d/stat is not as proc(5) describes it", pid)
	}
	// field counts as proc(5) does.
	field := func(n int) int64 {
		value, _ := strconv.ParseInt(rest[n-3], 10, 64)
		return value
	}
	if rest[0] == "Z" || rest[0] == "X" {
		return Process{}, syscall.ESRCH
	}
	return Process{
		ID:         ID{PID: pid, Start: field(22)},
		Parent:     int(field(4)),
		Name:       string(stat[open+1 : closing]),
		Terminal:   field(7),
		Foreground: field(5) == field(8), // Its process group is the terminal's.
		Suspended:  rest[0] == "T",
	}, nil
}

// ReadLaunch reads how one of the user's own processes was started. One that has
// changed its privileges shows only its arguments.
func ReadLaunch(pid int) (Launch, error) {
	dir := "/proc/" + strconv.Itoa(pid)
	args, err := os.ReadFile(dir + "/cmdline")
	env, _ := os.ReadFile(dir + "/environ")
	executable, _ := os.Readlink(dir + "/exe")
	return Launch{strings.TrimSuffix(executable, " (deleted)"), words(string(args)), variables(words(string(env)))}, err
}

// OOMKills is how many processes the kernel has killed for want of memory since boot, or
// nil if it does not say.
func OOMKills() *int64 {
	text, _ := os.ReadFile("/proc/vmstat")
	for line := range strings.Lines(string(text)) {
		var count int64
		if _, err := fmt.Sscanf(line, "oom_kill %d", &count); err == nil {
			return &count
		}
	}
	return nil
}

// EndsWithParent has the kernel kill a child when the thread that started it ends.
func EndsWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
