package inventory

import (
	"fmt"
	"os"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func take(w *standin.Cell) *Inventory {
	return Take(Machine{Env: w.Getenv, Environ: w.Env, Deadline: time.Minute})
}

func TestASessionIsListedWithItsDirectoryCellAndPane(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Server.Start("other", w.Mkdir("b"), "SWARPH_SELF=scout "+standin.Command(claude.Busy))
	w.WaitForClients(2)
	w.Server.Run("rename-session", "-t", "=a", "renamed")

	inv := take(w)
	live, err := inv.Live()
	testenv.Must(t, err)
	var got []string
	for _, s := range live {
		place, err := inv.Place(t.Context(), s.PID)
		testenv.Must(t, err)
		got = append(got, fmt.Sprintf("%s %t %s %s", s.Dir, s.Cell.File != "", s.FallbackRole(), place.Pane().Session))
	}
	want := []string{w.Path("a") + " true lab renamed", w.Path("b") + " false scout other"}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %q, want %q", got, want)
	}
	under := inv.UnderRole("a")
	if len(under) != 1 || under[0].Running != w.Client {
		t.Errorf("under role a: %v", under)
	}
}

func TestASessionKeepsItsStartDirectoryAfterCd(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.With(fmt.Sprint("CLAUDE_PID=", w.Client.PID)).Swarph("a", "hooks", "touch-activity")
	w.Edit(w.SessionFile(), "cwd", fmt.Sprintf("%q", w.Mkdir("elsewhere")))
	s := take(w).Process(w.Client.PID)
	if s.Dir != w.Path("a") || s.Cell.Role != "a" {
		t.Errorf("%+v", s.Origin)
	}
}

func TestBeforeItsFirstHookOnlyCdSetsASessionApartFromItsShell(t *testing.T) {
	w := standin.New(t, claude.Idle)
	elsewhere := w.Mkdir("elsewhere")
	w.Edit(w.SessionFile(), "cwd", fmt.Sprintf("%q", elsewhere))
	usedCd := func(at time.Time) {
		const entry = `{"type":"system","timestamp":%q,"content":"<local-command-stdout>Moved to /x"}` + "\n"
		w.Write(w.Transcript(), fmt.Sprintf(entry, at.Format(time.RFC3339Nano)))
	}

	// "env -C" and the like start a client in one directory, and leave PWD at another.
	usedCd(time.Now().Add(-24 * time.Hour))
	if s := take(w).Process(w.Client.PID); s.Dir != elsewhere {
		t.Errorf("after an earlier client's /cd: %+v", s.Origin)
	}
	usedCd(time.Now())
	if s := take(w).Process(w.Client.PID); s.Dir != w.Path("a") || s.Cell.Role != "a" {
		t.Errorf("after its own /cd: %+v", s.Origin)
	}
}

func TestASessionIsFollowedToItsMovedDirectory(t *testing.T) {
	w := standin.New(t, claude.Idle)
	testenv.Must(t, os.Rename(w.Path("a"), w.Path("moved")))
	s := take(w).Process(w.Client.PID)
	if s.Dir != w.Path("moved") || s.MovedFrom != w.Path("a") {
		t.Errorf("%+v", s.Origin)
	}
}
