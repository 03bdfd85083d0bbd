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

// newFleetRun writes the files of a txtar archive. Words after a file's name say how it is saved.
func newFleetRun(t *testing.T, files string) *fleetRun {
	t.Parallel()
	r := runOn(t, testenv.New(t))
	r.cloneApp()
	for _, file := range txtar.Parse([]byte(files)).Files {
		words := strings.Fields(file.Name)
		path, options := words[0], words[1:]
		text := r.dated(string(file.Data))
		if slices.Contains(options, "crlf") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if slices.Contains(options, "bom") {
			text = "\ufeff" + text
		}
		if slices.Contains(options, "utf16") {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		}
		if slices.Contains(options, "append") {
			text = r.Read(path) + text
		}
		r.Write(path, text)
	}
	return r
}

func runOn(t *testing.T, m *testenv.Machine) *fleetRun {
	return &fleetRun{Machine: m.With("GIT_CONFIG_NOSYSTEM=1"), t: t, start: time.Now()}
}

// cloneApp makes remote.git, with one commit, and its clone repos/app.
func (r *fleetRun) cloneApp() {
	r.Use("git")
	r.Write("home/.gitconfig", "[user]\nname = lane\nemail = lane@example.com\n[init]\ndefaultBranch = main\n")
	r.sh("-9h", `
		git init -q --bare remote.git
		git clone -q remote.git repos/app
		cd repos/app
		echo one >file
		git add file
		git commit -qm first
		git push -q origin main`)
}

// addWorktree is the shell line that checks out lane a's branch in the directory "tree".
const addWorktree = "git -C repos/app worktree add -q -b lane/a ../../tree\n"

// dated turns each {-40m} into the time that long before the test began.
func (r *fleetRun) dated(text string) string {
	return regexp.MustCompile(`\{[-+]\d+[hm]( \w+)?\}`).ReplaceAllStringFunc(text, func(mark string) string {
		offset, spelling, _ := strings.Cut(strings.Trim(mark, "{}"), " ")
		d, _ := time.ParseDuration(offset)
		at := r.start.Add(d)
		switch spelling {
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
	return r.fleetIn(".", code, args...)
}

func (r *fleetRun) fleetIn(dir string, code int, args ...string) string {
	r.t.Helper()
	got := r.Swarph(dir, append([]string{"fleet"}, args...)...)
	if got.Code != code {
		r.t.Fatalf("fleet %q: exit %d, want %d\n%s%s", args, got.Code, code, got.Stdout, got.Stderr)
	}
	return got.Stdout + got.Stderr
}

// pingedAgo dates the last ping that long before now.
func (r *fleetRun) pingedAgo(ago string) {
	log := strings.SplitAfter(r.Read("run/monitor.jsonl"), "\n")
	last := &log[len(log)-2]
	offset, err := time.ParseDuration(ago)
	testenv.Must(r.t, err)
	*last = strings.Replace(*last, gjson.Get(*last, "time").Str, heartbeat.Stamp(time.Now().Add(offset)), 1)
	r.Write("run/monitor.jsonl", strings.Join(log, ""))
}

// pingedACycleAgo records a ping that has had its time to be answered.
func (r *fleetRun) pingedACycleAgo(lane string) {
	r.t.Helper()
	r.fleet(0, "ping", lane, "--sent")
	r.pingedAgo("-16m")
}

// mustBe takes a census, checks a lane's class, and returns all that it says of the lane.
func (r *fleetRun) mustBe(name, class string, flags ...string) gjson.Result {
	r.t.Helper()
	got := r.Swarph(".", append([]string{"fleet", "census", "--json"}, flags...)...)
	lane := gjson.Get(got.Stdout, `lanes.#(lane=="`+name+`")`)
	if lane.Get("class").Str != class {
		r.t.Fatalf("%s is not %s:\n%s%s", name, class, got.Stdout, got.Stderr)
	}
	return lane
}
