package rule

import "testing"

func TestAnEndingIsTheFirstRowThatFits(t *testing.T) {
	for name, c := range map[string]struct {
		traces Traces
		want   Ending
		down   bool
	}{
		"swarph stop":                  {Traces{WantedDown: true, HadTerminal: true}, EndedByStop, true},
		"swarph stop of a dead cell":   {Traces{WantedDown: true, Earlier: EndedByCrash}, EndedByStop, true},
		"/exit":                        {Traces{PersonLeft: true, HadTerminal: true}, EndedByPerson, true},
		"/exit, at a later pass":       {Traces{WantedDown: true, Earlier: EndedByPerson}, EndedByPerson, true},
		"/exit, then a reboot":         {Traces{PersonLeft: true, EarlierBoot: true}, EndedByPerson, true},
		"/exit, then a shutdown":       {Traces{PersonLeft: true, SystemStopping: true}, EndedByPerson, true},
		"/exit, then a failed start":   {Traces{PersonLeft: true, Respawning: true}, EndedInRespawn, false},
		"a shutdown's signal":          {Traces{SystemStopping: true, HadTerminal: true}, EndedInShutdown, false},
		"a dead cell in a shutdown":    {Traces{SystemStopping: true, Earlier: EndedByCrash}, EndedInShutdown, false},
		"a respawn in a shutdown":      {Traces{SystemStopping: true, Respawning: true}, EndedInShutdown, false},
		"a reboot":                     {Traces{EarlierBoot: true}, EndedByReboot, false},
		"a power cut":                  {Traces{EarlierBoot: true, LeftSessionFile: true}, EndedByReboot, false},
		"a closed pane, then a reboot": {Traces{EarlierBoot: true, Earlier: EndedUntold}, EndedUntold, true},
		"SIGKILL":                      {Traces{LeftSessionFile: true}, EndedByCrash, false},
		"SIGKILL, at a later pass":     {Traces{Earlier: EndedByCrash}, EndedByCrash, false},
		"SIGKILL, then another launch": {Traces{EndMissing: true}, EndedAbruptly, false},
		"SIGTERM":                      {Traces{HadTerminal: true}, EndedBySignal, false},
		"a tmux crash":                 {Traces{ServerCrashed: true}, EndedWithServer, false},
		"an OOM kill of its scope":     {Traces{OOMKill: true}, EndedOutOfMemory, false},
		"a closed pane, then an OOM":   {Traces{OOMKill: true, Earlier: EndedUntold}, EndedUntold, true},
		"a respawn's closed pane":      {Traces{Respawning: true, NewPaneGone: true}, EndedUntold, true},
		"a tmux crash in a respawn": {
			Traces{Respawning: true, NewPaneGone: true, ServerCrashed: true}, EndedInRespawn, false,
		},
		"an OOM kill in a respawn": {Traces{Respawning: true, NewPaneGone: true, OOMKill: true}, EndedInRespawn, false},
		"a closed pane":            {Traces{}, EndedUntold, true},
	} {
		got := c.traces.Ending()
		if got != c.want || got.StaysDown() != c.down {
			t.Errorf("%s: got %s (stays down: %t), want %s (%t)", name, got, got.StaysDown(), c.want, c.down)
		}
	}
}
