package watchdog

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

// These tests are about clients that someone else starts once the cell's has died.

// blankClient is the shell line for a client on a conversation that has had no turn.
func blankClient() string { return command.Word(standin.Program()) }

// respawnBehind kills the cell's client, and has a rival come up just before the new one.
// It returns the rival, and what the pass printed.
func respawnBehind(w *standin.Cell, rival string) (proc.ID, string) {
	const (
		waitsForLaunch = "read go <~/launched; echo $$ >~/rival.pid; exec "
		waitsForRival  = "echo >~/launched; " +
			"until [ -e ~/.claude/sessions/$(cat ~/rival.pid).json ]; do sleep 0.1; done; sleep 1; "
	)
	w.Output(".", "/usr/bin/mkfifo", w.Path("home/launched"))
	pane := openWindow(w, "/bin/sh", "-c", waitsForLaunch+rival)
	id := paneProcess(w, pane.ID)
	w.Kill()
	_, printed := w.Check("--respawn-cmd", waitsForRival+standin.RespawnCmd())
	return id, printed
}

func paneProcess(w *standin.Cell, pane string) proc.ID {
	pid, err := strconv.Atoi(w.Server.Run("display-message", "-p", "-t", pane, "#{pane_pid}"))
	testenv.Must(w.T, err)
	p, _ := proc.Find(pid)
	return p.ID
}

func isTheCellsClient(w *standin.Cell, id proc.ID) bool {
	return recorded(w, "client.process.pid").Int() == int64(id.PID)
}

func TestAnIdleCopyThatComesUpFirstIsEnded(t *testing.T) {
	w := standin.New(t, claude.Busy)
	rival, printed := respawnBehind(w, blankClient()+" --resume "+w.Conversation)
	if rival.Alive() {
		t.Fatalf("the copy is still running:\n%s", printed)
	}
	mustBeBack(w)
	w.Expect("idle none 0")
}

func TestABusyCopyThatComesUpFirstIsGivenWay(t *testing.T) {
	w := standin.New(t, claude.Busy)
	rival, printed := respawnBehind(w, w.Resume(claude.Busy))
	if w.WaitForClients(1)[0] != rival || !isTheCellsClient(w, rival) {
		t.Errorf("want the copy left as the cell's only client:\n%s", printed)
	}
}

func TestACopyThatReplaysAnOldPromptOfOursIsEndedEvenIfBusy(t *testing.T) {
	w := standin.New(t, claude.Busy)
	// tmux-resurrect types the command line that it saved, with no quotes.
	rival, printed := respawnBehind(w, w.Resume(claude.Busy)+" [swarph] The watchdog restarted this session.")
	if rival.Alive() {
		t.Fatalf("the copy is still running:\n%s", printed)
	}
	mustBeBack(w)
}

func TestASuccessorThatDiffersIsReportedOnceEvenIfItNeedsNoPrompt(t *testing.T) {
	const notify = `echo "$SWARPH_NOTICE: $SWARPH_MESSAGE" >>told`
	for name, succeed := range map[string]func(*standin.Cell, string){
		"after the death":  func(w *standin.Cell, copied string) { w.Relaunch(copied + "; exec sleep 600") },
		"during a respawn": func(w *standin.Cell, copied string) { respawnBehind(w, copied) },
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Idle)
			w.Relaunch("MY_SETTING=on " + w.Resume(claude.Idle) + "; exec sleep 600")
			w.Check("--dry-run")
			succeed(w, w.Resume(claude.Busy))
			w.Write("a/told", "")
			for range 2 {
				w.Check("--threshold", "2h", "--notify-cmd", notify)
			}
			if told := w.Read("a/told"); strings.Count(told, "differs in MY_SETTING") != 1 {
				t.Errorf("it was told: %q", told)
			}
		})
	}
}

func TestABlankClientThatComesUpFirstIsAGuest(t *testing.T) {
	w := standin.New(t, claude.Busy)
	rival, printed := respawnBehind(w, blankClient())
	w.WaitForClients(2)
	w.Expect("idle none 0")
	if isTheCellsClient(w, rival) || recorded(w, "client.conversation.id").Str != w.Conversation {
		t.Errorf("the blank client has taken the cell's place:\n%s", printed)
	}
}

func TestASecondSessionIsStillABystanderAfterARelease(t *testing.T) {
	w := standin.New(t, claude.Idle)
	openWindow(w, standin.Command(claude.Idle))
	w.WaitForClients(2)
	w.Expect("idle none 0")
	w.Output(".", testenv.Binary(t), "watchdog", "hold", "a")
	testenv.Must(t, w.Client.Signal(syscall.SIGKILL))
	w.WaitForClients(1)
	w.Expect("dead none 0")

	w.Output(".", testenv.Binary(t), "watchdog", "release", "a")
	w.Expect("dead respawn 2")
	w.WaitForClients(2)
}

func TestAClientThatNoPassSawIsNotGivenAnEarlierOnesFlags(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.RunSessionEvents()
	w.Relaunch(blankClient() + " --resume " + w.Conversation + " --permission-mode plan; exec sleep 600")
	w.Kill()
	testenv.MustSay(t, w.Expect("dead none 4"), "came and went between two passes")
	w.WaitForClients(0)
}

func TestABlankClientThatNoPassSawDoesNotCostTheConversation(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.RunSessionEvents()
	w.Relaunch(blankClient() + "; exec sleep 600")
	w.Edit(w.SessionFile(), "tmux", `"a:@0.%0"`) // The real client says where it runs.
	w.Kill()
	w.Expect("dead none 4")
	w.Output(".", testenv.Binary(t), "start", "a", "--force")
	mustBeBack(w)
}

func TestAConversationThatSomeoneElseResumesIsToldToCarryOn(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch(blankClient() + " --resume " + w.Conversation + "; exec sleep 600")
	w.Expect("idle wake 1")
	testenv.Eventually(t, "it has been told", func() bool {
		return strings.Contains(strings.Join(w.Typed(), ""), "was resumed after its client ended")
	})
}

func TestATurnThatWasTakenBackIsNotCarriedOnByWhoeverResumesIt(t *testing.T) {
	// An early Escape leaves the session idle, and no mark in the transcript.
	for status, want := range map[claude.Status]string{claude.Idle: "idle none 0", claude.Busy: "idle wake 1"} {
		t.Run(string(status), func(t *testing.T) {
			w := standin.New(t, status)
			const prompt = `{"type":"user","timestamp":%q,"message":{"content":"next"}}` + "\n"
			w.Write(w.Transcript(), fmt.Sprintf(prompt, time.Now().Format(time.RFC3339Nano)))
			w.Check()

			oldFile := w.SessionFile()
			w.Relaunch(blankClient() + " --resume " + w.Conversation + "; exec sleep 600")
			testenv.Must(t, os.Remove(oldFile))
			w.EditRecord("client.ended", fmt.Sprintf("%q", rule.EndedBySignal))
			w.Expect(want)
		})
	}
}

func TestOneThatIsResumedWithOtherVariablesIsLeftToAPerson(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch("MY_SETTING=on " + w.Resume(claude.Busy) + "; exec sleep 600")
	w.Check("--dry-run")
	w.Relaunch(blankClient() + " --resume " + w.Conversation + "; exec sleep 600")
	w.Check("--notify-cmd", `echo "$SWARPH_NOTICE: $SWARPH_MESSAGE" >>told`)
	testenv.MustSay(t, w.Read("a/told"), "blocked: ", "MY_SETTING")
	w.Check()
	mustHaveTyped(w)
}

func TestNoSecondWriterIsStartedWhenABlankClientCameBetween(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Relaunch(blankClient() + "; exec sleep 600")
	w.Expect("idle none 0")
	w.Kill()
	w.Server.Start("other", w.Mkdir("elsewhere"), w.Resume(claude.Idle))
	w.WaitForClients(1)
	testenv.MustSay(t, w.Expect("dead none 0"), "there must not be two writers")
}

func TestAnIdleCopyIsNotEndedWhileAPersonIsAnywhereOnTheServer(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Server.Start("elsewhere", ".", "echo their work; sleep 600")
	attach := command.Join("tmux", "-S", w.Server.Socket, "attach", "-t", "=elsewhere")
	w.Server.Start("desk", ".", "TMUX= "+attach).WaitFor("their work")
	rival, printed := respawnBehind(w, blankClient()+" --resume "+w.Conversation)
	if w.WaitForClients(1)[0] != rival {
		t.Errorf("want the copy left as the only client:\n%s", printed)
	}
}
