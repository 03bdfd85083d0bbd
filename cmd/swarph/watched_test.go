package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

const stateA = "home/.swarph/watchdog/a.json"

// watched is registered cell a, with the stand-in client in a real tmux server,
// and a watchdog that has met it.
type watched struct {
	*testenv.Machine
	t      *testing.T
	server *testenv.Tmux
	client proc.ID
}

func standIn(status claude.Status) string {
	return command.Join(testenv.Source("testdata/stand-in-client.sh"), string(status))
}

func newWatched(t *testing.T, status claude.Status) *watched {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in client backdates its start, which only /proc can then vouch for")
	}
	t.Parallel()
	m := testenv.New(t).With("SHELL=/bin/bash")
	w := &watched{Machine: m, t: t, server: testenv.NewTmux(m)}
	m.Output(m.Mkdir("a"), testenv.Binary(t), "init", "--register")
	w.server.Start("a", "a", standIn(status)+"; exec sleep 600")
	w.client = w.waitForClients(1)[0]
	w.check("--dry-run")
	// A laptop that has slept since boot would make the first pass wait.
	w.editState("steady_since", "null")
	return w
}

func (w *watched) waitForClients(n int) (live []proc.ID) {
	w.t.Helper()
	testenv.Eventually(w.t, fmt.Sprint(n, " clients are up"), func() bool {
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

func (w *watched) sessionFile() string {
	return w.Path(fmt.Sprintf("home/.claude/sessions/%d.json", w.client.PID))
}

func (w *watched) edit(file, key, raw string) {
	text, err := sjson.SetRaw(w.Read(file), key, raw)
	testenv.Must(w.t, err)
	w.Write(file, text)
}

func (w *watched) editState(key, raw string) { w.edit(stateA, key, raw) }

func (w *watched) kill() {
	testenv.Must(w.t, w.client.Signal(syscall.SIGKILL))
	w.waitForClients(0)
}

// relaunch replaces the client with the one that a shell line starts in its pane.
func (w *watched) relaunch(line string) {
	w.kill()
	w.server.Run("respawn-pane", "-k", "-t", "a:", "-c", w.Path("a"), "/bin/sh", "-c", line)
	w.client = w.waitForClients(1)[0]
}

func checkArgs(flags ...string) []string {
	return append([]string{"watchdog", "--check", "--all", "--json", "--respawn-cmd", standIn(claude.Idle)}, flags...)
}

// check makes a pass and returns "state action exit", and all that it printed.
func (w *watched) check(flags ...string) (outcome, printed string) {
	w.t.Helper()
	got := w.Swarph("/", checkArgs(flags...)...)
	cell := gjson.Get(got.Stdout, "cells.0")
	return fmt.Sprint(cell.Get("state"), " ", cell.Get("action"), " ", got.Code), got.Stdout + got.Stderr
}

func (w *watched) expect(want string, flags ...string) string {
	w.t.Helper()
	got, printed := w.check(flags...)
	if got != want {
		w.t.Fatalf("got %s, want %s\n%s", got, want, printed)
	}
	return printed
}

func (w *watched) typed() []string {
	text, _ := os.ReadFile(w.Path("home/typed"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (w *watched) tty() string {
	return w.server.Run("display-message", "-p", "-t", "a:", "#{pane_tty}")
}

// tmuxIs puts a script in tmux's place. $real is the program itself.
func (w *watched) tmuxIs(body string) {
	testenv.Must(w.t, os.Remove(w.Path("bin/tmux")))
	w.Script("bin/tmux", "real="+command.Word(testenv.Need(w.t, "tmux"))+"\n"+body)
}
