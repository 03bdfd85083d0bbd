package fleet_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fleetRun is a run directory with a real clone of a real bare remote.
type fleetRun struct {
	*testenv.Machine
	t     *testing.T
	start time.Time
}

func newFleetRun(t *testing.T, files string) *fleetRun {
	t.Parallel()
	m := testenv.New(t).With("GIT_CONFIG_NOSYSTEM=1")
	m.Use("git")
	m.Write("home/.gitconfig", "[user]\nname = lane\nemail = lane@example.com\n[init]\ndefaultBranch = main\n")
	r := &fleetRun{Machine: m, t: t, start: time.Now()}
	r.sh("-9h", "git init -q --bare remote.git; git clone -q remote.git repos/app; cd repos/app; echo one >file; git add file; git commit -qm first; git push -q origin main")
	for _, file := range txtar.Parse([]byte(files)).Files {
		words, text := strings.Fields(file.Name), r.dated(string(file.Data))
		if slices.Contains(words, "crlf") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if slices.Contains(words, "bom") {
			text = "\ufeff" + text
		}
		if slices.Contains(words, "utf16") {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		}
		if slices.Contains(words, "append") {
			text = m.Read(words[0]) + text
		}
		m.Write(words[0], text)
	}
	return r
}

// dated turns each {-40m} into the time that long before the test began.
func (r *fleetRun) dated(text string) string {
	return regexp.MustCompile(`\{[-+]\d+[hm]( \w+)?\}`).ReplaceAllStringFunc(text, func(mark string) string {
		offset, spelling, _ := strings.Cut(strings.Trim(mark, "{}"), " ")
		d, _ := time.ParseDuration(offset)
		switch at := r.start.Add(d); spelling {
		case "fraction":
			return at.UTC().Format("2006-01-02T15:04:05.000Z")
		case "offset":
			return at.In(time.FixedZone("", -5*3600)).Format(time.RFC3339)
		default:
			return heartbeat.Stamp(at)
		}
	})
}

// sh runs a script whose commits are dated that long ago.
func (r *fleetRun) sh(ago, script string) string {
	r.t.Helper()
	return r.With("GIT_COMMITTER_DATE="+r.dated("{"+ago+"}")).Output(".", "/bin/sh", "-ec", script)
}

func (r *fleetRun) age(path string, by time.Duration) {
	testenv.Must(r.t, os.Chtimes(r.Path(path), r.start.Add(-by), r.start.Add(-by)))
}

// fleet runs a command that must exit with a code, and returns all that it printed.
func (r *fleetRun) fleet(code int, args ...string) string {
	r.t.Helper()
	got := r.Swarph(".", append([]string{"fleet"}, args...)...)
	if got.Code != code {
		r.t.Fatalf("fleet %q: exit %d, want %d\n%s%s", args, got.Code, code, got.Stdout, got.Stderr)
	}
	return got.Stdout + got.Stderr
}

// pingedAgo moves the last ping back in time.
func (r *fleetRun) pingedAgo(ago string) {
	log := strings.SplitAfter(r.Read("run/monitor.jsonl"), "\n")
	last := &log[len(log)-2]
	*last = strings.Replace(*last, gjson.Get(*last, "time").Str, r.dated("{"+ago+"}"), 1)
	r.Write("run/monitor.jsonl", strings.Join(log, ""))
}

func (r *fleetRun) mustBe(name, class string, flags ...string) gjson.Result {
	r.t.Helper()
	got := r.Swarph(".", append([]string{"fleet", "census", "--json"}, flags...)...)
	lane := gjson.Get(got.Stdout, `lanes.#(lane=="`+name+`")`)
	if lane.Get("class").Str != class {
		r.t.Fatalf("%s is not %s:\n%s%s", name, class, got.Stdout, got.Stderr)
	}
	return lane
}
