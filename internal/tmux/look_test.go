package tmux

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/test/testenv"
)

func TestLookAllSeesWhatLookSees(t *testing.T) {
	_, real, s := private(t)
	real.Start("long", ".", `seq 300; printf '%0900d\n\033[31mready' 7; exec cat`).WaitFor("ready")
	real.Start("own screen", ".", `printf '\033[?1049h\033]2;a | title\007\n\nready'; exec cat`).WaitFor("ready")
	real.Start("split", ".", "echo ready; exec cat").WaitFor("ready")
	real.Run("split-window", "-l", "3", "-t", "=split:", "exec cat")
	real.Run("set", "-w", "-t", "=split:", "pane-border-status", "top")
	real.Run("copy-mode", "-t", "=long:")

	panes := list(t, s)
	slices.Reverse(panes)
	views, err := s.LookAll(t.Context(), panes)
	testenv.Must(t, err)
	var want []View
	for _, pane := range panes {
		now, lines, err := s.Look(t.Context(), pane)
		testenv.Must(t, err)
		want = append(want, View{Pane: now, Lines: lines})
	}
	if diff := cmp.Diff(want, views, cmp.AllowUnexported(Pane{})); len(want) != 4 || diff != "" {
		t.Errorf("of %d panes: %s", len(want), diff)
	}

	if _, err := s.LookAll(t.Context(), slices.Repeat(panes[:1], MaxViews)); err != nil {
		t.Errorf("the most that it takes: %v", err)
	}
	replaced := panes[0]
	replaced.PID++
	if _, err := s.LookAll(t.Context(), []Pane{replaced}); err == nil {
		t.Error("it showed another pane with the same id")
	}
	real.Run("set-hook", "-g", "after-capture-pane", "display-message -p extra")
	// Whether a hook's words reach this client depends on the version of tmux.
	if views, err := s.LookAll(t.Context(), panes); err == nil && !cmp.Equal(want, views, cmp.AllowUnexported(Pane{})) {
		t.Error("a hook's words passed for a screen")
	}
}
