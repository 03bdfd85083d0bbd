package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
)

func TestAllPassesOverHeldAndReplacedCells(t *testing.T) {
	for key, cause := range map[string]string{"held": "it is on hold", "replaced": "its lane has been replaced"} {
		t.Run(key, func(t *testing.T) {
			w := standin.New(t, claude.Idle)
			setForCell(w, "command: "+standin.Command(claude.Idle))
			w.EditRecord(key, "true")
			mustPassOver := func(args ...string) {
				t.Helper()
				got := w.Swarph(".", args...)
				if got.Code != 0 || !strings.HasPrefix(got.Stdout, "Passed over a: "+cause) {
					t.Errorf("%q: %+v", args, got)
				}
			}
			mustPassOver("restart", "--all", "--force")
			mustPassOver("stop", "--all", "--force")
			if !w.Client.Alive() {
				t.Fatal("its client was ended")
			}
			w.Kill()
			mustPassOver("start", "--all", "--force")
			w.WaitForClients(0)
		})
	}
}

func TestStatusAndTheWatchdogAgreeOnProtected(t *testing.T) {
	for name, c := range map[string]struct {
		stage func(w *standin.Cell)
		want  string
	}{
		"well":         {func(*standin.Cell) {}, "true"},
		"held":         {func(w *standin.Cell) { w.Swarph(".", "watchdog", "hold", "a") }, "false"},
		"stopped":      {func(w *standin.Cell) { w.Swarph(".", "stop", "a") }, "false"},
		"respawn off":  {func(w *standin.Cell) { w.Write(configFile, "watchdog: {respawn: false}") }, "false"},
		"a bad config": {func(w *standin.Cell) { w.Write(configFile, "watchdog: [") }, "false"},
		"a bad cell":   {func(w *standin.Cell) { setForCell(w, "cycle: soon") }, "false"},
		"confined":     {func(w *standin.Cell) { w.EditRecord("client.launch.obstacles", `["confined"]`) }, "false"},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Idle)
			c.stage(w)
			for _, line := range []string{"status --json", "watchdog --check --all --json", "status --json"} {
				got := w.Swarph(".", strings.Fields(line)...)
				if gjson.Get(got.Stdout, "cells.0.protected").Raw != c.want {
					t.Errorf("%s: want %s, got %+v", line, c.want, got)
				}
			}
		})
	}
}
