package watchdog

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// These tests are about other clients, beside the cell's or in its place.

func sessionFileOf(client proc.ID) string {
	return fmt.Sprintf("home/.claude/sessions/%d.json", client.PID)
}

func isFirstClientOf(w *standin.Cell) func(proc.ID) bool {
	return func(id proc.ID) bool { return id == w.Client }
}

// openWindow runs a command in a new window of the cell's tmux session.
func openWindow(w *standin.Cell, words ...string) testenv.Pane {
	newWindow := []string{"new-window", "-P", "-F", "#{pane_id}", "-t", "a:", "-c", w.Path("a")}
	return w.Server.Pane(w.Server.Run(slices.Concat(newWindow, words)...))
}

func TestASecondSessionBesideTheCellsChangesNothing(t *testing.T) {
	w := standin.New(t, claude.Idle)
	openWindow(w, standin.Command(claude.Idle))
	w.WaitForClients(2)
	w.Expect("idle none 0")
	testenv.Must(t, w.Client.Signal(syscall.SIGKILL))
	w.WaitForClients(1)
	w.Expect("dead respawn 2")
	w.WaitForClients(2)
}

func TestNoSecondWriterIsStartedOnAConversationThatIsOpenElsewhere(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	w.Server.Start("other", w.Mkdir("elsewhere"), w.Resume(claude.Idle))
	w.WaitForClients(1)
	testenv.MustSay(t, w.Expect("dead none 0"), "there must not be two writers")
	forced := w.Swarph(".", "start", "a", "--force")
	testenv.MustSay(t, forced.Stderr, "there must not be two writers")
	w.WaitForClients(1)
}

func TestAGuestThatComesOnceTheOldClientIsStoppedBarsTheNewOne(t *testing.T) {
	w := standin.New(t, claude.Busy)
	// The pane's shell opens the guest in another tmux session, as soon as the old client has ended.
	guest := command.Join("tmux", "new-session", "-d", "-s", "guest", "-c", w.Path("a"), standin.Command(claude.Idle))
	w.Relaunch(w.Resume(claude.Busy) + "; " + guest + "; exec sleep 600")
	w.Expect("stalled ping 1")
	printed := w.Expect("stalled respawn 4", "--cycle", "1ms")
	testenv.MustSay(t, printed, "no new client was started", "a guest")
	w.WaitForClients(1)
}

func TestAnUnlistedClientInItsTmuxSessionBarsARespawn(t *testing.T) {
	t.Parallel()
	// The native build's process is named after its version.
	for _, program := range []string{"bin/claude", "share/claude/versions/2.1.358"} {
		t.Run(filepath.Base(program), func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Kill()
			w.Output(".", "/bin/cp", "/bin/sh", w.Script(program, ""))
			// This is how a client at the trust dialog looks: it has no session file yet.
			openWindow(w, w.Path(program), "-c", "echo asking; read answer").WaitFor("asking")
			testenv.MustSay(t, w.Expect("unknown none 3"), "has no session file")
		})
	}
}

func TestATmuxErrorIsNoProofThatThereIsNoOtherWriter(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	openWindow(w, w.Script("claude", "echo asking; read answer"), "").WaitFor("asking")
	w.TmuxIs(`[ -e ~/failed ] && exec "$real" "$@"; touch ~/failed; echo broken >&2; exit 1`)
	testenv.MustSay(t, w.Expect("unknown none 3"), "broken")
}

func TestAClientThatCannotBeSeenFromHereIsUnknown(t *testing.T) {
	t.Parallel()
	for name, hide := range map[string]func(*standin.Cell){
		"another pid namespace": func(w *standin.Cell) {
			w.Edit(w.SessionFile(), "pidDomain", `"linux:another:pid:[1]"`)
		},
		"another host": func(w *standin.Cell) {
			w.EditRecord("client.process.host", `"another"`)
			w.EditRecord("client.process.boot", `"its own"`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Kill()
			hide(w)
			before := w.Read(standin.Record)
			testenv.MustSay(t, w.Expect("unknown none 3"), "another host or in another pid namespace")
			if w.Read(standin.Record) != before {
				t.Error("it wrote over the record of the watchdog that can see the client")
			}
			if w.Swarph(".", "start", "a").Code == 0 {
				t.Error("it was started without --force")
			}
			w.Output(".", testenv.Binary(t), "start", "a", "--force")
			w.Expect("idle none 0")
		})
	}
}

func TestARestartLoopInItsPaneIsLeftToStartTheClient(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch(w.Resume(claude.Busy) + "; sleep 3; " + w.Resume(claude.Idle) + "; :")
	w.Expect("stalled ping 1")
	w.Expect("stalled respawn 2", "--cycle", "1ms")
	panes := w.Server.Run("list-panes", "-a", "-F", "pane")
	if panes != "pane" {
		t.Errorf("a second client was started:\n%s", panes)
	}
	w.WaitForClients(1)
}

func TestALoopThatStartsABlankClientIsNoRecovery(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch(w.Resume(claude.Busy) + "; " + blankClient() + "; :")
	w.Expect("stalled ping 1")
	printed := w.Expect("stalled respawn 4", "--cycle", "1ms")
	testenv.MustSay(t, printed, "holds another conversation", "--resume "+w.Conversation)
}
