// Package testenv gives tests and benchmarks a machine of their own: a scratch
// HOME and TMPDIR, an environment built from nothing, and the real binary.
package testenv

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Machine is a scratch machine. Nothing in Env comes from the test's own
// environment except the place of programs on PATH.
type Machine struct {
	T testing.TB
	// Root holds Home and Temp. It is short enough to hold a socket.
	Root, Home, Temp string
	Env              []string
}

// SystemPath is a PATH as bare as cron's.
const SystemPath = "/usr/bin:/bin"

// New makes a machine that is removed when the test ends.
func New(t testing.TB) *Machine {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "sw") //nolint:usetesting // t.TempDir is too long for a socket path.
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)
	m := &Machine{T: t, Root: root}
	m.Home, m.Temp = m.Mkdir("home"), m.Mkdir("tmp")
	m.Env = []string{"HOME=" + m.Home, "TMPDIR=" + m.Temp, "TMUX_TMPDIR=" + m.Temp, "PATH=" + SystemPath}
	if race {
		m.failOnRace()
	}
	return m
}

// With returns the same machine with more variables, as "NAME=value".
func (m *Machine) With(variables ...string) *Machine {
	changed := *m
	changed.Env = append(append([]string{}, m.Env...), variables...)
	return &changed
}

// Getenv looks a variable up in the machine's environment. The last value wins.
func (m *Machine) Getenv(name string) (value string) {
	for _, variable := range m.Env {
		if v, ok := strings.CutPrefix(variable, name+"="); ok {
			value = v
		}
	}
	return value
}

// Use puts a program on the machine's PATH and returns its path. See Need.
func (m *Machine) Use(program string) string {
	m.T.Helper()
	path := Need(m.T, program)
	link := filepath.Join(m.Mkdir("bin"), program)
	Must(m.T, os.Symlink(path, link))
	m.Env = append(m.Env, "PATH="+m.Path("bin")+":"+m.Getenv("PATH"))
	return path
}

// Path makes a path absolute, counting from Root.
func (m *Machine) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Root, path)
}

// Mkdir makes a directory and returns its path.
func (m *Machine) Mkdir(path string) string {
	m.T.Helper()
	Must(m.T, os.MkdirAll(m.Path(path), 0o755))
	return m.Path(path)
}

// Write makes a file and returns its path.
func (m *Machine) Write(path, text string) string {
	m.T.Helper()
	Write(m.T, m.Path(path), text)
	return m.Path(path)
}

// Script makes an executable shell script and returns its path.
func (m *Machine) Script(path, body string) string {
	m.T.Helper()
	path = m.Write(path, "#!/bin/sh\n"+body+"\n")
	Must(m.T, os.Chmod(path, 0o755))
	return path
}

// Read returns a file's text.
func (m *Machine) Read(path string) string {
	m.T.Helper()
	text, err := os.ReadFile(m.Path(path))
	Must(m.T, err)
	return string(text)
}

// Command prepares a program to run in dir with the machine's environment. It
// is killed if it outlives the test or five minutes.
func (m *Machine) Command(dir, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	m.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = m.Path(dir), m.Env, time.Second
	return cmd
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a prepared command to its end.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited && !errors.Is(err, exec.ErrWaitDelay) {
		Must(t, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Output runs a program that must succeed and returns what it printed.
func (m *Machine) Output(dir, program string, args ...string) string {
	m.T.Helper()
	result := Run(m.T, m.Command(dir, program, args...))
	if result.Code != 0 {
		m.T.Fatalf("%s %q: %+v", program, args, result)
	}
	return result.Stdout
}

// Swarph runs the real binary in dir.
func (m *Machine) Swarph(dir string, args ...string) Result {
	m.T.Helper()
	return Run(m.T, m.Command(dir, Binary(m.T), args...))
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file and its directory.
func Write(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(text), 0o644))
}

// Need returns a program's path. Without it the test is skipped, or fails in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed")
	}
	return path
}

// Missing skips the test for a reason, or fails it when CI=true.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Eventually waits for a condition. The wait is long, to be safe on a busy machine.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Main is the TestMain of any package that uses Binary or property tests. It
// fixes the seed, which -rapid.seed overrides, and removes the binary afterwards.
func Main(m *testing.M) {
	// These tests mostly wait for other processes, so more can run than there are cores.
	_ = flag.Set("test.parallel", "16")
	if flag.Lookup("rapid.seed") != nil {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.nofailfile", "true")
	}
	m.Run()
	_ = os.RemoveAll(buildDir)
}
