package watchdog

import (
	"os"
	"strings"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

// fault strikes a cell that would otherwise be pinged at once. want is the pass's outcome,
// and why is part of what it says.
type fault struct {
	name, want, why string
	strike          func(*standin.Cell)
}

func mustNeverMislead(t *testing.T, faults []fault) {
	t.Parallel()
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			f.strike(w)
			testenv.MustSay(t, w.Expect(f.want, "--deadline", "3s"), f.why)
			if strings.Contains(f.want, "ping") {
				mustHaveTyped(w, rule.NudgeText)
			} else {
				mustHaveTyped(w)
			}
			if !w.Client.Alive() {
				t.Error("its client was stopped")
			}
		})
	}
}

func tmuxIs(script string) func(*standin.Cell) { return func(w *standin.Cell) { w.TmuxIs(script) } }

func fileHas(path, text string) func(*standin.Cell) {
	return func(w *standin.Cell) { w.Write(path, text) }
}

func TestAFaultOfTmuxNeverLeadsToAWrongAction(t *testing.T) {
	mustNeverMislead(t, []fault{
		{"none", "stalled ping 1", "silent for over 30m", func(*standin.Cell) {}},
		{"it fails", "unknown none 3", "broken", tmuxIs("echo broken >&2; exit 127")},
		{"it is garbled", "unknown none 3", "not what was asked for", tmuxIs("echo '%0 ???'")},
		{"another is on PATH", "stalled ping 1", "silent", tmuxIs("echo server exited unexpectedly >&2; exit 1")},
		{"it hangs", "unknown none 3", "no answer within 3s", tmuxIs("sleep 600")},
		{
			"its socket is swept", "unknown none 3", "is alive, but not in tmux session",
			tmuxIs(`exec "$real" -S "$TMPDIR/none" list-panes`),
		},
		{"the session is renamed", "stalled ping 1", "silent", func(w *standin.Cell) {
			w.Server.Run("rename-session", "-t", "a", "ab")
		}},
		{"it is missing", "unknown none 3", "executable file not found", func(w *standin.Cell) {
			// The client's PATH is searched too, so it gets one with all but tmux on it.
			w.Output(w.Mkdir("others"), "/bin/sh", "-c", "ln -s /usr/bin/* . && rm -f tmux")
			w.Relaunch("PATH=" + w.Path("others") + " " + w.Resume(claude.Busy) + "; :")
			w.Machine = w.With("PATH=/nowhere")
		}},
	})
}

func TestAFaultInAFileNeverLeadsToAWrongAction(t *testing.T) {
	mustNeverMislead(t, []fault{
		{"no session files", "unknown none 3", "session file cannot be read", func(w *standin.Cell) {
			testenv.Must(w.T, os.RemoveAll(w.Path("home/.claude/sessions")))
		}},
		{"garbled session file", "unknown none 3", "not a session file", func(w *standin.Cell) {
			w.Write(w.SessionFile(), `{"pid":`)
		}},
		{"garbled transcript", "unknown none 3", "is damaged", func(w *standin.Cell) {
			w.Write(w.Transcript(), "\x00{")
		}},
		{"garbled record", "unknown none 3", "garbled", fileHas(standin.Record, "{")},
		{"newer record", "unknown none 3", "newer swarph", func(w *standin.Cell) { w.EditRecord("v", "4") }},
		{"broken worktree", "unknown none 3", "worktree cannot be read", fileHas("a/.git", "gitdir: /nowhere")},
		{
			"torn journal", "stalled ping 1", "silent",
			fileHas(journalA, `{"v":1,"time":"`+time.Now().Format(time.RFC3339)+`","ev`),
		},
		{"unwritable log", "stalled none 4", "cannot be recorded", func(w *standin.Cell) { w.Mkdir(watchdogLog) }},
		{"unwritable record", "stalled none 4", "nothing can be recorded", func(w *standin.Cell) {
			testenv.Must(w.T, os.Remove(w.Path(lockA)))
			testenv.Must(w.T, os.Symlink("/nowhere/lock", w.Path(lockA)))
		}},
	})
}

func TestOnlyItsOwnSignsOfLifeSpareACell(t *testing.T) {
	mustNeverMislead(t, []fault{
		{"clock jump", "working none 0", "clock jump", func(w *standin.Cell) {
			w.EditRecord("clock.wall", `"2020-01-01T00:00:00Z"`)
		}},
		{"marker from the future", "stalled ping 1", "dated in the future", func(w *standin.Cell) {
			future := time.Now().Add(time.Hour)
			testenv.Must(w.T, os.Chtimes(w.Write(markerA, ""), future, future))
		}},
		{"fresh cursor", "working none 0", "the cursor moved", fileHas("tmp/a-cursor.json", "")},
		{"cron's environment", "working none 0", "the hook ran", func(w *standin.Cell) {
			touchActivity(w.Machine, "a")
			w.Machine = w.With("TMPDIR="+w.Mkdir("cron"), "PATH=/nowhere")
		}},
		{"a guest's touch", "stalled ping 1", "silent", func(w *standin.Cell) {
			touchActivity(w.With("CLAUDE_PID=1"), "a")
		}},
		{"worktree progress", "working none 0", "a/new/file", func(w *standin.Cell) {
			w.Output("a", testenv.Need(w.T, "git"), "init", "-q")
			w.Write("a/new/file", "")
		}},
		{"a neighbour's commit", "stalled ping 1", "silent", func(w *standin.Cell) {
			const commit = "git -c user.name=b -c user.email=b@example.com commit -qm b"
			w.Write("b/file", "")
			w.Output(".", "/bin/sh", "-c", "git init -q && git add b && "+commit)
		}},
	})
}

func TestKeysThatCouldGoAstrayAreNotSent(t *testing.T) {
	mustNeverMislead(t, []fault{
		{"not in the foreground", "stalled none 0", "foreground", func(w *standin.Cell) {
			w.Relaunch("set -m; sleep 600 | " + w.Resume(claude.Busy) + " & cat >>~/typed; :")
		}},
		{"an unfamiliar screen", "stalled none 0", "no prompt can be recognised", func(w *standin.Cell) {
			w.Output(".", "/bin/sh", "-c", `printf '\033[2JPick one' >"$1"`, "sh", w.TTY())
			w.Server.Pane("a:").WaitFor("Pick one")
		}},
		{"synchronized panes", "stalled none 0", "synchronized", func(w *standin.Cell) {
			w.Server.Run("set", "-w", "-t", "a:", "synchronize-panes", "on")
		}},
	})
}

// holdLock keeps the cell's lock until the test ends.
func holdLock(w *standin.Cell) {
	unlock, err := file.Lock(w.T.Context(), w.Path(lockA), 0)
	testenv.Must(w.T, err)
	w.T.Cleanup(unlock)
}

func TestALockThatStaysHeldIsNoSignThatAllIsWell(t *testing.T) {
	w := standin.New(t, claude.Busy)
	holdLock(w)
	testenv.MustSay(t, w.Expect("stalled none 3", "--deadline", "2"), "may be suspended")
}
