// Command peak runs a program, prints its peak resident size in bytes, and exits as it did.
// Linux counts a parent's peak into its child's, so the parent has to be this small.
package main

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin = os.Stdin
	cmd.Run()
	if cmd.ProcessState == nil {
		os.Exit(127)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	os.Stdout.WriteString(strconv.FormatInt(peak, 10))
	os.Exit(cmd.ProcessState.ExitCode())
}
