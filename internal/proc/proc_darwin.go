package proc

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	awakeClock     = unix.CLOCK_UPTIME_RAW
	sinceBootClock = unix.CLOCK_MONOTONIC_RAW
	zombie         = 5 // SZOMB in sys/proc.h
)

// Began is when the process started, by the wall clock.
func (id ID) Began(Clock) time.Time { return time.UnixMicro(id.Start) }

func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

// ReadTable reads the process table.
func ReadTable() (Table, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make(Table, len(rows))
	for i := range rows {
		if p, live := fromKernel(&rows[i]); live {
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
	}, row.Proc.P_stat != zombie
}

// ReadLaunch reads how one of the user's own processes was started. The kernel
// gives argc, the executable, padding, the arguments and the environment.
func ReadLaunch(pid int) (Launch, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return Launch{}, err
	}
	if len(raw) > 4 {
		executable, rest, _ := strings.Cut(string(raw[4:]), "\x00")
		words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
		if argc := int(binary.NativeEndian.Uint32(raw)); 0 < argc && argc <= len(words) {
			return Launch{executable, words[:argc], words[argc:]}, nil
		}
	}
	return Launch{}, fmt.Errorf("the arguments of process %d cannot be read", pid)
}
