package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// keepRunning starts a watchdog, and waits for its first pass. All that it prints goes to "out".
func keepRunning(w *standin.Cell, binary string, flags ...string) (stop func()) {
	w.T.Helper()
	out, err := os.Create(w.Path("out"))
	testenv.Must(w.T, err)
	cmd := w.Command(".", binary, append([]string{"watchdog", "--all", "--every", "200ms"}, flags...)...)
	cmd.Stdout, cmd.Stderr = out, out
	testenv.Must(w.T, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		_ = out.Close()
	}
	w.T.Cleanup(stop)
	waitForOutput(w, `.`)
	return stop
}

func waitForOutput(w *standin.Cell, pattern string) {
	w.T.Helper()
	wanted := regexp.MustCompile(pattern)
	testenv.Eventually(w.T, "the watchdog prints "+pattern, func() bool { return wanted.MatchString(w.Read("out")) })
}

// waitForPasses waits until the cell's record has been saved n more times.
func waitForPasses(w *standin.Cell, n int) {
	w.T.Helper()
	for range n {
		before := w.Read(standin.Record)
		testenv.Eventually(w.T, "the watchdog makes a pass", func() bool { return w.Read(standin.Record) != before })
	}
}

func TestEveryPrintsTimesAndChangesOverToAnUpgrade(t *testing.T) {
	w := standin.New(t, claude.Idle)
	install := func(target string) {
		testenv.Must(t, os.Symlink(target, w.Path("new")))
		testenv.Must(t, os.Rename(w.Path("new"), w.Path("swarph")))
	}
	install(testenv.Binary(t))
	keepRunning(w, w.Path("swarph"))
	waitForOutput(w, `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d a: idle; action: none`)

	install(w.Script("broken", "exit 2"))
	waitForOutput(w, `the old one carries on`)
	waitForPasses(w, 2)
	install(w.Script("upgrade", `echo "the new swarph $*" | sed 's/--help //'`))
	waitForOutput(w, `the new swarph watchdog --all --every 200ms\n$`)
	if out := w.Read("out"); strings.Count(out, "warning") != 1 {
		t.Error(out)
	}
}

func TestStatusFollowsTheRunningWatchdog(t *testing.T) {
	w := standin.New(t, claude.Busy)
	expect := func(want, lastLine string, flags ...string) {
		t.Helper()
		status := w.Swarph(".", append([]string{"status", "--json"}, flags...)...)
		got := gjson.Get(status.Stdout, "cells.0.[state,watched,armed]").Raw
		if table := w.Swarph(".", "status").Stdout; got != want || !strings.HasSuffix(table, lastLine+"\n") {
			t.Errorf("got %s, want %s\n%s", got, want, table)
		}
	}
	stop := keepRunning(w, testenv.Binary(t), "--threshold", "2h", "--no-respawn", "--json")
	expect(`["working",true,false]`, "but is not armed: it will respawn nothing.")
	expect(`["stalled",true,false]`, "", "--threshold", "1m")
	stop()
	for passes := json.NewDecoder(strings.NewReader(w.Read("out"))); passes.More(); {
		var pass json.RawMessage
		testenv.Must(t, passes.Decode(&pass))
		if gjson.GetBytes(pass, "cells.0.time").Time().IsZero() {
			t.Errorf("no time in %s", pass)
		}
	}
	expect(`["stalled",false,false]`, "To start one: swarph setup")

	keepRunning(w, testenv.Binary(t), "--threshold", "2h")
	w.Write("b/cell.yaml", "role: b\n")
	w.Swarph("b", "hooks", "touch-activity")
	expect(`["working",true,true]`, "and is armed. It is not watching b.")
}

func TestAStoppedCellStaysDownAcrossAReboot(t *testing.T) {
	w := standin.New(t, claude.Busy)
	if got := w.Swarph(".", "stop", "a", "--force"); got.Code != 0 || w.Client.Alive() {
		t.Fatalf("%+v", got)
	}
	w.Server.Kill()
	w.EditRecord("client.process.boot", `"an earlier one"`)
	w.Expect("stopped none 0")
	w.EditRecord("want", "null")
	w.EditRecord("client.ended", "null")
	w.Expect("dead respawn 2", "--dry-run")
}

func TestAForcedRestartSaysWhatItOverrides(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.EditRecord("client.launch.obstacles", `["ran confined (no_new_privs)"]`)
	got := w.Swarph(".", "restart", "a", "--force")
	testenv.MustSay(t, got.Stderr, "warning: a will not come back as itself: its client ran confined")
}
