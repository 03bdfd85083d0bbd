package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/test/testenv"
)

func TestForgetTakesSeveralCellsInAnyState(t *testing.T) {
	d := newDesk(t)
	live, moved, dead := d.open("0", "live"), d.open("0", "moved"), d.open("0", "dead")
	d.adopt(map[string]string{"live": "live adopted 0", "moved": "moved adopted 0", "dead": "dead adopted 0"})
	testenv.Must(t, os.Rename(d.Path("moved"), d.Path("elsewhere")))
	d.end(dead)
	d.Write("home/.swarph/watchdog/dead.json", "garbled")

	before := d.files()
	d.mustSay(1, "swarph forget live dead --yes", "forget", "live", "dead")
	d.mustSay(2, `did you mean "moved"`, "forget", "live", "movd", "--yes")
	diff := cmp.Diff(before, d.files())
	if diff != "" {
		t.Error(diff)
	}

	d.mustSay(0, "keeps running", "forget", "live", "moved", "dead", "lab", "--yes")
	d.mustList("(live) (elsewhere)")
	for path, text := range before {
		_, left := d.files()[path]
		ours := strings.Contains(path, "swarph/") && !strings.HasSuffix(path, ".lock")
		if ours == left {
			t.Errorf("%s is left: %t\n%s", path, left, text)
		}
	}
	if !live.Alive() || !moved.Alive() {
		t.Error("a session was ended")
	}
}
