package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"swarph/internal/test/testenv"
)

func TestWhatFormat1StoredStillOpensWhole(t *testing.T) {
	m := testenv.New(t)
	m = m.With("PATH=" + m.Mkdir("bin"))
	unpack(m, "testdata/stored-v1.txtar")
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("swarph")))
	swarph := func(args ...string) string {
		got := testenv.Run(t, m.Command(".", m.Path("swarph"), args...))
		return got.Stdout + got.Stderr
	}
	testenv.MustSay(t, swarph("hooks", "list"), "activity-marker  installed", "note             installed  Says so")
	testenv.MustSay(t, swarph("hooks", "marker-path", "--cell", "a", "--json"), m.Path("then/a-claude-active.txt"), "2026-01-02T03:04:05.123456789Z")
	testenv.MustSay(t, swarph("status"), "dead", "[held] [breaker open] its client (pid 4242)")
	testenv.MustSay(t, swarph("doctor"), "a stored failure", "moved a throwaway cell's marker")
	testenv.MustSay(t, swarph("fleet", "replace", "b", "--session", "[two]", "--log-root", "run"), "already been replaced by b-2; nothing is left to do")
	testenv.MustSay(t, swarph("fleet", "ping", "b-2", "--sent", "--log-root", "run"), "already pinged in this silence, at 2026-01-02T06:00:00Z")

	testenv.MustSay(t, swarph("watchdog", "hold", "a"), "on hold")
	mustHoldFormat2Sample(t, m, "a")
}

func unpack(m *testenv.Machine, archive string) {
	for _, file := range txtar.Parse([]byte(m.Read(testenv.Source(archive)))).Files {
		testenv.Must(m.T, os.Chmod(m.Write(file.Name, strings.ReplaceAll(string(file.Data), "@", m.Root)), 0o755))
	}
}

// mustHoldFormat2Sample compares a record that has just been written with the sample's.
func mustHoldFormat2Sample(t *testing.T, m *testenv.Machine, role string) {
	t.Helper()
	record := "home/.swarph/watchdog/" + role + ".json"
	written, _ := sjson.Delete(m.Read(record), "saved")
	unpack(m, "testdata/stored-v2.txtar")
	sample, _ := sjson.Delete(m.Read(record), "saved")
	if diff := cmp.Diff(gjson.Parse(sample).Value(), gjson.Parse(written).Value()); diff != "" {
		t.Errorf("the record lost something in being read and written:\n%s", diff)
	}
}

func TestWhatFormat2StoredStillOpensWhole(t *testing.T) {
	m := testenv.New(t)
	unpack(m, "testdata/stored-v2.txtar")
	m.Output(".", testenv.Binary(t), "watchdog", "hold", "b")
	mustHoldFormat2Sample(t, m, "b")
}
