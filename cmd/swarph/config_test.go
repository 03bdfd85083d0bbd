package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/spec"
)

// setForCell replaces the settings in cell a's registered file.
func setForCell(w *standin.Cell, settings string) {
	const path = "home/.config/swarph/cells/a.yaml"
	identity, _, _ := strings.Cut(w.Read(path), "watchdog:")
	w.Write(path, identity+"watchdog: {"+settings+"}\n")
}

func TestACellBeatsAFlagAndAFlagBeatsTheFile(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Expect("stalled ping 1", "--dry-run")

	w.Write(configFile, "watchdog: {threshold: 2h}")
	w.Expect("working none 0", "--dry-run")
	if state := gjson.Get(w.Swarph(".", "status", "--json").Stdout, "cells.0.state").Str; state != "working" {
		t.Errorf("status does not follow the file: %s", state)
	}
	w.Expect("stalled ping 1", "--dry-run", "--threshold", "1m")

	setForCell(w, "threshold: 3h")
	w.Expect("working none 0", "--dry-run", "--threshold", "1m")
}

func TestNoFileArmsWhatTheFlagForbids(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	w.Write(configFile, "watchdog: {respawn: false}")
	w.Expect("dead none 2", "--dry-run")

	setForCell(w, "respawn: true")
	w.Expect("dead respawn 2", "--dry-run")

	w.Write(configFile, "watchdog: {respawn: true}")
	w.Expect("dead none 2", "--dry-run", "--no-respawn")
}

func TestAPassWithABadConfigLeavesEveryCellAlone(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Write(configFile, "watchdog:\n  cycle: 5m\n  treshold: 2h\n")
	testenv.MustSay(t, w.Expect("unknown none 4"), `config.yaml:3: treshold: unknown key; did you mean "threshold"?`)
	if typed := w.Typed(); len(typed) > 0 {
		t.Errorf("it typed %q", typed)
	}

	w.Kill()
	w.Write(configFile, "watchdog:\n  respawn: flase\n")
	w.Expect("unknown none 4")
	if got := w.Swarph(".", "start", "a"); got.Code != 1 {
		t.Errorf("%+v", got)
	}
	w.WaitForClients(0)
}

func TestARunningWatchdogFollowsTheFileAndKeepsTheLastGoodOne(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Write(configFile, "watchdog:\n  respawn: false\n"+keepNotices)
	keepRunning(w, testenv.Binary(t), "--respawn-cmd", standin.Command(claude.Idle))

	w.Write(configFile, "watchdog:\n  respawn: [\n")
	waitForOutput(w, `goes on with the settings that it had.*config.yaml:2: not valid YAML`)
	w.Kill()
	waitForOutput(w, `a: dead; action: none`)
	waitForPasses(w, 3)
	if told := notices(w); strings.Count(told, "bad-config: ") != 1 || !strings.Contains(told, "would-respawn: ") {
		t.Error(told)
	}

	w.Write(configFile, "watchdog:\n"+keepNotices)
	waitForOutput(w, `(?s)going on with its new settings.*action: respawn`)
}

func TestAFileThatIsBeingSavedLiftsNoSetting(t *testing.T) {
	const settings = "watchdog: {respawn: false}"
	m := testenv.New(t)
	m.Write(configFile, settings)
	c := &call{env: m.Getenv, config: spec.ReadConfig(m.Getenv), stderr: io.Discard}
	w := c.newWatch(&watchdogFlags{Watchdog: c.newWatchdog()}, nil)

	// The clock in here is simulated, and moves only when everything waits.
	synctest.Test(t, func(t *testing.T) {
		m.Write(configFile, "")
		time.AfterFunc(100*time.Millisecond, func() { m.Write(configFile, settings) })
		w.followConfig()
		if !w.config.NoRespawn {
			t.Error("the empty file was taken up")
		}
	})
}

func TestEveryNoticeHasTheWatchdogsDeadline(t *testing.T) {
	c := &call{env: testenv.New(t).Getenv}
	got := c.sender(spec.Config{}, "true").Deadline
	if want := c.newWatchdog().Machine.Deadline; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
