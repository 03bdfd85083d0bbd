// Package command runs outside programs, each with an argument list and a deadline,
// and writes text so that a POSIX shell reads it back as text.
package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// DefaultDeadline applies to a Cmd that names none.
const DefaultDeadline = 10 * time.Second

// outputLimit bounds what is kept of a program that prints without end.
const outputLimit = 64 << 20

// Cmd is one run of a program.
type Cmd struct {
	// Args is the program, found on this process's PATH, and its arguments.
	Args []string
	// Env is the program's whole environment. Nothing is inherited.
	Env      []string
	Dir      string
	Stdin    string
	Deadline time.Duration
}

// Shell is a command line that the operator wrote. Whatever swarph has to tell
// it goes in env and is never spliced into the line.
func Shell(line string, env []string, deadline time.Duration) Cmd {
	return Cmd{Args: []string{"/bin/sh", "-c", line}, Env: env, Deadline: deadline}
}

// ExitError reports a program that ran and failed.
type ExitError struct {
	Program string
	// Code is -1 when a signal ended the program.
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	first, _, _ := strings.Cut(e.Stderr, "\n")
	return strings.TrimSuffix(fmt.Sprintf("%s exited %d: %.300s", e.Program, e.Code, first), ": ")
}

// Output runs the program and returns what it printed, also when it fails. At
// the deadline the program is killed along with everything in its process group.
func (c Cmd) Output(ctx context.Context) ([]byte, error) {
	deadline := cmp.Or(c.Deadline, DefaultDeadline)
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()

	var stdout, stderr bounded
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env = append([]string{}, c.Env...) // A nil Env would inherit ours.
	cmd.Dir = c.Dir
	cmd.Stdin = strings.NewReader(c.Stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	// A session of its own also keeps a password prompt off the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	program := filepath.Base(c.Args[0])
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.overflowed:
		err = fmt.Errorf("%s printed more than %d MB", program, outputLimit>>20)
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil // It succeeded and left a daemon holding its output.
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("%s gave no answer within %v: %w", program, deadline, ctx.Err())
	case exited:
		err = &ExitError{Program: program, Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.kept.String())}
	}
	return stdout.kept.Bytes(), err
}

// bounded is a buffer that takes no more than outputLimit.
type bounded struct {
	kept       bytes.Buffer
	overflowed bool
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > outputLimit {
		b.overflowed = true
		return 0, bytes.ErrTooLarge
	}
	return b.kept.Write(p)
}
