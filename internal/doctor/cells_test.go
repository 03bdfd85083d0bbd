package doctor

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

const registration = "home/.config/swarph/cells/a.yaml"

// mustRun checks that a fix is a shell line whose programs exist, and that swarph accepts
// its part. Without a HOME, it gets no further than that.
func mustRun(m *testenv.Machine, fix string) {
	m.T.Helper()
	const harmless = `swarph() { case $(/usr/bin/env -i "$SWARPH" "$@" 2>&1) in *"HOME is not set"*) ;; *) return 1 ;; esac; }
		 editor() { [ $# = 1 ]; }; EDITOR=editor SHELL=true
		for program in claude sudo systemctl launchctl rm chmod tail ls env; do eval "$program() { :; }"; done; eval "$1"`
	if got := testenv.Run(m.T, m.With("SWARPH="+testenv.Binary(m.T)).Command(".", "/bin/sh", "-c", harmless, "sh", fix)); got.Code != 0 || fix == "" {
		m.T.Errorf("the fix %q does not run: %+v", fix, got)
	}
}

func TestDoctorOfALiveCell(t *testing.T) {
	t.Parallel()
	idle := standin.Command(claude.Idle)
	for name, tc := range map[string]struct {
		harm       func(*standin.Cell)
		want, says string
		// mends is set when the first fix, run as printed, is all that it takes.
		mends bool
	}{
		"healthy, with no turn yet": {func(*standin.Cell) {}, "", "1 of 1 registered cell(s) are live", false},
		"safe mode": {func(w *standin.Cell) { w.Relaunch("CLAUDE_CODE_SAFE_MODE=1 exec " + idle) },
			"hooks-enabled=broken", "CLAUDE_CODE_SAFE_MODE in the client's environment silences the hook for cell a", false},
		"a bad policy": {func(w *standin.Cell) { w.Write(registration, w.Read(registration)+"watchdog:\n  treshold: 5m\n") },
			"policies=broken", "a.yaml:6: treshold", false},
		"no respawn, by choice": {func(w *standin.Cell) { w.Write(registration, w.Read(registration)+"watchdog: {respawn: false}\n") },
			"protected=warning", "respawn: false", false},
		"on hold": {func(w *standin.Cell) { w.Swarph(".", "watchdog", "hold", "a") }, "protected=warning", "on hold", true},
		"a key that a reboot would lose": {func(w *standin.Cell) { w.Relaunch("ANTHROPIC_API_KEY=only-in-this-shell exec " + idle) },
			"protected=broken", "would not come back as itself: ", false},
		"the same key in the profile": {func(w *standin.Cell) {
			w.Write("home/.profile", "export ANTHROPIC_API_KEY=only-in-this-shell\n")
			w.Relaunch("ANTHROPIC_API_KEY=only-in-this-shell exec " + idle)
		}, "", "would come back as itself", false},
		"another tmux session": {func(w *standin.Cell) { w.Server.Run("rename-session", "-t", "a", "other") }, "protected=broken", "a is not protected", false},
		"a session that was never its own": {func(w *standin.Cell) {
			w.Server.Run("rename-session", "-t", "a", "other")
			w.EditRecord("client", "{}")
		}, "protected=broken", "a is not protected", true},
		"a watchdog for other cells": {func(w *standin.Cell) {
			w.EditRecord("watch", "{}")
			testenv.Must(w.T, os.Chtimes(w.Path(registration), time.Time{}, time.Unix(1e9, 0)))
			w.Output(w.Mkdir("b"), testenv.Binary(w.T), "init", "--register")
			w.Swarph("b", "watchdog", "--check")
		}, "watchdog=warning", "it checks other cells, but not a", false},
		"a session with no cell": {func(w *standin.Cell) {
			w.Server.Start("stray", w.Mkdir("stray"), "exec "+idle)
			for _, client := range w.WaitForClients(2) {
				w.Edit(fmt.Sprintf("home/.claude/sessions/%d.json", client.PID), "sessionId", fmt.Sprintf(`"talk%d"`, client.PID))
			}
		}, "sessions=warning", "/stray (pid ", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Idle)
			w.Script("bin/claude", "echo 2.1.358")
			w.Script("bin/swarph", `[ "$1" != adopt ] || set -- "$@" --yes; exec `+testenv.Binary(t)+` "$@"`) // The person says yes.
			w.Output(".", testenv.Binary(t), "hooks", "install", "activity-marker")
			w.Output(".", testenv.Binary(t), "watchdog", "--check", "--all", "--threshold", "2h")
			tc.harm(w)
			fix := mustFind(w.Machine, tc.want, tc.says)
			if tc.mends {
				w.Output(".", "/bin/sh", "-c", fix)
				mustFind(w.Machine, "", "")
			}
		})
	}
}

// mustFind runs doctor, which must find these faults and change nothing. It returns the first fix.
func mustFind(m *testenv.Machine, want, says string) (fix string) {
	m.T.Helper()
	before := m.Snapshot("home", "tmp", "a")
	got := m.Swarph(".", "doctor", "--json")
	if diff := cmp.Diff(before, m.Snapshot("home", "tmp", "a")); diff != "" {
		m.T.Errorf("doctor changed files:\n%s", diff)
	}
	var faults, details []string
	for _, check := range gjson.Get(got.Stdout, "checks").Array() {
		if details = append(details, check.Get("detail").Str); check.Get("status").Str != "ok" {
			faults = append(faults, check.Get("name").Str+"="+check.Get("status").Str)
			mustRun(m, check.Get("fix").Str)
		}
	}
	if strings.Join(faults, " ") != want || got.Code != min(strings.Count(want, "broken"), 1) || strings.Contains(got.Stdout, "only-in-this-shell") {
		m.T.Errorf("exit %d: %s%s", got.Code, gjson.Get(got.Stdout, `checks.#(status!="ok")#`), got.Stderr)
	}
	testenv.MustSay(m.T, strings.Join(details, "\n"), says)
	return gjson.Get(got.Stdout, `checks.#(status!="ok").fix`).Str
}

func TestDoctorSendsATestNotice(t *testing.T) {
	m := healthy(t)
	m.Output(".", testenv.Binary(t), "doctor", "--notify-cmd", `set -u; echo "$SWARPH_NOTICE $SWARPH_CELL $SWARPH_STATE: $SWARPH_MESSAGE" >>notices`)
	if got := m.Read("home/notices"); got != "test doctor idle: This is a test notice from swarph doctor. Nothing needs doing\n" {
		t.Errorf("it got %q", got)
	}
	got := m.Swarph(".", "doctor", "--notify-cmd", "echo no route >&2; exit 7")
	if testenv.MustSay(t, got.Stdout, "the test notice failed: sh exited 7: no route"); got.Code != 1 {
		t.Errorf("exit %d", got.Code)
	}
}
