package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestOnACrowdedServerEachCellIsJudgedByItsOwnScreen(t *testing.T) {
	const cells = 34 // Enough for their panes to be read in a batch.
	w := standin.New(t, claude.Idle)
	for i := 1; i < cells; i++ {
		name := fmt.Sprint("cell", i)
		w.Server.Start(name, w.Mkdir(name), "exec "+standin.Command(claude.Idle)+" "+name)
	}
	w.WaitForClients(cells)
	printed(w, "adopt", "--yes")
	for _, name := range []string{"cell20", "cell9"} {
		tty := w.Server.Run("display-message", "-p", "-t", "="+name+":", "#{pane_tty}")
		testenv.Must(t, os.WriteFile(tty, []byte("\x1b[H\x1b[2Jno prompt here"), 0))
		w.Server.Pane("=" + name + ":").WaitFor("no prompt here")
	}

	w.TmuxIs(`case $* in *capture-pane*) echo call >>` + w.Path("captures") + `; esac; exec "$real" "$@"`)
	status := printed(w, "status", "--json")
	if got := gjson.Get(status, `cells.#(protected==false)#.role|@ugly`).Raw; got != `["cell20","cell9"]` {
		t.Errorf("not protected: %s", got)
	}
	// Two calls do on a quiet machine. A busy one may read a batch again.
	if calls := strings.Count(w.Read("captures"), "call"); calls >= cells {
		t.Errorf("%d cells took %d calls of tmux", cells, calls)
	}
}
