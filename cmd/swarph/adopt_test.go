package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

const labJournal = "home/.swarph/activity/lab.jsonl"

// desk is a machine with stand-in sessions, and no cell yet.
type desk struct {
	*standin.Cell
	clients      int
	tmuxSessions []string
}

func newDesk(t *testing.T) *desk {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in client needs /proc")
	}
	t.Parallel()
	m := testenv.New(t).With("SHELL=/bin/bash")
	return &desk{Cell: &standin.Cell{Machine: m, Server: testenv.NewTmux(m)}}
}

// open starts a session that has run the hook once. With no tmux session it runs outside tmux.
func (d *desk) open(tmuxSession, dir string, variables ...string) proc.ID {
	d.T.Helper()
	before := d.WaitForClients(d.clients)
	line := "exec env " + command.Join(variables...) + " " + standin.Command(claude.Idle)
	dir = d.Mkdir(dir)
	switch {
	case tmuxSession == "":
		cmd := d.Command(dir, "/bin/sh", "-c", line)
		_, err := cmd.StdinPipe()
		testenv.Must(d.T, err)
		testenv.Must(d.T, cmd.Start())
		d.T.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	case slices.Contains(d.tmuxSessions, tmuxSession):
		d.Server.Run("new-window", "-t", "="+tmuxSession+":", "-c", dir, "/bin/sh", "-c", line)
	default:
		d.Server.Start(tmuxSession, dir, line)
	}
	d.clients++
	d.tmuxSessions = append(d.tmuxSessions, tmuxSession)
	for _, id := range d.WaitForClients(d.clients) {
		if !slices.Contains(before, id) {
			d.Client = id
		}
	}
	d.Edit(d.SessionFile(), "sessionId", fmt.Sprintf(`"talk-%d"`, d.Client.PID))
	d.With(append(variables, fmt.Sprint("CLAUDE_PID=", d.Client.PID))...).Swarph(dir, "hooks", "touch-activity")
	return d.Client
}

func (d *desk) end(id proc.ID) {
	testenv.Must(d.T, id.Signal(syscall.SIGKILL))
	d.clients--
	d.WaitForClients(d.clients)
}

// mustSay runs swarph, which must exit with a code and print some text.
func (d *desk) mustSay(code int, text string, args ...string) {
	d.T.Helper()
	got := d.Swarph(".", args...)
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
		d.T.Errorf("%q: want exit %d and %q, got %+v", args, code, text, got)
	}
}

// adopt says yes, and compares each directory's "role standing tmux-session".
func (d *desk) adopt(want map[string]string) gjson.Result {
	d.T.Helper()
	result := d.Swarph(".", "adopt", "--yes", "--json")
	got := map[string]string{}
	for _, s := range gjson.Get(result.Stdout, "sessions").Array() {
		dir := strings.TrimPrefix(s.Get("dir").Str, d.Root+"/")
		words := []string{got[dir], s.Get("role").Str, s.Get("standing").Str, s.Get("tmux_session").Str}
		got[dir] = strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	}
	diff := cmp.Diff(want, got)
	if diff != "" || result.Code != 0 {
		d.T.Fatalf("%s\n%+v", diff, result)
	}
	return gjson.Parse(result.Stdout)
}

// mustList checks the cells, with "?" after each that has no live session of its own, and
// then the directories of the sessions that are no cell, in brackets.
func (d *desk) mustList(want string) {
	d.T.Helper()
	cells, strays, err := watchdog.New(d.Getenv, d.Env).Overview(d.T.Context())
	testenv.Must(d.T, err)
	var rows []string
	for _, cell := range cells {
		row := string(cell.Cell.Role)
		if cell.State != rule.Idle || !cell.Live || len(cell.OtherDirs) > 0 {
			row += "?"
		}
		rows = append(rows, row)
	}
	for _, stray := range strays {
		rows = append(rows, "("+strings.TrimPrefix(stray.Dir, d.Root+"/")+")")
	}
	got := strings.Join(rows, " ")
	if got != want {
		d.T.Errorf("got %s, want %s\n%s", got, want, d.Swarph(".", "status").Stdout)
	}
}

func (d *desk) files() map[string]string {
	files := map[string]string{}
	testenv.Must(d.T, filepath.WalkDir(d.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = d.Read(path)
		}
		return err
	}))
	return files
}

func TestAdoptGivesEachSessionAValidRoleOfItsOwn(t *testing.T) {
	d := newDesk(t)
	d.Output(d.Mkdir("old/docs"), testenv.Binary(t), "init", "--register")
	d.open("0", "work/api")
	d.open("0", "play/api")
	d.open("null", "work/Docs")
	d.open(`it's "$mine" \ too`, "work/.My App (2)")
	d.open("1", "work/日本語")
	d.open("1", "work/lab")
	d.open("2", "home")
	d.open("2", "work/x", "SWARPH_SELF=scout")
	d.open("2", "work/y", "HOME="+d.Home+"/../home")
	want := map[string]string{
		"work/api":         "work-api adopted 0",
		"play/api":         "play-api adopted 0",
		"work/Docs":        "work-Docs adopted null",
		"work/.My App (2)": `My-App-2 adopted it's "$mine" \ too`,
		"work/日本語":         "cell adopted 1",
		"work/lab":         "work-lab adopted 1",
		"home":             "home adopted 2",
		"work/x":           "scout adopted 2",
		"work/y":           "y adopted 2",
	}
	d.adopt(want)
	d.mustList("My-App-2 cell docs? home play-api scout work-Docs work-api work-lab y")

	for dir := range want {
		want[dir] = strings.Replace(want[dir], "adopted", "known", 1)
	}
	before := d.files()
	d.adopt(want)
	diff := cmp.Diff(before, d.files())
	if diff != "" || len(d.Typed()) > 0 {
		t.Errorf("a second run changed something: %s", diff)
	}
	d.open("0", "more/play/api")
	want["more/play/api"] = "api adopted 0"
	d.adopt(want)
}

func TestAdoptWritesNothingWithoutAYes(t *testing.T) {
	d := newDesk(t)
	d.open("0", "home/api")
	before := d.files()
	d.mustSay(1, "api   ~/api", "adopt")
	d.mustSay(1, "swarph adopt --yes", "adopt")
	d.mustSay(0, "swarph hooks install activity-marker session-events", "adopt", "--dry-run", "--yes")

	ask := command.Word(testenv.Binary(t)) + ` adopt; echo "exit $?"; read -r _; `
	pane := d.Server.Start("shell", ".", ask+ask)
	pane.WaitFor("Adopt 1 session? [y/N]")
	pane.Keys("Enter")
	pane.WaitFor("exit 1")
	diff := cmp.Diff(before, d.files())
	if diff != "" {
		t.Error(diff)
	}
	pane.Keys("Enter", "y", "Enter")
	pane.WaitFor("exit 0")
	d.mustList("api")
}

func TestAdoptBesideCellsAndCellFiles(t *testing.T) {
	d := newDesk(t)
	for _, dir := range []string{"outer", "bare"} {
		d.Output(d.Mkdir(dir), testenv.Binary(t), "init", "--register")
	}
	d.Write("own/cell.yaml", "role: mine\n")
	d.Write("clone/cell.yaml", "role: mine\n")
	d.Write("pinned/cell.yaml", "role: pinned\ntmux_session: elsewhere\n")
	d.Write("broken/cell.yaml", "role: [\n")
	d.Write("foreign/cell.yaml", "voltage: 3.7\n")
	d.open("outer", "outer")
	for _, dir := range []string{"outer/inner", "bare", "clone", "own", "pinned", "broken", "foreign"} {
		d.open("0", dir)
	}
	got := d.adopt(map[string]string{
		"outer":       "outer adopted outer",
		"outer/inner": "inner adopted 0",
		"bare":        "bare adopted 0",
		"own":         "mine adopted 0",
		"clone":       "skipped 0",
		"pinned":      "skipped 0",
		"broken":      "skipped 0",
		"foreign":     "foreign adopted 0",
	})
	for dir, advice := range map[string]string{
		"clone":  "Put another in",
		"pinned": "Take tmux_session out of",
		"broken": "Mend that file",
	} {
		why := got.Get(`sessions.#(dir=="` + d.Path(dir) + `").unprotected`).Str
		if !strings.Contains(why, advice) || !strings.Contains(why, dir+"/cell.yaml") {
			t.Errorf("%s: %s", dir, why)
		}
	}
	d.mustList("bare foreign inner mine? outer pinned? (clone) (pinned) (broken)")
	entries, _ := os.ReadDir(d.Path("own"))
	if len(entries) != 1 || d.Read("own/cell.yaml") != "role: mine\n" {
		t.Error("it wrote in a repository")
	}
}

func TestAdoptTakesTheOlderOfTwoAndSaysWhatToDoAboutTheRest(t *testing.T) {
	d := newDesk(t)
	first := d.open("0", "twice")
	d.open("1", "twice")
	d.open("", "out side")
	d.mustList("(twice) (twice) (out side)")
	got := d.adopt(map[string]string{"twice": "twice adopted 0 skipped 1", "out side": "skipped"})
	for _, advice := range []string{
		fmt.Sprint("shares its directory with pid ", first.PID),
		"not in tmux",
		"cd '" + d.Path("out side") + "' && claude",
	} {
		if !strings.Contains(got.Raw, advice) {
			t.Errorf("no %q in %s", advice, got)
		}
	}
	d.mustList("twice (twice) (out side)")

	// The second takes the cell's place only at the operator's word.
	d.end(first)
	d.mustSay(0, "swarph stop twice && swarph adopt", "adopt", "--yes")
	d.mustSay(0, "stopped", "stop", "twice")
	d.adopt(map[string]string{"twice": "twice adopted 1", "out side": "skipped"})
	d.mustList("twice (out side)")
}

func TestAdoptLeavesTheJournalAndItsLinesAreStillFound(t *testing.T) {
	d := newDesk(t)
	d.open("0", "a")
	before := d.Read(labJournal)
	d.adopt(map[string]string{"a": "a adopted 0"})
	got := d.Read(labJournal)
	if got != before {
		t.Errorf("the journal was %s and is %s", before, got)
	}
	// A hook that found its role just before the adoption writes its line just after.
	d.Write(labJournal, before+strings.Replace(before, `"time"`, `"event":"PreToolUse","tool_name":"Late","time"`, 1))
	d.mustList("a")
	reports, err := watchdog.New(d.Getenv, d.Env).Status(t.Context(), "a")
	if err != nil || !reports[0].HookRan {
		t.Errorf("its earlier lines are not found: %v, %+v", err, reports)
	}
}

func TestAdoptCarriesAHoldOverAndPassesOverOtherSessions(t *testing.T) {
	d := newDesk(t)
	d.open("lab", "a")
	d.Swarph(".", "watchdog", "--check", "--cell", "lab", "--dry-run")
	d.Swarph(".", "watchdog", "hold", "lab")
	for key, raw := range map[string]string{
		"entrypoint": `"sdk-cli"`,
		"kind":       `"bg"`,
		"pidDomain":  `"linux:another:pid:[1]"`,
	} {
		d.open("0", key, "SWARPH_SELF="+key)
		d.Edit(d.SessionFile(), key, raw)
	}
	testenv.Must(t, os.Symlink(d.Path("home/.claude"), d.Mkdir("other-home")+"/.claude"))
	d.open("0", "b", "HOME="+d.Path("other-home"))
	got := d.adopt(map[string]string{"a": "a adopted lab"})
	if !strings.Contains(got.Get("sessions.0.unprotected").Str, "on hold") || got.Get("forgotten.0").Str != "lab" {
		t.Error(got)
	}
}

func TestAdoptFollowsAMovedDirectory(t *testing.T) {
	d := newDesk(t)
	const note = "# keep me\n"
	registered := d.Write("home/.config/swarph/cells/web.yaml", note+"role: web\ncwd: "+d.Mkdir("web")+"\n")
	d.open("0", "web")
	d.adopt(map[string]string{"web": "web adopted 0"})
	testenv.Must(t, os.Rename(d.Path("web"), d.Path("web site")))
	d.mustSay(0, "to follow it: swarph adopt", "status", "web")
	d.adopt(map[string]string{"web site": "web adopted 0"})
	d.adopt(map[string]string{"web site": "web known 0"})
	d.mustList("web")
	got := d.Read(registered)
	if !strings.HasPrefix(got, note+"role: web\n") {
		t.Error(got)
	}
}

func TestAdoptSaysThatARelativeSocketCannotBeFound(t *testing.T) {
	d := newDesk(t)
	d.open("0", "a", "TMUX=socket,1,0")
	why := d.adopt(map[string]string{"a": "skipped"}).Get("sessions.0.unprotected").Str
	if !strings.Contains(why, "relative socket") {
		t.Error(why)
	}
}

func TestAClientThatHasChangedDirectoryIsNotAdoptedAgain(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Edit(w.SessionFile(), "cwd", fmt.Sprintf("%q", w.Mkdir("other")))
	testenv.MustSay(t, w.Swarph(".", "adopt", "--yes").Stdout, "already a cell", "nothing new")
}
