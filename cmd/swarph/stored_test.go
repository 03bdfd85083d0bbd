package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/store"
)

// withSample is a machine that holds the files of a stored format's sample.
func withSample(t *testing.T, version int) (m *testenv.Machine, swarph func(...string) string) {
	m = testenv.New(t)
	m = m.With("PATH=" + m.Mkdir("bin"))
	unpack(m, version)
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("swarph")))
	return m, func(args ...string) string {
		got := testenv.Run(t, m.Command(".", m.Path("swarph"), args...))
		return got.Stdout + got.Stderr
	}
}

func unpack(m *testenv.Machine, version int) {
	archive := m.Read(testenv.Source(fmt.Sprintf("testdata/stored-v%d.txtar", version)))
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := m.Write(file.Name, strings.ReplaceAll(string(file.Data), "@", m.Root))
		testenv.Must(m.T, os.Chmod(path, 0o755))
	}
}

// mustRewriteAsSample has swarph read and write a record, and compares it with the newest sample's.
func mustRewriteAsSample(t *testing.T, m *testenv.Machine, role string) {
	t.Helper()
	m.Output(".", testenv.Binary(t), "watchdog", "hold", role)
	record := "home/.swarph/watchdog/" + role + ".json"
	written, _ := sjson.Delete(m.Read(record), "saved")
	unpack(m, 3)
	sample, _ := sjson.Delete(m.Read(record), "saved")
	if diff := cmp.Diff(gjson.Parse(sample).Value(), gjson.Parse(written).Value()); diff != "" {
		t.Errorf("the record lost something in being read and written:\n%s", diff)
	}
}

func TestWhatFormat1StoredStillOpensWhole(t *testing.T) {
	m, swarph := withSample(t, 1)
	testenv.MustSay(t, swarph("hooks", "list"), "activity-marker  installed", "note             installed  Says so")
	testenv.MustSay(t, swarph("hooks", "marker-path", "--cell", "a", "--json"),
		m.Path("then/a-claude-active.txt"), "2026-01-02T03:04:05.123456789Z")
	testenv.MustSay(t, swarph("status"), "dead", "[held] [breaker open] its client (pid 4242)")
	testenv.MustSay(t, swarph("doctor"), "a stored failure", "moved a throwaway cell's marker")
	testenv.MustSay(t, swarph("fleet", "replace", "b", "--session", "[two]", "--log-root", "run"),
		"already been replaced by b-2; nothing is left to do")
	testenv.MustSay(t, swarph("fleet", "ping", "b-2", "--sent", "--log-root", "run"),
		"already pinged in this silence, at 2026-01-02T06:00:00Z")
	mustRewriteAsSample(t, m, "a")
}

func TestWhatFormat2StoredStillOpensWhole(t *testing.T) {
	for _, role := range []string{"a", "b"} {
		m, _ := withSample(t, 2)
		mustRewriteAsSample(t, m, role)
	}
}

func TestWhatFormat3StoredStillOpensWhole(t *testing.T) {
	m, swarph := withSample(t, 3)
	testenv.MustSay(t, swarph("hooks", "list"), "session-events   installed")
	// Only the journal shows that a person left before the reboot.
	testenv.MustSay(t, swarph("status", "d"), "stopped", "was ended from its keyboard")

	swarph("watchdog", "--check", "--all")
	testenv.MustSay(t, m.Read("home/.swarph/watchdog/d.json"), fmt.Sprint(int64(45*time.Minute)))
	mustRewriteAsSample(t, m, "c")
}

func TestTheNewestSampleHasEveryFieldOfTheRecord(t *testing.T) {
	m, _ := withSample(t, 3)
	record, err := store.Files{Env: m.Getenv}.Load("c")
	testenv.Must(t, err)
	for _, field := range unsetFields("record", reflect.ValueOf(record)) {
		t.Errorf("%s is in no sample; a changed format needs a new version", field)
	}
}

func unsetFields(path string, value reflect.Value) (unset []string) {
	switch {
	case value.IsZero():
		return []string{path}
	case value.Kind() == reflect.Slice:
		return unsetFields(path, value.Index(0))
	case value.Kind() == reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				unset = append(unset, unsetFields(path+"."+field.Name, member)...)
			}
		}
	}
	return unset
}
