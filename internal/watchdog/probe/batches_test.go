package probe

import (
	"fmt"
	"slices"
	"testing"

	"swarph/internal/tmux"
)

func TestEveryPaneOfACrowdIsInABatchThatTmuxTakes(t *testing.T) {
	var panes []tmux.Pane
	for i := range 2*tmux.MaxViews + 1 {
		panes = append(panes, tmux.Pane{ID: tmux.PaneID(fmt.Sprint("%", i))})
	}
	batchOf := inBatches(panes)
	for _, pane := range panes {
		batch := batchOf[pane.ID]
		if batch == nil || len(batch.panes) > tmux.MaxViews || !slices.Contains(batch.panes, pane) {
			t.Fatalf("pane %s is in no batch, a wrong one or one that is too large", pane.ID)
		}
	}
	if inBatches(panes[:crowd-1]) != nil {
		t.Error("a few panes were put in a batch")
	}
}
