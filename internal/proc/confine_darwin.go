package proc

import "golang.org/x/sys/unix"

// Confinement names each limit that sets a process apart from another, as a rule
// an ancestor. The process table of macOS does not show a sandbox.
func Confinement(pid, other int) (limits []string) {
	ours, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	theirs, otherErr := unix.SysctlKinfoProc("kern.proc.pid", other)
	if err == nil && otherErr == nil && ours.Eproc.Pcred.P_ruid != theirs.Eproc.Pcred.P_ruid {
		limits = append(limits, "another user")
	}
	return limits
}

// Umask returns "", since macOS does not show another process's umask.
func Umask(int) string { return "" }
