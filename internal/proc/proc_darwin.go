package proc

import (
	"encoding/hex"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	awakeClock     = unix.CLOCK_UPTIME_RAW
	sinceBootClock = unix.CLOCK_MONOTONIC_RAW
	stopped        = 4 // SSTOP in sys/proc.h
	zombie         = 5 // SZOMB in sys/proc.h
)

// Began is when the process started, by the wall clock.
func (id ID) Began(Clock) time.Time { return time.UnixMicro(id.Start) }

func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

// Domain is where this process's pids mean something, spelt as Claude Code spells
// pidDomain. On macOS that names no machine, so only Host tells two Macs apart.
func Domain() string { return "darwin" }

// machineID is the hardware's, from gethostuuid(2). kern.uuid would name the kernel's build.
func machineID() string {
	var id [16]byte
	wait := unix.Timespec{Sec: 5}
	//nolint:staticcheck // Without cgo there is no other way to this call.
	_, _, errno := unix.Syscall(unix.SYS_GETHOSTUUID, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&wait)), 0)
	if errno != 0 {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// ReadTable reads the process table.
func ReadTable() (Table, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make(Table, len(rows))
	for i := range rows {
		p, live := fromKernel(&rows[i])
		if live {
			table[p.PID] = p
		}
	}
	return table, err
}

// Find reads one process.
func Find(pid int) (Process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	return fromKernel(row)
}

func fromKernel(row *unix.KinfoProc) (p Process, live bool) {
	return Process{
		ID:     ID{int(row.Proc.P_pid), row.Proc.P_starttime.Nano() / 1000},
		Parent: int(row.Eproc.Ppid), Name: unix.ByteSliceToString(row.Proc.P_comm[:]),
		Terminal: int64(row.Eproc.Tdev), Foreground: row.Eproc.Pgid == row.Eproc.Tpgid,
		Suspended: row.Proc.P_stat == stopped,
	}, row.Proc.P_stat != zombie
}

// ReadLaunch reads how one of the user's own processes was started.
func ReadLaunch(pid int) (Launch, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return Launch{}, err
	}
	return parseProcargs(raw)
}

// OOMKills is nil, since macOS keeps no count of the processes that it kills for memory.
func OOMKills() *int64 { return nil }

// EndsWithParent only detaches a child from the terminal. macOS cannot tie it to its parent.
func EndsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
