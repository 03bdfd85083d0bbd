// Package standin stages a cell in a real tmux server, with a small program in the
// client's place, for tests that inject faults or must not need npm.
package standin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

// Record is the watchdog's record of the cell.
const Record = "home/.swarph/watchdog/a.json"

// Cell is registered cell a, with the stand-in client in a real tmux server,
// and a watchdog that has met it.
type Cell struct {
	*testenv.Machine
	Server *testenv.Tmux
	Client proc.ID
	// Conversation is the id that its first client began.
	Conversation string
}

// Program is the stand-in client, under the name "claude". It is built once, beside the
// test binary, so that "go test" clears it away.
var Program = sync.OnceValue(func() string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	program := filepath.Join(self+".stand-in", "claude")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, ".")
	build.Dir = testenv.Source("internal/test/standin/claude")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the stand-in client: %v: %s", err, out))
	}
	return program
})

// Command is the shell line that runs a client which has had this status for an hour.
// It begins a new conversation, unless --resume is appended.
func Command(status claude.Status) string {
	return command.Join(Program(), "stand-in: "+string(status))
}

// RespawnCmd is a --respawn-cmd that resumes the cell's conversation.
func RespawnCmd() string {
	return "exec " + command.Word(Program()) + ` ${SWARPH_PROMPT:+"$SWARPH_PROMPT"} --resume "$SWARPH_SESSION_ID"`
}

// Resume is Command for the cell's own conversation.
func (w *Cell) Resume(status claude.Status) string {
	return Command(status) + " --resume " + w.Conversation
}

// Transcript is the path of the transcript of the cell's conversation.
func (w *Cell) Transcript() string {
	return w.Path("home/.claude/projects/-cell/" + w.Conversation + ".jsonl")
}

// RunSessionEvents installs that bundle, and has every client run its hooks from now on.
func (w *Cell) RunSessionEvents() {
	w.Output(".", testenv.Binary(w.T), "hooks", "install", "session-events")
	w.Write("home/.claude/stand-in-runs-hooks", "")
}

// New stages the cell, and makes the test a parallel one.
func New(t *testing.T, status claude.Status) *Cell {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in client backdates its start, which only /proc can then vouch for")
	}
	t.Parallel()
	m := testenv.New(t).With("SHELL=/bin/bash")
	w := &Cell{Machine: m, Server: testenv.NewTmux(m)}
	m.Output(m.Mkdir("a"), testenv.Binary(t), "init", "--register")
	w.Server.Start("a", "a", Command(status)+"; exec sleep 600")
	w.Client = w.WaitForClients(1)[0]
	w.Conversation = claude.ReadSession(w.Path("home/.claude"), w.Client.PID).ID
	w.Check("--dry-run")
	// A laptop that has slept since boot would make the first pass wait.
	w.EditRecord("clock_steps", "null")
	return w
}

// WaitForClients waits until exactly n are live.
func (w *Cell) WaitForClients(n int) (live []proc.ID) {
	w.T.Helper()
	testenv.Eventually(w.T, fmt.Sprint(n, " clients are up"), func() bool {
		live = nil
		sessions, _ := claude.ReadSessions(w.Path("home/.claude"))
		for _, s := range sessions {
			if s.Process().Alive() {
				live = append(live, s.Process())
			}
		}
		return len(live) == n
	})
	return live
}

// SessionFile is the path of the client's session file.
func (w *Cell) SessionFile() string {
	return w.Path(fmt.Sprintf("home/.claude/sessions/%d.json", w.Client.PID))
}

// Edit sets a key of a JSON file.
func (w *Cell) Edit(file, key, raw string) {
	text, err := sjson.SetRaw(w.Read(file), key, raw)
	testenv.Must(w.T, err)
	w.Write(file, text)
}

// EditRecord sets a key of the record.
func (w *Cell) EditRecord(key, raw string) { w.Edit(Record, key, raw) }

// Kill ends the client as a crash would.
func (w *Cell) Kill() {
	testenv.Must(w.T, w.Client.Signal(syscall.SIGKILL))
	w.WaitForClients(0)
}

// Relaunch replaces the client with the one that a shell line starts in its pane.
func (w *Cell) Relaunch(line string) {
	w.Kill()
	w.Server.Run("respawn-pane", "-k", "-t", "a:", "-c", w.Path("a"), "/bin/sh", "-c", line)
	w.Client = w.WaitForClients(1)[0]
}

// CheckArgs are the arguments of one pass.
func CheckArgs(flags ...string) []string {
	return append([]string{"watchdog", "--check", "--all", "--json"}, flags...)
}

// Check makes a pass and returns "state action exit", and all that it printed.
func (w *Cell) Check(flags ...string) (outcome, printed string) {
	w.T.Helper()
	got := w.Swarph("/", CheckArgs(flags...)...)
	cell := gjson.Get(got.Stdout, "cells.0")
	return fmt.Sprint(cell.Get("state"), " ", cell.Get("action"), " ", got.Code), got.Stdout + got.Stderr
}

// Expect is Check for a pass whose outcome is known.
func (w *Cell) Expect(want string, flags ...string) string {
	w.T.Helper()
	got, printed := w.Check(flags...)
	if got != want {
		w.T.Fatalf("got %s, want %s\n%s", got, want, printed)
	}
	return printed
}

// NoEnter follows text that has had no Enter.
const NoEnter = " (no Enter)"

// Typed returns the lines that the client was given.
func (w *Cell) Typed() []string {
	text, _ := os.ReadFile(w.Path("home/typed"))
	var lines []string
	for line := range strings.Lines(string(text)) {
		line, entered := strings.CutSuffix(line, "\n")
		if !entered {
			line += NoEnter
		}
		lines = append(lines, line)
	}
	return lines
}

// TTY is the terminal of the cell's pane.
func (w *Cell) TTY() string {
	return w.Server.Run("display-message", "-p", "-t", "a:", "#{pane_tty}")
}

// TmuxIs puts a script in tmux's place. $real is the program itself.
func (w *Cell) TmuxIs(body string) {
	testenv.Must(w.T, os.Remove(w.Path("bin/tmux")))
	w.Script("bin/tmux", "real="+command.Word(testenv.Need(w.T, "tmux"))+"\n"+body)
}
