package tmux

import (
	"os"
	"strings"
	"sync"
	"testing"

	"swarph/internal/test/testenv"
)

func TestOpenTreatsNamesAsTextAndMatchesThemExactly(t *testing.T) {
	m, real, s := private(t)
	testenv.Must(t, os.RemoveAll(m.Path("tmux")))
	const session = `é.b:$c\d|#(touch ran);`
	dir := m.Mkdir("#{pid} #(touch ran);")
	for _, name := range []string{session + "-2", session, session} {
		args := []string{"/bin/sh", "-c", `echo "$0" >>out; exec cat`, "word;"}
		testenv.Must(t, s.Open(t.Context(), Window{Session: name, Dir: dir, Args: args}))
	}
	var own []Pane
	for _, pane := range list(t, s) {
		if pane.InSession(session) {
			own = append(own, pane)
		}
	}
	if len(own) != 2 || own[0].sessionID != own[1].sessionID {
		t.Fatalf("panes: %+v", list(t, s))
	}
	if active := real.Run("display-message", "-p", "-t", own[0].sessionID+":", "#{pane_id}"); active != "%2" {
		t.Errorf("the active pane is %s", active)
	}
	testenv.Eventually(t, "all three ran in the directory", func() bool {
		out, _ := os.ReadFile(dir + "/out")
		return string(out) == strings.Repeat("word;\n", 3)
	})
}

func TestOpenNamesAWindowUnlessItsSessionHasThatName(t *testing.T) {
	m, real, s := private(t)
	for _, name := range []string{"web", "v1.2#{pid}", "api"} {
		window := Window{Session: "api", Name: name, Dir: m.Home, Args: []string{"/bin/cat", "-"}}
		testenv.Must(t, s.Open(t.Context(), window))
	}
	testenv.MustSay(t, real.Run("list-windows", "-t", "api:", "-F", "#{window_name}"), "web\nv1_2#{pid}\n")
	real.Run("new-window", "-t", "api", "cat")
}

func TestInSessionKnowsEachVersionsSpelling(t *testing.T) {
	spellings := map[string]bool{"a_b_c": true, "a.b:c": true, "a:b.c": false, "a_b_c2": false, "a": false}
	for listed, want := range spellings {
		if (Pane{Session: listed}).InSession("a.b:c") != want {
			t.Errorf("%s: want %v", listed, want)
		}
	}
	if (Pane{Session: "a.b"}).InSession("a_b") {
		t.Error("a.b was taken for a_b")
	}
}

func TestRacingOpensEachGetAWindow(t *testing.T) {
	for range 5 {
		m, _, s := private(t)
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				window := Window{Session: "work", Dir: m.Home, Args: []string{"/bin/cat", "-"}}
				if err := s.Open(t.Context(), window); err != nil {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		if panes := list(t, s); len(panes) != 8 || panes[0].sessionID != panes[7].sessionID {
			t.Fatalf("panes: %+v", panes)
		}
	}
}
