package probe

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

// watched is a cell with a stand-in client, and the record that a watchdog would keep of it.
type watched struct {
	*standin.Cell
	machine *Machine
	record  rule.Record
}

func newWatched(t *testing.T) *watched {
	w := &watched{Cell: standin.New(t, claude.Busy)}
	w.machine = machineOf(w.Machine)
	w.look()
	w.record.Client.Launch.Dir = w.Path("a")
	return w
}

func (w *watched) observe() *Cell { return w.machine.Snapshot().Observe(w.T.Context(), "a", w.record) }

// look observes the cell, and remembers what it found.
func (w *watched) look() rule.Evidence {
	seen := w.observe().Evidence()
	w.record.Apply(seen.Observed)
	return seen
}

// open starts another client, on a conversation of its own, in a new tmux session or window.
func (w *watched) open(dir string, tmuxCommand ...string) proc.ID {
	w.T.Helper()
	var before []proc.ID
	live, _ := w.machine.Inventory().Live()
	for _, s := range live {
		before = append(before, s.Running)
	}
	w.Server.Run(append(tmuxCommand, "-c", w.Mkdir(dir), "/bin/sh", "-c", standin.Command(claude.Idle))...)
	now := w.WaitForClients(len(before) + 1)
	id := now[slices.IndexFunc(now, func(id proc.ID) bool { return !slices.Contains(before, id) })]
	w.Edit(fmt.Sprintf("home/.claude/sessions/%d.json", id.PID), "sessionId", fmt.Sprintf(`"other-%d"`, id.PID))
	return id
}

// hook runs one of swarph's hooks as the cell's client would.
func (w *watched) hook(name, fields string) {
	w.T.Helper()
	client := w.With(fmt.Sprint("CLAUDE_PID=", w.Client.PID), "CLAUDE_PROJECT_DIR="+w.Path("a"))
	cmd := client.Command(".", testenv.Binary(w.T), "hooks", name)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,%s}`, w.record.Client.Conversation.ID, fields))
	testenv.MustBeSilent(w.T, cmd)
}

func (w *watched) bindSessionEvents() {
	w.Output(".", testenv.Binary(w.T), "hooks", "install", "session-events")
	w.hook("record-session", `"hook_event_name":"SessionStart","source":"startup"`)
}

func (w *watched) sayGoodbye(reason string) {
	w.hook("record-session", fmt.Sprintf(`"hook_event_name":"SessionEnd","reason":%q`, reason))
}

// vanish ends the client, and leaves no session file.
func (w *watched) vanish() {
	w.kill()
	testenv.Must(w.T, os.Remove(w.SessionFile()))
}

func (w *watched) kill() {
	testenv.Must(w.T, w.Client.Signal(syscall.SIGKILL))
	testenv.Eventually(w.T, "the client is gone", func() bool { return !w.Client.Alive() })
}

func TestEachEndingIsReadFromItsTraces(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before func(*watched)
		want   rule.Ending
	}{
		"nothing recorded": {func(*watched) {}, rule.EndedUntold},
		"/exit":            {func(w *watched) { w.sayGoodbye("prompt_input_exit") }, rule.EndedByPerson},
		"a signal":         {func(w *watched) { w.sayGoodbye("other") }, rule.EndedBySignal},
		"/clear is no end": {func(w *watched) { w.sayGoodbye("clear") }, rule.EndedUntold},
		"an earlier boot":  {func(w *watched) { w.record.Client.Process.Boot = "earlier" }, rule.EndedByReboot},
		"a start, no end":  {(*watched).bindSessionEvents, rule.EndedAbruptly},
		"a start, then an uninstall": {func(w *watched) {
			w.bindSessionEvents()
			w.Output(".", testenv.Binary(w.T), "hooks", "uninstall", "session-events")
		}, rule.EndedUntold},
		"a start, then a hook that failed": {func(w *watched) {
			w.bindSessionEvents()
			w.Write("a/cell.yaml", "role: [")
			w.hook("touch-activity", `"hook_event_name":"Stop"`)
			testenv.Must(w.T, os.Remove(w.Path("a/cell.yaml")))
		}, rule.EndedUntold},
		"a shutdown": {func(w *watched) {
			w.sayGoodbye("other")
			m := servicetest.Systemd(w.Machine)
			m.Write(servicetest.SystemStopping, "")
			w.machine = machineOf(m)
		}, rule.EndedInShutdown},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatched(t)
			w.record.Client.OOMKills = nil // The machine that runs the test may be short of memory.
			c.before(w)
			w.vanish()
			seen := w.look()
			if seen.Ending != c.want {
				t.Errorf("got %q, want %q: %s %q", seen.Ending, c.want, seen.Whereabouts, seen.Faults)
			}
		})
	}
}

func TestACrashIsStillKnownAfterItsFileIsClearedAway(t *testing.T) {
	w := newWatched(t)
	w.kill()
	w.look()
	testenv.Must(t, os.Remove(w.SessionFile()))
	seen := w.look()
	if seen.Ending != rule.EndedByCrash {
		t.Errorf("got %q", seen.Ending)
	}
}

func TestAnOOMKillCountsOnlyAsTheClientGoes(t *testing.T) {
	now := time.Now()
	client := func(count *int64, seenAgo time.Duration) rule.Client {
		return rule.Client{OOMKills: count, Conversation: rule.Conversation{Seen: now.Add(-seenAgo)}}
	}
	three, four := new(int64(3)), new(int64(4))
	got := []bool{
		oomKillSince(client(three, time.Minute), four, now),
		oomKillSince(client(four, time.Minute), four, now),
		oomKillSince(client(three, time.Hour), four, now),
		oomKillSince(client(nil, time.Minute), four, now),
	}
	want := []bool{true, false, false, false}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyACrashOfItsTmuxServerMakesACellDead(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]rule.Ending{
		syscall.SIGKILL: rule.EndedWithServer,
		syscall.SIGTERM: rule.EndedUntold, // That is what kill-server sends.
	} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWatched(t)
			// The server runs this hook once the waiting tmux has printed the server's pid.
			w.Server.Run("set-hook", "-g", "after-display-message", "set -g @waiting yes")
			w.machine.WatchTmuxServers(t.Context())
			w.look()
			testenv.Eventually(t, "a tmux is waiting on the server", func() bool {
				return w.Server.Run("show-options", "-gqv", "@waiting") == "yes"
			})
			server := proc.ID(w.record.Client.Place.Server)
			testenv.Must(t, server.Signal(signal))
			testenv.Eventually(t, "all is gone", func() bool { return !server.Alive() && !w.Client.Alive() })
			_ = os.Remove(w.SessionFile()) // The stand-in may have been too slow to.
			w.record.Client.OOMKills = nil
			seen := w.look()
			if seen.Ending != want {
				t.Errorf("got %q, want %q: %q", seen.Ending, want, seen.Faults)
			}
		})
	}
}

func TestAStartAndAnEndAreNeitherLifeNorProgress(t *testing.T) {
	w := newWatched(t)
	w.bindSessionEvents()
	w.sayGoodbye("clear")
	j := w.look().Journal
	if len(j.Signs) > 0 || !j.Progress.IsZero() {
		t.Errorf("%+v", j)
	}
}

func TestACellFollowsItsPane(t *testing.T) {
	w := newWatched(t)
	w.Server.Run("rename-session", "-t", "=a", "renamed")
	seen := w.look()
	if !seen.HasOwnSession() || w.record.Client.Place.Session != "renamed" {
		t.Fatalf("%s %q", seen.Whereabouts, seen.Faults)
	}
	w.Server.Start("next door", ".", "sleep 600")
	w.Server.Run("join-pane", "-s", w.record.Client.Place.Pane, "-t", "=next door:")
	w.look()
	w.kill()
	got := w.observe().Cell.TmuxSession
	if got != "next door" {
		t.Errorf("it would be respawned in %q", got)
	}
}

func TestOnlyASessionThatBeganAfterItsEndHoldsACellUp(t *testing.T) {
	w := newWatched(t)
	w.open("a", "new-window", "-t", "=a:")
	seen := w.look()
	if seen.Session.PID != w.Client.PID || seen.BlockingGuest != "" || len(seen.Guests) != 1 {
		t.Fatalf("beside a second session: %+v", seen)
	}
	w.kill()
	seen = w.look()
	if seen.Presence != rule.Lost || seen.BlockingGuest != "" {
		t.Fatalf("after its crash: %+v", seen)
	}
	w.open("a", "new-session", "-d", "-s", "elsewhere")
	seen = w.look()
	if seen.Presence != rule.Lost || seen.BlockingGuest == "" {
		t.Fatalf("with a newcomer: %+v", seen)
	}
	successor := w.open("a", "new-window", "-t", "=a:")
	seen = w.look()
	if seen.Session.PID != successor.PID || seen.Predecessor != rule.EndedByCrash {
		t.Fatalf("with a newcomer in its tmux session: %+v", seen)
	}
}

func TestASecondSessionThatNoPassSawIsToldByTheJournal(t *testing.T) {
	w := newWatched(t)
	second := w.open("a", "new-window", "-t", "=a:")
	clock, err := proc.ReadClock()
	testenv.Must(t, err)
	time.Sleep(time.Until(second.Began(clock).Add(2 * startSlack)))
	w.hook("touch-activity", `"hook_event_name":"Stop"`)
	w.kill()
	seen := w.look()
	if seen.Presence != rule.Lost || seen.BlockingGuest != "" {
		t.Errorf("%+v", seen)
	}
}

func TestAnotherCellsWorkInsideItIsNoSignOfLife(t *testing.T) {
	w := newWatched(t)
	w.Output("a", testenv.Need(t, "git"), "init", "-q")
	w.Output(w.Mkdir("a/inner"), testenv.Binary(t), "init", "--register")
	w.Write("a/inner/committed", "")
	w.Output("a", "/bin/sh", "-c", "git add inner && git -c user.name=b -c user.email=b@example.com commit -qm b")
	w.Write("a/inner/edited", "")
	w.open("a/.claude/worktrees/side", "new-session", "-d", "-s", "side")
	w.Write("a/.claude/worktrees/side/edited", "")
	w.Write("a/own", "")

	o := w.observe()
	var got []string
	for _, change := range o.Read(t.Context(), rule.NeedWork, o.Evidence()).Work.Changes {
		if !change.At.IsZero() {
			got = append(got, change.What)
		}
	}
	want := []string{"a change to " + w.Path("a/own")}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnotherUsersMarkerCountsOnlyWhereItIsNamed(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make a file that another user owns")
	}
	w := newWatched(t)
	marker, cursor := w.Write("tmp/a-claude-active.txt", ""), w.Write("tmp/a-cursor.json", "")
	signs := func() int { return len(w.look().MarkerSigns) }
	got := signs()
	if got != 2 {
		t.Fatalf("our own files give %d signs", got)
	}
	const nobody = 65534
	testenv.Must(t, os.Chown(marker, nobody, nobody))
	testenv.Must(t, os.Chown(cursor, nobody, nobody))
	got = signs()
	if got != 0 {
		t.Errorf("another user's files give %d signs", got)
	}
	w.Write("a/cell.yaml", fmt.Sprintf("role: a\nactivity_marker_path: %s\ncursor_path: %s\n", marker, cursor))
	got = signs()
	if got != 2 {
		t.Errorf("files that the cell names give %d signs", got)
	}
}

func TestAGoneDirectoryIsAFaultUnlessTheCellIsStopped(t *testing.T) {
	w := newWatched(t)
	testenv.Must(t, os.Rename(w.Path("a"), w.Path("moved")))
	seen := w.look()
	if !seen.HasOwnSession() || len(seen.Faults) != 1 || !strings.Contains(seen.Faults[0], "swarph adopt") {
		t.Errorf("while it runs: %q", seen.Faults)
	}
	w.kill()
	seen = w.look()
	if len(seen.Faults) != 1 || !strings.Contains(seen.Faults[0], "swarph forget a") {
		t.Errorf("when it is dead: %q", seen.Faults)
	}
	w.record.Want = rule.Down
	seen = w.look()
	if len(seen.Faults) != 0 || seen.Presence != rule.ExitedCleanly {
		t.Errorf("when it is stopped: %q", seen.Faults)
	}
}
