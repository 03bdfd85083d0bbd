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
)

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
	before := fmt.Sprint(d.WaitForClients(d.clients))
	line := "exec env " + command.Join(variables...) + " " + standin.Command(claude.Idle)
	if dir = d.Mkdir(dir); tmuxSession == "" {
		cmd := d.Command(dir, "/bin/sh", "-c", line)
		_, err := cmd.StdinPipe()
		testenv.Must(d.T, err)
		testenv.Must(d.T, cmd.Start())
		d.T.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	} else if slices.Contains(d.tmuxSessions, tmuxSession) {
		d.Server.Run("new-window", "-t", "="+tmuxSession+":", "-c", dir, "/bin/sh", "-c", line)
	} else {
		d.Server.Start(tmuxSession, dir, line)
	}
	d.clients, d.tmuxSessions = d.clients+1, append(d.tmuxSessions, tmuxSession)
	for _, id := range d.WaitForClients(d.clients) {
		if !strings.Contains(before, fmt.Sprint(id)) {
			d.Client = id
		}
	}
	d.Edit(d.SessionFile(), "sessionId", fmt.Sprintf(`"talk-%d"`, d.clients))
	d.With(append(variables, fmt.Sprint("CLAUDE_PID=", d.Client.PID))...).Swarph(dir, "hooks", "touch-activity")
	return d.Client
}

func (d *desk) end(id proc.ID) {
	testenv.Must(d.T, id.Signal(syscall.SIGKILL))
	d.clients--
	d.WaitForClients(d.clients)
}

// adopt says yes, and compares each directory's "role standing tmux-session".
func (d *desk) adopt(want map[string]string) gjson.Result {
	d.T.Helper()
	result, got := d.Swarph(".", "adopt", "--yes", "--json"), map[string]string{}
	for _, s := range gjson.Get(result.Stdout, "sessions").Array() {
		dir := strings.TrimPrefix(s.Get("dir").Str, d.Root+"/")
		got[dir] = strings.Join(strings.Fields(fmt.Sprint(got[dir], " ", s.Get("role"), " ", s.Get("standing"), " ", s.Get("tmux_session"))), " ")
	}
	if diff := cmp.Diff(want, got); diff != "" || result.Code != 0 {
		d.T.Fatalf("%s\n%+v", diff, result)
	}
	return gjson.Parse(result.Stdout)
}

// mustList checks the rows of status, with "?" after each that has no live session of its own.
func (d *desk) mustList(want string) {
	d.T.Helper()
	out := d.Swarph(".", "status", "--json").Stdout
	var rows []string
	for _, cell := range gjson.Get(out, "cells").Array() {
		row := cell.Get("role").Str
		if cell.Get("state").Str != "idle" || cell.Get("guest").Bool() || cell.Get("other_dirs").Exists() {
			row += "?"
		}
		rows = append(rows, row)
	}
	if got := strings.Join(rows, " "); got != want {
		d.T.Errorf("got %s, want %s\n%s", got, want, out)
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
		"work/api": "work-api adopted 0", "play/api": "play-api adopted 0", "work/Docs": "work-Docs adopted null",
		"work/.My App (2)": `My-App-2 adopted it's "$mine" \ too`, "work/日本語": "cell adopted 1", "work/lab": "work-lab adopted 1",
		"home": "home adopted 2", "work/x": "scout adopted 2", "work/y": "y adopted 2",
	}
	d.adopt(want)
	d.mustList("My-App-2 cell docs? home play-api scout work-Docs work-api work-lab y")

	for dir := range want {
		want[dir] = strings.Replace(want[dir], "adopted", "known", 1)
	}
	before := d.files()
	if d.adopt(want); !cmp.Equal(before, d.files()) || len(d.Typed()) > 0 {
		t.Errorf("a second run changed something: %s", cmp.Diff(before, d.files()))
	}
	d.open("0", "more/play/api")
	want["more/play/api"] = "api adopted 0"
	d.adopt(want)
}

func TestAdoptWritesNothingWithoutAYes(t *testing.T) {
	d := newDesk(t)
	d.open("0", "home/api")
	before := d.files()
	if got := d.Swarph(".", "adopt"); got.Code != 1 || !strings.Contains(got.Stdout, "api   ~/api") || !strings.Contains(got.Stderr, "swarph adopt --yes") {
		t.Errorf("%+v", got)
	}
	if got := d.Swarph(".", "adopt", "--dry-run", "--yes"); got.Code != 0 || !strings.Contains(got.Stdout, "To install it: swarph hooks install activity-marker\n") {
		t.Errorf("%+v", got)
	}
	pane := d.Server.Start("shell", ".", strings.Repeat(command.Word(testenv.Binary(t))+` adopt; echo "exit $?"; read -r _; `, 2))
	pane.WaitFor("Adopt 1 session? [y/N]")
	pane.Keys("Enter")
	pane.WaitFor("exit 1")
	if diff := cmp.Diff(before, d.files()); diff != "" {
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
	const flow = "{role: flow, cwd: ../../../../flow}\n"
	registered := d.Write("home/.config/swarph/cells/flow.yaml", flow)
	d.open("outer", "outer")
	for _, dir := range []string{"outer/inner", "bare", "clone", "own", "pinned", "broken", "foreign"} {
		d.open("0", dir)
	}
	got := d.adopt(map[string]string{
		"outer": "outer adopted outer", "outer/inner": "inner adopted 0", "bare": "bare adopted 0", "own": "mine adopted 0",
		"clone": "skipped 0", "pinned": "skipped 0", "broken": "skipped 0", "foreign": "foreign adopted 0",
	})
	for dir, advice := range map[string]string{"clone": "Put another in", "pinned": `Put "tmux_session: 0" in`, "broken": "Mend that file"} {
		if why := got.Get(`sessions.#(dir=="` + d.Path(dir) + `").unprotected`).Str; !strings.Contains(why, advice) || !strings.Contains(why, dir+"/cell.yaml") {
			t.Errorf("%s: %s", dir, why)
		}
	}
	d.mustList("bare flow? foreign inner mine? outer pinned?")
	if entries, _ := os.ReadDir(d.Path("own")); len(entries) != 1 || d.Read("own/cell.yaml") != "role: mine\n" {
		t.Error("it wrote in a repository")
	}

	d.open("0", "flow")
	if got := d.Swarph(".", "adopt", "--yes"); got.Code != 1 || !strings.Contains(got.Stdout, "cannot take another line") || d.Read(registered) != flow {
		t.Errorf("%+v", got)
	}
}

func TestAdoptKeepsTheFallbackRoleForThoseItCannotAdopt(t *testing.T) {
	d := newDesk(t)
	d.open("0", "a")
	d.open("0", "twice")
	second, outside := d.open("1", "twice"), d.open("", "out side")
	got := d.adopt(map[string]string{"a": "a adopted 0", "twice": "skipped 0 skipped 1", "out side": "skipped"})
	for _, advice := range []string{fmt.Sprint("shares its directory with pid ", second.PID), "not in tmux", "cd '" + d.Path("out side") + "' && claude"} {
		if !strings.Contains(got.Raw, advice) {
			t.Errorf("no %q in %s", advice, got)
		}
	}
	lab := d.Read("home/.swarph/activity/lab.jsonl")
	if moved := d.Read(journalA + ".1"); strings.Count(lab, "\n") != 3 || strings.Contains(lab, d.Path("a")+`"`) || gjson.Get(moved, "project_dir").Str != d.Path("a") {
		t.Errorf("lab has %s\na has %s", lab, moved)
	}
	if got := d.Swarph(".", "forget", "lab", "--yes"); got.Code != 1 || !strings.Contains(got.Stderr, "is live") {
		t.Errorf("%+v", got)
	}

	d.end(second)
	d.end(outside)
	d.adopt(map[string]string{"a": "a known 0", "twice": "twice adopted 0"})
	d.mustList("a twice")
}

func TestAdoptCarriesAHoldOverAndPassesOverOtherSessions(t *testing.T) {
	d := newDesk(t)
	d.open("lab", "a")
	d.Swarph(".", "watchdog", "--check", "--cell", "lab", "--dry-run")
	d.Swarph(".", "watchdog", "hold", "lab")
	for key, raw := range map[string]string{"entrypoint": `"sdk-cli"`, "kind": `"bg"`, "pidDomain": `"linux:another:pid:[1]"`} {
		d.open("0", key, "SWARPH_SELF="+key)
		d.Edit(d.SessionFile(), key, raw)
	}
	testenv.Must(t, os.Symlink(d.Path("home/.claude"), d.Mkdir("other-home")+"/.claude"))
	d.open("0", "b", "HOME="+d.Path("other-home"))
	if got := d.adopt(map[string]string{"a": "a adopted lab"}); !strings.Contains(got.Get("sessions.0.unprotected").Str, "on hold") || got.Get("forgotten.0").Str != "lab" {
		t.Error(got)
	}
}

func TestForget(t *testing.T) {
	d := newDesk(t)
	client := d.open("a", "a")
	d.Output("a", testenv.Binary(t), "init", "--register")
	d.Check("--dry-run")
	d.Swarph("a", "hooks", "touch-activity")
	forget := func(role string, code int, says string, flags ...string) {
		t.Helper()
		if got := d.Swarph(".", append([]string{"forget", role}, flags...)...); got.Code != code || !strings.Contains(got.Stdout+got.Stderr, says) {
			t.Errorf("%+v", got)
		}
	}
	before := d.files()
	forget("a", 1, "swarph stop a", "--yes")
	forget("lab", 1, "swarph forget lab --yes")
	forget("labb", 2, `did you mean "lab"`, "--yes")
	if diff := cmp.Diff(before, d.files()); diff != "" {
		t.Error(diff)
	}
	// The last session in lab's journal is alive, but has a cell of its own now.
	forget("lab", 0, "Forgot lab", "--yes")
	d.mustList("a")

	d.end(client)
	d.Write(standin.Record, "garbled")
	forget("a", 0, "Forgot a", "--yes")
	for path := range d.files() {
		if strings.Contains(path, "swarph/") && !strings.HasSuffix(path, ".lock") {
			t.Errorf("%s is left", path)
		}
	}
	d.Read("home/.claude/projects/-cell/talk.jsonl")
}

func TestAdoptLeavesNoRowForASessionThatHasYetToRunTheHook(t *testing.T) {
	d := newDesk(t)
	d.open("", "quiet")
	testenv.Must(t, os.Remove(d.Path("home/.swarph/activity/lab.jsonl")))
	d.open("0", "a")
	d.adopt(map[string]string{"a": "a adopted 0", "quiet": "skipped"})
	d.mustList("a")
}

func TestAdoptGivesADirectoryItsOldRoleAndKeepsThatHistory(t *testing.T) {
	d := newDesk(t)
	d.With("SWARPH_SELF=a").Swarph(d.Mkdir("a"), "hooks", "touch-activity")
	earlier := d.Read(journalA)
	testenv.Must(t, os.Rename(d.Path(journalA), d.Path(journalA+".1")))
	d.open("0", "a")
	later := d.Read("home/.swarph/activity/lab.jsonl")
	d.adopt(map[string]string{"a": "a adopted 0"})
	if got := d.Read(journalA + ".1"); got != earlier+later {
		t.Error(got)
	}
}

func TestAdoptSaysThatARelativeSocketCannotBeFound(t *testing.T) {
	d := newDesk(t)
	d.open("0", "a", "TMUX=socket,1,0")
	if why := d.adopt(map[string]string{"a": "skipped"}).Get("sessions.0.unprotected").Str; !strings.Contains(why, "relative socket") {
		t.Error(why)
	}
}
