package hooks

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/test/testenv"
)

const (
	markerA  = "tmp/a-claude-active.txt"
	journalA = "home/.swarph/activity/a.jsonl"
)

func hookInCell(t *testing.T) (*testenv.Machine, *exec.Cmd) {
	m := testenv.New(t)
	m.Write("a/cell.yaml", "role: a")
	return m, m.Command("a", testenv.Binary(t), "hooks", "touch-activity")
}

// throughShell runs a shell line first, in the hook's own process.
func throughShell(cmd *exec.Cmd, line string) {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", line + `; exec "$@"`, "sh"}, cmd.Args...)
}

// awkwardCalls change how a hook is run.
func awkwardCalls() map[string]func(*testing.T, *exec.Cmd) {
	return map[string]func(*testing.T, *exec.Cmd){
		"unknown flags": func(_ *testing.T, cmd *exec.Cmd) {
			cmd.Args = append(cmd.Args, "--nope", "--version", "x", "-h")
		},
		"closed stdin":  func(_ *testing.T, cmd *exec.Cmd) { throughShell(cmd, "exec <&-") },
		"endless stdin": func(_ *testing.T, cmd *exec.Cmd) { cmd.Stdin = rand.NewChaCha8([32]byte{}) },
		"garbage stdin": func(_ *testing.T, cmd *exec.Cmd) {
			cmd.Stdin = strings.NewReader("{\"\xff\x00" + strings.Repeat("[", 1e6))
		},
		"50 MB payload": func(_ *testing.T, cmd *exec.Cmd) {
			cmd.Stdin = strings.NewReader(`{"tool_input":"` + strings.Repeat("x", 50e6))
		},
		"stdin that never speaks": func(t *testing.T, cmd *exec.Cmd) {
			r, w, err := os.Pipe()
			testenv.Must(t, err)
			t.Cleanup(func() { _, _ = r.Close(), w.Close() })
			cmd.Stdin = r
		},
		"deleted cwd": func(_ *testing.T, cmd *exec.Cmd) {
			throughShell(cmd, `export CLAUDE_PROJECT_DIR="$PWD"; mkdir gone; cd gone; rmdir ../gone`)
		},
		"no HOME":   func(_ *testing.T, cmd *exec.Cmd) { throughShell(cmd, "unset HOME") },
		"full disk": func(_ *testing.T, cmd *exec.Cmd) { throughShell(cmd, "ulimit -f 0") },
	}
}

func TestTheSessionHookIsSilentWhateverItIsGiven(t *testing.T) {
	for name, prepare := range awkwardCalls() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, cmd := hookInCell(t)
			cmd.Args[2] = "record-session"
			cmd.Stdin = strings.NewReader(endPayload)
			prepare(t, cmd)
			testenv.MustBeSilent(t, cmd)
			if file.Exists(m.Path(markerA)) {
				t.Error("there is a marker")
			}
		})
	}
}

func TestTheHookTouchesWhateverItIsGiven(t *testing.T) {
	for name, prepare := range awkwardCalls() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, cmd := hookInCell(t)
			prepare(t, cmd)
			testenv.MustBeSilent(t, cmd)
			if m.Read(markerA) != "" {
				t.Error("the marker was written to")
			}
		})
	}
}

func TestTheHookRecordsWhyItTouchedNothing(t *testing.T) {
	longAgo := time.Unix(1e9, 0)
	for name, tc := range map[string]struct {
		prepare func(*testenv.Machine, *exec.Cmd) error
		why     string
	}{
		"unwritable marker": {func(m *testenv.Machine, cmd *exec.Cmd) error {
			m.Unprivileged(cmd)
			return os.Chmod(m.Temp, 0o555)
		}, "permission denied"},
		"symlinked marker": {func(m *testenv.Machine, _ *exec.Cmd) error {
			return os.Symlink(m.Path("victim"), m.Path(markerA))
		}, "symbolic link"},
		"FIFO marker": {func(m *testenv.Machine, _ *exec.Cmd) error {
			return syscall.Mkfifo(m.Path(markerA), 0o600)
		}, "not a regular file"},
		"FIFO cell file": {func(m *testenv.Machine, cmd *exec.Cmd) error {
			cmd.Dir = m.Mkdir("a/b")
			return syscall.Mkfifo(m.Path("a/b/cell.yaml"), 0o600)
		}, "not a regular file"},
		"huge cell file": {func(m *testenv.Machine, _ *exec.Cmd) error {
			return os.Truncate(m.Path("a/cell.yaml"), 8<<30)
		}, "limit of 1 MB"},
		"deleted cwd": {func(_ *testenv.Machine, cmd *exec.Cmd) error {
			throughShell(cmd, "mkdir gone; cd gone; rmdir ../gone")
			return nil
		}, "no working directory"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, cmd := hookInCell(t)
			testenv.Must(t, os.Chtimes(m.Write("victim", "precious"), longAgo, longAgo))
			testenv.Must(t, tc.prepare(m, cmd))
			testenv.MustBeSilent(t, cmd)
			if log := m.Read("home/.swarph/hook-errors.log"); !strings.Contains(log, tc.why) {
				t.Errorf("the log says %s", log)
			}
			if marker, err := os.Lstat(m.Path(markerA)); err == nil && marker.Mode().IsRegular() {
				t.Error("there is a marker")
			}
			if victim, err := os.Stat(m.Path("victim")); err != nil || !victim.ModTime().Equal(longAgo) {
				t.Errorf("the link was followed: %v", err)
			}
		})
	}
}

func TestConcurrentHooksLeaveWholeLines(t *testing.T) {
	m, _ := hookInCell(t)
	payload := m.Read(testenv.Source("testdata/payloads/PreToolUse.json"))
	// Any more at once, and on a busy machine some would rightly give up.
	parallel.Map(make([]int, 200), 16, func(int) int {
		cmd := m.Command("a", testenv.Binary(t), "hooks", "touch-activity")
		cmd.Stdin = strings.NewReader(payload)
		testenv.MustBeSilent(t, cmd)
		return 0
	})
	whole := 0
	for line := range strings.Lines(m.Read(journalA)) {
		whole++
		if !json.Valid([]byte(line)) {
			t.Errorf("torn: %s", line)
		}
	}
	if whole != 200 {
		t.Errorf("%d lines", whole)
	}
}

func TestNoPackageOfOursWorksAtInit(t *testing.T) {
	_, cmd := hookInCell(t)
	cmd.Env = append(cmd.Env, "GODEBUG=inittrace=1")
	trace := testenv.Run(t, cmd).Stderr
	testenv.MustSay(t, trace, "init runtime")
	for line := range strings.Lines(trace) {
		if strings.HasPrefix(line, "init swarph") || strings.HasPrefix(line, "init main") {
			t.Errorf("every run of the hook pays for this: %s", line)
		}
	}
}
