package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// printed runs swarph, which must succeed, and returns what it printed.
func printed(w *standin.Cell, args ...string) string {
	w.T.Helper()
	return w.Output(".", testenv.Binary(w.T), args...)
}

func TestStatusChangesNothingAndColoursOnlyATerminal(t *testing.T) {
	w := standin.New(t, claude.Busy)
	before := w.Read(standin.Record)
	testenv.MustSay(t, printed(w, "status"), "a     stalled  1h00m  waiting for the model")

	watch := command.Join(testenv.Binary(t), "status", "--watch")
	for variable, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		pane := w.Server.Start(variable, ".", variable+" "+watch)
		pane.WaitFor("stalled")
		screen := w.Server.Run("capture-pane", "-p", "-e", "-t", pane.ID)
		if strings.Contains(screen, "\x1b[31mstalled") != coloured {
			t.Errorf("%s: %q", variable, screen)
		}
	}
	if w.Read(standin.Record) != before || len(w.Typed()) > 0 {
		t.Error("status changed something")
	}
}

func TestStatusDoesNotExcuseASilenceForEverAfterASuspend(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.EditRecord("clock.wall", `"2020-01-01T00:00:00Z"`)
	testenv.MustSay(t, printed(w, "status", "--threshold", "1ms"), "stalled")
}

// The morning report and the status line must agree on what needs the operator.
func TestWhatNeedsTheOperator(t *testing.T) {
	t.Parallel()
	run := func(args ...string) func(*standin.Cell) { return func(w *standin.Cell) { printed(w, args...) } }
	endedBy := func(ending string) func(*standin.Cell) {
		return func(w *standin.Cell) {
			w.Kill()
			w.EditRecord("want", `"down"`)
			w.EditRecord("client.ended", `"`+ending+`"`)
		}
	}
	nothing := func(*standin.Cell) {}
	cases := []struct {
		name   string
		status claude.Status
		harm   func(*standin.Cell)
		// line is the status line, and command what the report says to run, if anything.
		line, command string
		// exposed is whether the table calls the cell not protected.
		exposed bool
	}{
		{"all is well", claude.Idle, nothing, "1 idle", "", false},
		{"blocked", claude.Waiting, nothing, "! a blocked | 1 blocked", "swarph attach a", false},
		{"on hold", claude.Waiting, run("watchdog", "hold", "a"), "1 blocked", "", false},
		{"stopped", claude.Idle, run("stop", "a"), "1 stopped", "", false},
		{"exited", claude.Idle, endedBy("exit"), "1 stopped", "", false},
		{"an untold end", claude.Idle, endedBy("untold"), "! a stopped | 1 stopped", "swarph start a", true},
		{"an untold end, then a stop", claude.Idle, func(w *standin.Cell) {
			endedBy("untold")(w)
			printed(w, "stop", "a")
		}, "1 stopped", "", false},
		{"no respawn, by choice", claude.Idle, func(w *standin.Cell) {
			w.Write("home/.config/swarph/config.yaml", "watchdog: {respawn: false}")
		}, "1 idle", "", false},
		{"dead, and not armed", claude.Idle, func(w *standin.Cell) {
			w.Kill()
			w.Check("--no-respawn")
		}, "! a dead | 1 dead", "swarph start a", false},
		{"an open breaker", claude.Idle, func(w *standin.Cell) {
			w.EditRecord("breaker.open_since", `"`+time.Now().Format(time.RFC3339)+`"`)
		}, "! a not protected | 1 idle", "swarph watchdog release a", true},
		{"no watchdog", claude.Idle, func(w *standin.Cell) {
			w.EditRecord("watch.checked", `"2020-01-01T00:00:00Z"`)
		}, "! watchdog not running | 1 idle", "swarph doctor", false},
	}
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			w := standin.New(t, tc.status)
			w.Check()
			tc.harm(w)
			if got := printed(w, "status", "--line"); got != tc.line+"\n" {
				t.Errorf("the line is %q", got)
			}
			opening, _, _ := strings.Cut(printed(w, "log"), "\n\n")
			if tc.command == "" && opening != "Nothing needs you now." || !strings.HasSuffix(opening, tc.command) {
				t.Errorf("the report opens with:\n%s", opening)
			}
			if table := printed(w, "status"); strings.Contains(table, "not protected") != tc.exposed {
				t.Errorf("the table is:\n%s", table)
			}
		})
	}
}

func TestTheStatusLineRunsNoLoginShell(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Relaunch("ANTHROPIC_API_KEY=key exec " + standin.Command(claude.Idle))
	w.Check("--respawn-cmd", standin.Command(claude.Idle))
	w.Write("home/.profile", "export ANTHROPIC_API_KEY=key; : >~/profile-was-read\n")
	wasRead := func() bool {
		_, err := os.Stat(w.Path("home/profile-was-read"))
		return err == nil
	}
	printed(w, "status", "--line")
	printed(w, "log")
	if wasRead() {
		t.Fatal("the login shell was run")
	}
	w.Swarph(".", "doctor")
	if !wasRead() {
		t.Error("not even doctor runs the login shell, so this test shows nothing")
	}
}

func TestAFailingNoticeShowsInStatusAndLog(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	w.Check("--notify-cmd", "echo no route >&2; exit 7")
	testenv.MustSay(t, printed(w, "status"), "Notices are failing", "no route")
	testenv.MustSay(t, printed(w, "status", "a"), "Notices", "no route")
	testenv.MustSay(t, gjson.Get(printed(w, "status", "--json"), "cells.0.notice_error").Str, "no route")
	testenv.MustSay(t, printed(w, "status", "--line"), "! notices failing, a blocked")
	testenv.MustSay(t, printed(w, "log"), "swarph doctor --test-notice", "notice failed")

	w.Check("--notify-cmd", "true")
	if got := printed(w, "status"); strings.Contains(got, "failing") {
		t.Errorf("after a notice has arrived:\n%s", got)
	}
}

func TestANoticeThatArrivedByAnotherWayIsNoAlarm(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	testenv.Need(t, "curl")
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	w.Write(configFile, "watchdog:\n  notify_url: "+refusing.URL+"\n"+keepNotices)
	w.Check()
	testenv.MustSay(t, printed(w, "status"), "a way to send them failed", "HTTP status 404")
	if got := printed(w, "status", "--line"); strings.Contains(got, "notices") {
		t.Error(got)
	}
}

func TestANewFailureIsNotDatedFromAnOldOne(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Check()
	w.EditRecord("sending", `{"failure":"old","failing_since":"2020-01-01T00:00:00Z"}`)
	w.Edit(w.SessionFile(), "status", `"waiting"`)
	w.Check("--notify-cmd", "false")
	since := gjson.Get(w.Read(standin.Record), "sending.failing_since").Time()
	if time.Since(since) > time.Hour {
		t.Errorf("failing since %v", since)
	}
}

func TestSessionsThatAreNoCellHaveRows(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Check()
	w.Server.Start("stray", w.Mkdir("home/#[x] y"), "exec "+standin.Command(claude.Waiting))
	w.Server.Run("new-window", "-d", "-t", "a:", "-c", w.Path("a"), "exec "+standin.Command(claude.Idle))
	for _, client := range w.WaitForClients(3) {
		if client != w.Client {
			sessionFile := fmt.Sprintf("home/.claude/sessions/%d.json", client.PID)
			w.Edit(sessionFile, "sessionId", fmt.Sprintf(`"s%d"`, client.PID))
		}
	}
	testenv.MustSay(t, printed(w, "status"), "\n~/#[x] y  ", "[not adopted]", "\na (pid ", "[second session]",
		"~/#[x] y is not protected: ", "swarph adopt")
	if got, want := printed(w, "status", "--line"), `! ~/\x23[x] y blocked | 1 idle`+"\n"; got != want {
		t.Errorf("the line is %q", got)
	}

	doc := printed(w, "status", "--json")
	rows := gjson.Get(doc, `[cells.#.[state,protected,not_adopted],second_sessions.#.[role,protected]]|@ugly`).Raw
	if rows != `[[["idle",true],["blocked",false,true]],[["a",false]]]` {
		t.Errorf("%s in\n%s", rows, doc)
	}
}

func TestStrip(t *testing.T) {
	now := time.Now()
	times := []time.Time{now.Add(time.Hour), now, now, now, now, now.Add(-21 * time.Minute)}
	if got, want := strip(times, now), strings.Repeat(" ", stripSlots-5)+"▁···▃"; got != want {
		t.Errorf("got %q", got)
	}
}
