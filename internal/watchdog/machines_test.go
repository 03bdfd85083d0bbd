package watchdog

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

const transcriptA = "home/.claude/projects/-cell/talk.jsonl"

// hook runs the hook as the cell's own client would.
func hook(w *standin.Cell, payload string) {
	cmd := w.With(fmt.Sprint("CLAUDE_PID=", w.Client.PID), "CLAUDE_CODE_ENTRYPOINT=cli").Command("a", testenv.Binary(w.T), "hooks", "touch-activity")
	cmd.Stdin = strings.NewReader(`{"session_id":"talk","transcript_path":"` + w.Path(transcriptA) + `",` + payload + "}\n")
	testenv.MustBeSilent(w.T, cmd)
}

// stepClock has the record say that the clock has been set by this much since the last pass.
func stepClock(w *standin.Cell, by time.Duration) {
	w.EditRecord("clock.wall", gjson.Get(w.Read(standin.Record), "clock.wall").Time().Add(-by).Format(`"`+time.RFC3339Nano+`"`))
}

func TestAfterTheClockIsSetBackAWorkingSessionIsStillSeenToWork(t *testing.T) {
	w := standin.New(t, claude.Busy)
	later := fmt.Sprint(time.Now().Add(time.Hour).UnixMilli())
	w.Edit(w.SessionFile(), "startedAt", later)
	w.Edit(w.SessionFile(), "statusUpdatedAt", later)
	stepClock(w, -3*time.Hour)
	hook(w, `"hook_event_name":"Stop"`)
	testenv.MustSay(t, w.Expect("working none 0"), "the hook ran on Stop")
}

func TestAClockThatIsSteppedAtEveryPassStillLetsAHangEnd(t *testing.T) {
	w := standin.New(t, claude.Busy)
	stepClock(w, 5*time.Second)
	w.Expect("stalled ping 1")
	stepClock(w, -5*time.Second)
	w.Expect("stalled respawn 2", "--cycle", "1ms")
}

func TestALockThatStaysHeldIsNoSignThatAllIsWell(t *testing.T) {
	w := standin.New(t, claude.Busy)
	unlock, err := file.Lock(t.Context(), w.Path("home/.swarph/watchdog/a.lock"), 0)
	testenv.Must(t, err)
	defer unlock()
	testenv.MustSay(t, w.Expect("stalled none 3", "--deadline", "2"), "may be suspended")
}

func TestATmuxErrorIsNoProofThatThereIsNoOtherWriter(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	w.Server.Pane(w.Server.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "a:", w.Script("claude", "echo asking; read answer"), "")).WaitFor("asking")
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
			dog := New(w.Getenv, w.Env)
			dog.Commands.Respawn = standin.Command(claude.Idle)
			if err := dog.Start(t.Context(), "a", StartOptions{}); err == nil {
				t.Error("it was started without --force")
			}
			testenv.Must(t, dog.Start(t.Context(), "a", StartOptions{Force: true}))
			w.Expect("idle none 0")
		})
	}
}

func TestAFailedRespawnedNoticeIsSentAgain(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	w.Expect("dead respawn 4", "--notify-cmd", "false")
	for range 2 {
		w.Expect("idle none 0", "--notify-cmd", `echo "$SWARPH_NOTICE $SWARPH_STATE" >>told`)
	}
	if got := w.Read("a/told"); got != "respawned dead\n" {
		t.Errorf("told %q", got)
	}
}

func TestUnknownAfterANoticeIsLoggedOnce(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	w.Expect("blocked none 0")
	w.Write(w.SessionFile(), "{")
	for range 3 {
		w.Expect("unknown none 3")
	}
	if log := w.Read("home/.swarph/watchdog.log"); strings.Count(log, `"state":"unknown"`) != 1 {
		t.Error(log)
	}
}

// The client does not wait for PreToolUse, so its line can come late.
func TestALateLineInTheJournalChangesNothing(t *testing.T) {
	t.Parallel()
	const call = `"hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"toolu_1"`
	t.Run("after a failure", func(t *testing.T) {
		w := standin.New(t, claude.Idle)
		hook(w, `"hook_event_name":"StopFailure","error":"billing_error"`)
		failure := w.Read(journalA)
		at := gjson.Get(failure, "time")
		w.Write(journalA, failure+strings.NewReplacer("StopFailure", "PreToolUse", at.Str, at.Time().Add(time.Millisecond).Format(time.RFC3339Nano)).Replace(failure))
		w.Expect("blocked none 0")
	})
	t.Run("after its own result", func(t *testing.T) {
		w := standin.New(t, claude.Busy)
		hook(w, call)
		w.Expect("in-tool none 0", "--threshold", "1ms")
		w.Write(transcriptA, `{"type":"assistant","timestamp":"2020-01-01T00:00:01Z","message":{"id":"m","content":[{"type":"tool_use","id":"toolu_1","name":"Bash"}]}}
{"type":"user","timestamp":"2020-01-01T00:00:02Z","message":{"content":[{"type":"tool_result","tool_use_id":"toolu_1"}]}}
`)
		w.Expect("stalled ping 1", "--threshold", "1ms")
		if doing := gjson.Get(w.Swarph(".", "status", "--json").Stdout, "cells.0.doing").Str; doing != "waiting for the model" {
			t.Errorf("a hang after a call shows %q", doing)
		}
	})
}

func TestACellWithNoSessionOfItsOwnIsDescribedTruly(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Server.Run("rename-session", "-t", "a", "elsewhere")
	testenv.Must(t, os.Remove(w.Path(standin.Record)))
	hook(w, `"hook_event_name":"Stop"`)
	w.Kill()
	w.Expect("dead none 0")

	testenv.MustBeSilent(t, w.With("CLAUDE_PID=4194000", "CLAUDE_CODE_ENTRYPOINT=sdk-cli").Command("a", testenv.Binary(t), "hooks", "touch-activity"))
	testenv.MustSay(t, w.Expect("working none 0"), "the hook ran")
}

func TestACellsOwnPolicy(t *testing.T) {
	w := standin.New(t, claude.Busy)
	const registration = "home/.config/swarph/cells/a.yaml"
	plain := w.Read(registration)
	set := func(keys string) { w.Write(registration, plain+"watchdog:\n  "+keys+"\n") }

	set("threshold: 2h")
	w.Expect("working none 0", "--threshold", "1s")
	set("treshold: 2h")
	testenv.MustSay(t, w.Expect("unknown none 3"), "a.yaml:6", `\"threshold\"`)
	w.Kill()
	set("respawn: false")
	w.Expect("dead none 2")
	set("respawn: true")
	w.Expect("dead none 2", "--no-respawn")
	if typed := w.Typed(); typed != nil {
		t.Errorf("typed %q", typed)
	}
}

func TestALostTranscriptIsNotAnEmptyOne(t *testing.T) {
	w := standin.New(t, claude.Idle)
	hook(w, `"hook_event_name":"Stop"`)
	w.Kill()
	w.Write(transcriptA, "\x00\x00\x00")
	testenv.MustSay(t, w.Expect("dead none 4"), "is damaged", "swarph start a --fresh")
	testenv.Must(t, os.Remove(w.Path(transcriptA)))
	testenv.MustSay(t, w.Expect("dead none 4"), "is missing")
	w.WaitForClients(0)
}

func TestARecordThatCannotBeKeptIsToldOfOnce(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*standin.Cell) string{
		"garbled":     func(w *standin.Cell) string { w.Write(standin.Record, "{"); return ":" },
		"a full disk": func(*standin.Cell) string { return "ulimit -f 0" },
		"a lock that is kept": func(w *standin.Cell) string {
			unlock, err := file.Lock(w.T.Context(), w.Path("home/.swarph/watchdog/a.lock"), 0)
			testenv.Must(w.T, err)
			w.T.Cleanup(unlock)
			return ":"
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Kill()
			told := w.Mkdir("told")
			cmd := w.Command("/", "/bin/sh", "-c", spoil(w)+`; exec "$@"`, "sh", testenv.Binary(t), "watchdog", "--all", "--no-respawn",
				"--every", "10ms", "--threshold", "1ms", "--deadline", "1", "--notify-cmd", "mktemp "+told+"/XXXXXX")
			out, err := cmd.StdoutPipe()
			testenv.Must(t, errors.Join(err, cmd.Start()))
			for passes, lines := 0, bufio.NewScanner(out); passes < 4 && lines.Scan(); {
				passes++
			}
			_, _ = cmd.Process.Kill(), cmd.Wait()
			if notices, _ := os.ReadDir(told); len(notices) != 1 {
				t.Errorf("%d notices", len(notices))
			}
		})
	}
}
