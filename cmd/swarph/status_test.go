package main

import (
	"strings"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestStatusChangesNothingAndColoursOnlyATerminal(t *testing.T) {
	w := standin.New(t, claude.Busy)
	before, status := w.Read(standin.Record), command.Join(testenv.Binary(t), "status")
	if got := w.Swarph(".", "status").Stdout; !strings.Contains(got, "a     stalled  1h00m  waiting for the model") {
		t.Error(got)
	}
	for session, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		pane := w.Server.Start(session, ".", session+" "+status+" --watch")
		pane.WaitFor("stalled")
		if screen := w.Server.Run("capture-pane", "-p", "-e", "-t", pane.ID); strings.Contains(screen, "\x1b[31mstalled") != coloured {
			t.Errorf("%s: %q", session, screen)
		}
	}
	if w.Read(standin.Record) != before || len(w.Typed()) > 0 {
		t.Error("status changed something")
	}
}

func TestStrip(t *testing.T) {
	now := time.Now()
	times := []time.Time{now.Add(time.Hour), now, now, now, now, now.Add(-21 * time.Minute)}
	if got, want := strip(times, now), strings.Repeat(" ", stripSlots-5)+"▁···▃"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestStatusDoesNotExcuseASilenceForEverAfterASuspend(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.EditRecord("clock.wall", `"2020-01-01T00:00:00Z"`)
	if got := w.Swarph(".", "status", "--threshold", "1ms").Stdout; !strings.Contains(got, "stalled") {
		t.Error(got)
	}
}
