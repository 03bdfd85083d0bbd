package hooks

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"swarph/cellyaml"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const registered = "home/.config/swarph/cells/"

// layout maps paths to contents, in which "@" is the machine's root. A path that
// ends in "/" is a directory, and "-> x" is a link.
type layout map[string]string

func (l layout) build(t *testing.T) *testenv.Machine {
	m := testenv.New(t)
	for path, text := range l {
		text = strings.ReplaceAll(text, "@", m.Root)
		if target, link := strings.CutPrefix(text, "-> "); link {
			m.Mkdir(path + "/..")
			testenv.Must(t, os.Symlink(target, m.Path(path)))
		} else if strings.HasSuffix(path, "/") {
			m.Mkdir(path)
		} else {
			m.Write(path, text)
		}
	}
	return m
}

func fire(m *testenv.Machine, dir string) {
	Touch(m.With("CLAUDE_PROJECT_DIR="+m.Path(dir)).Getenv, nil)
}

// outcome is "role source marker", or the error, with "@" for the root.
func outcome(m *testenv.Machine, cell Cell, err error) string {
	text := string(cell.Role) + " " + string(cell.Source) + " " + cell.Marker
	if err != nil {
		text = "error: " + err.Error()
	}
	return strings.ReplaceAll(text, m.Root, "@")
}

func TestFromDir(t *testing.T) {
	const lab = "lab default @/tmp/lab-claude-active.txt"
	for name, tc := range map[string]struct {
		files     layout
		env       []string
		dir, want string
	}{
		"own file beats the variable": {layout{"a/cell.yaml": "role: a"}, []string{"SWARPH_CELL=x"}, "a", "a cell.yaml @/tmp/a-claude-active.txt"},
		"own file beats registered":   {layout{"a/cell.yaml": "role: a", registered + "b.yaml": "role: b\ncwd: @/a"}, nil, "a", "a cell.yaml"},
		"registered through a link":   {layout{"link": "-> @/a", registered + "b.yaml": "name: b\ncwd: @/link"}, nil, "a", "b registered"},
		"started through a link":      {layout{"link": "-> @/a/sub", "a/sub/": "", "a/cell.yaml": "role: a"}, nil, "link", "a cell.yaml"},
		"nearest parent":              {layout{"a/cell.yaml": "role: a", registered + "b.yaml": "role: b\ncwd: @/a/b"}, nil, "a/b/c", "b registered"},
		"repository root is tried":    {layout{"a/cell.yaml": "role: a", "a/.git/": ""}, nil, "a/b", "a cell.yaml"},
		"but not passed":              {layout{"a/cell.yaml": "role: a", "a/b/.git/": ""}, nil, "a/b/c", lab},
		"home is not climbed to":      {layout{"home/cell.yaml": "role: h"}, nil, "home/a", lab},
		"nor above it":                {layout{"cell.yaml": "role: top"}, nil, "a", lab},
		"home itself may be a cell":   {layout{"home/cell.yaml": "role: h"}, nil, "home", "h cell.yaml"},
		"SWARPH_CELL":                 {nil, []string{"SWARPH_CELL=x"}, "a", "x SWARPH_CELL @/tmp/x-claude-active.txt"},
		"SWARPH_SELF wins":            {nil, []string{"SWARPH_CELL=x", "SWARPH_SELF=y"}, "a", "y SWARPH_SELF"},
		"no TMPDIR":                   {nil, []string{"TMPDIR="}, "a", "lab default /tmp/lab-claude-active.txt"},
		"relative TMPDIR":             {layout{"a/cell.yaml": "role: a"}, []string{"TMPDIR=t"}, "a/b", "a cell.yaml @/a/t/a-claude-active.txt"},
		"worktree inside the cell":    {layout{"a/cell.yaml": "role: a\ncwd: @/a\nactivity_marker_path: m", "a/w/cell.yaml": "role: a\ncwd: @/a\nactivity_marker_path: m", "a/w/.git": "gitdir"}, nil, "a/w", "a cell.yaml @/a/m"},
		"moved cell":                  {layout{"a/cell.yaml": "role: a\ncwd: @/gone"}, nil, "a", "a cell.yaml"},
		"clone with its own role":     {layout{"a/cell.yaml": "role: a", "c/cell.yaml": "role: a\ncwd: @/a", registered + "c.yaml": "role: c\ncwd: @/c"}, nil, "c", "c registered"},
		"another program's file":      {layout{"a/cell.yaml": "voltage: 3.7", registered + "b.yaml": "role: b\ncwd: @/a"}, nil, "a/sub", "b registered"},
		"another program's list":      {layout{"a/cell.yaml": "- 3.7", registered + "b.yaml": "role: b\ncwd: @/a"}, nil, "a", "b registered"},
		"one role, two markers":       {layout{"b/": "", registered + "x.yaml": "role: r\ncwd: @/a\nactivity_marker_path: @/m", registered + "y.yaml": "role: r\ncwd: @/b"}, nil, "a", "r registered @/m"},
		"one role, one still there":   {layout{registered + "x.yaml": "role: r\ncwd: @/a", registered + "y.yaml": "role: r\ncwd: @/gone"}, nil, "a", "r registered"},
		"a slip in the policy":        {layout{registered + "a.yaml": "role: a\nwatchdog:\n  command: echo a: \"b\n\tcycle: [\ncwd: @/a"}, nil, "a", "a registered"},
		"another's broken file":       {layout{registered + "b.yaml": "{", registered + "a.yaml": "role: a\ncwd: @/a"}, nil, "a", "a registered"},

		"clone":                    {layout{"a/cell.yaml": "role: a", "c/cell.yaml": "role: a\ncwd: @/a"}, nil, "c", "error: @/c/cell.yaml is a copy"},
		"clone of registered":      {layout{"a/": "", registered + "a.yaml": "role: a\ncwd: @/a", "c/cell.yaml": "role: a\ncwd: @/a"}, nil, "c", "error: @/c/cell.yaml is a copy"},
		"invalid file":             {layout{"a/cell.yaml": "role: a", "a/b/cell.yaml": "role: /"}, nil, "a/b", "error: @/a/b/cell.yaml:1:"},
		"dangling link":            {layout{"a/cell.yaml": "-> @/gone"}, nil, "a", "error: open @/a/cell.yaml"},
		"invalid registered file":  {layout{registered + "a.yaml": "role: /\ncwd: @/a"}, nil, "a", "error: @/" + registered + "a.yaml:1:"},
		"registered, but not YAML": {layout{"a/cell.yaml": "role: a", registered + "b.yaml": "name:\u00a0b\nrole: b\ncwd: '@/a/b'\n"}, nil, "a/b", "error: @/" + registered + "b.yaml:2:"},
		"claimed twice":            {layout{registered + "a.yaml": "role: a\ncwd: @/a", registered + "b.yaml": "role: b\ncwd: @/a/"}, nil, "a", "error: two registered files claim @/a"},
		"one role, one marker":     {layout{"b/": "", registered + "x.yaml": "role: r\ncwd: @/a", registered + "y.yaml": "role: r\ncwd: @/b"}, nil, "a", "error: role r is registered twice"},
		"the same, linked in":      {layout{"a/cell.yaml": "-> @/" + registered + "x.yaml", "b/": "", registered + "x.yaml": "role: r\ncwd: @/a", registered + "y.yaml": "role: r\ncwd: @/b"}, nil, "a", "error: role r is registered twice"},
		"a misspelt role":          {layout{"a/cell.yaml": "role: a", "a/b/cell.yaml": "rol: b"}, nil, "a/b", `error: @/a/b/cell.yaml:1: no "role"`},
		"ours, though registered":  {layout{"a/cell.yaml": "activity_marker_path: m", registered + "b.yaml": "role: b\ncwd: @/a"}, nil, "a", `error: @/a/cell.yaml:1: no "role"`},
		"invalid fallback":         {nil, []string{"SWARPH_CELL=../x"}, "a", `error: SWARPH_CELL: "../x" is not a role`},
		"fallback is registered":   {layout{registered + "lab.yaml": "role: lab\ncwd: @/b"}, nil, "a", "error: @/a has no cell file, and the fallback role lab"},
	} {
		t.Run(name, func(t *testing.T) {
			m := tc.files.build(t).With(tc.env...)
			cell, err := NewResolver(m.Getenv).FromDir(m.Mkdir(tc.dir))
			if got := outcome(m, cell, err); !strings.HasPrefix(got, tc.want) {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestAnotherUsersFileCountsOnlyInTheStartingDirectory(t *testing.T) {
	m := layout{"a/cell.yaml": "role: a", "a/b/": ""}.build(t)
	r := NewResolver(m.Getenv)
	r.uid++
	for dir, want := range map[string]cellyaml.Role{"a": "a", "a/b": "lab"} {
		if cell, err := r.FromDir(m.Path(dir)); err != nil || cell.Role != want {
			t.Errorf("%s: got %s, %v", dir, cell.Role, err)
		}
	}
}

func TestTheJournalKeepsAFallbackOffACellsMarker(t *testing.T) {
	m := layout{"a/cell.yaml": "role: lab", "b/": ""}.build(t)
	fire(m, "a")
	for _, step := range []struct {
		file    string
		refused bool
	}{{"role: lab", true}, {"{broken", true}, {"role: other", false}} {
		m.Write("a/cell.yaml", step.file)
		if _, err := NewResolver(m.Getenv).FromDir(m.Path("b")); (err != nil) != step.refused {
			t.Errorf("with %q: %v", step.file, err)
		}
	}
}

func TestACellWhoseRegisteredFileBreaksBecomesNoOtherCell(t *testing.T) {
	for _, dir := range []string{"alone", "boss/a"} {
		m := layout{dir + "/": "", "boss/cell.yaml": "role: boss", registered + "a.yaml": "role: a\ncwd: @/" + dir}.build(t)
		fire(m, dir)
		m.Write(registered+"a.yaml", "{")
		if cell, err := NewResolver(m.Getenv).FromDir(m.Path(dir)); err == nil {
			t.Errorf("%s resolved to %s", dir, cell.Role)
		}
	}
}

func TestFromRole(t *testing.T) {
	const custom = "role: a\nactivity_marker_path: @/custom\ncwd: @/a"
	for name, tc := range map[string]struct {
		files         layout
		hookEnv       []string
		workDir, want string
	}{
		"nothing known":             {nil, nil, "", "a default @/tmp/a-claude-active.txt"},
		"another cell's directory":  {layout{"b/cell.yaml": "role: b"}, nil, "b", "a default @/tmp/a-claude-active.txt"},
		"its own directory":         {layout{"a/cell.yaml": custom}, nil, "a", "a cell.yaml @/custom"},
		"registered, then its file": {layout{"a/cell.yaml": custom, registered + "a.yaml": "role: a\ncwd: @/a"}, nil, "", "a cell.yaml @/custom"},
		"journal":                   {layout{"a/cell.yaml": custom}, []string{}, "", "a cell.yaml @/custom"},
		"the hook's TMPDIR":         {layout{"a/cell.yaml": "role: a"}, []string{"TMPDIR=t"}, "", "a cell.yaml @/a/t/a-claude-active.txt"},
		"the role never changes":    {layout{"a/cell.yaml": "role: b", registered + "a.yaml": custom}, nil, "", "error: @/" + registered + "a.yaml registers a for @/a, but"},
		"registered twice":          {layout{registered + "a.yaml": custom, registered + "b.yaml": custom}, nil, "", "error: role a is registered twice"},
		"a registered file's name":  {layout{"a/": "", registered + "a.yaml": "role: b\ncwd: @/a"}, nil, "", "error: a is not a role, but the name of cell b"},
		"a registered name key":     {layout{"a/": "", registered + "x.yaml": "name: a\nrole: b\ncwd: @/a"}, nil, "", "error: a is not a role, but the name of cell b"},
		"this directory's name key": {layout{"a/cell.yaml": "name: a\nrole: b"}, nil, "a", "error: a is not a role, but the name of cell b"},
		"a name that is in use":     {layout{"a/": "", registered + "a.yaml": "role: b\ncwd: @/b"}, []string{"SWARPH_CELL=a"}, "", "a default @/tmp/a-claude-active.txt"},
		"broken registration":       {layout{registered + "a.yaml": "role: a"}, nil, "", "error: @/" + registered + `a.yaml:1: a registered file needs "cwd"`},
	} {
		t.Run(name, func(t *testing.T) {
			m := tc.files.build(t)
			if tc.hookEnv != nil {
				fire(m.With(tc.hookEnv...), "a")
			}
			cell, err := NewResolver(m.Getenv).FromRole("a", m.Path(tc.workDir))
			if got := outcome(m, cell, err); !strings.HasPrefix(got, tc.want) {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestFromRoleUnderCron(t *testing.T) {
	// This role's registered file has the name of a directory's own.
	m := layout{"a/": "", "xdg/swarph/cells/cell.yaml": "role: cell\ncwd: @/a\ntmux_session: work"}.build(t)
	fire(m.With("XDG_CONFIG_HOME="+m.Path("xdg")), "a")
	cell, err := NewResolver(m.With("TMPDIR=").Getenv).FromRole("cell", "")
	if err != nil || cell.TmuxSession != "work" || cell.Dir != m.Path("a") || cell.Cursor != m.Path("tmp/cell-cursor.json") {
		t.Errorf("got %+v, %v", cell, err)
	}
	for _, own := range []string{"role: other", "{broken"} {
		m.Write("a/cell.yaml", own)
		if cell, err := NewResolver(m.Getenv).FromRole("cell", ""); err == nil {
			t.Errorf("with %q there, the hook would not touch %s", own, cell.Marker)
		}
	}
}

func TestTheOrderOfTheLastLinesDoesNotMatter(t *testing.T) {
	m := layout{"old/cell.yaml": "role: a", "new/cell.yaml": "role: a"}.build(t)
	at := time.Now().Add(-time.Minute).UTC()
	line := func(dir string, at time.Time) string {
		e := Entry{Time: at, ProjectDir: m.Path(dir), CellFile: m.Path(dir + "/cell.yaml"), Marker: m.Path(dir + "/tmp/a-claude-active.txt"), markerInTemp: true}
		return string(e.encode()) + "\n"
	}
	// The last was written before the clock was set back.
	lines := []string{line("new", at), line("old", at.Add(-time.Millisecond)), line("old", at.Add(-time.Second)), line("old", at.Add(time.Hour))}
	rapid.Check(t, func(r *rapid.T) {
		m.Write("home/.swarph/activity/a.jsonl", strings.Join(rapid.Permutation(lines).Draw(r, "order"), ""))
		cell, err := NewResolver(m.Getenv).FromRole("a", "")
		if got := outcome(m, cell, err); got != "a cell.yaml @/new/tmp/a-claude-active.txt" || cell.Dir != m.Path("new") {
			r.Fatalf("%s in %s", got, cell.Dir)
		}
		if last, err := LastEntry(m.Getenv, "a"); err != nil || !last.Time.Equal(at) {
			r.Fatalf("the last activity is %v: %v", last.Time, err)
		}
	})
}

func TestAnEmptyOrRelativeDirectoryEnds(t *testing.T) {
	m := layout{"a/cell.yaml": "role: a", "a/b/": "", "c/": ""}.build(t)
	for _, tc := range [][3]string{{"c", "", "error: "}, {"c", ".", "lab default"}, {"c", "..", "lab default"}, {"a/b", ".", "a cell.yaml"}, {".", "a/b", "a cell.yaml"}} {
		t.Chdir(m.Path(tc[0]))
		cell, err := NewResolver(m.Getenv).FromDir(tc[1])
		if got := outcome(m, cell, err); !strings.HasPrefix(got, tc[2]) {
			t.Errorf("%q gave %s", tc, got)
		}
	}
}

func TestAHungMountHoldsUpNoOtherCell(t *testing.T) {
	m := layout{
		"a/sub/": "", "b/": "", "link": "-> @/b", "c/cell.yaml": "role: c", "d/": "", "e/": "", "mount/e": "-> @/e",
		registered + "a.yaml": "role: a\ncwd: @/a", registered + "b.yaml": "role: b\ncwd: @/link",
		registered + "e.yaml": "role: e\ncwd: @/mount/e", registered + "h.yaml": "role: h\ncwd: @/mount",
	}.build(t)
	fire(m, "c")
	fire(m, "e")
	for dir, want := range map[string]struct {
		outcome string
		wait    time.Duration
	}{
		"a": {"a registered", 0}, "c": {"c cell.yaml", 0},
		"a/sub": {"a registered", mountPatience}, "b": {"b registered", mountPatience}, "d": {"lab default", mountPatience},
		"e": {"error: @/" + registered + "e.yaml: its directory @/mount/e does not answer", mountPatience},
	} {
		// The clock in here is simulated, and moves only when everything waits.
		synctest.Test(t, func(t *testing.T) {
			mended, r, start := make(chan struct{}), NewResolver(m.Getenv), time.Now()
			defer close(mended)
			r.identify = func(dir string) dirID {
				if strings.HasPrefix(dir, m.Path("mount")) {
					<-mended
				}
				return identify(dir)
			}
			cell, err := r.FromDir(m.Path(dir))
			if err == nil {
				cell, err = r.FromRole(cell.Role, "")
			}
			if got := outcome(m, cell, err); !strings.HasPrefix(got, want.outcome) || time.Since(start) != want.wait {
				t.Errorf("%s: %s, after %v", dir, got, time.Since(start))
			}
		})
	}
}

func TestARegistrationNamesTheTmuxSessionWhereCellYAMLDoesNot(t *testing.T) {
	for local, want := range map[string]string{"role: a": "0", "role: a\ntmux_session: a": "a"} {
		m := layout{"a/cell.yaml": local, registered + "a.yaml": "role: a\ncwd: @/a\ntmux_session: 0"}.build(t)
		if cell, err := NewResolver(m.Getenv).FromRole("a", ""); err != nil || cell.TmuxSession != want {
			t.Errorf("%q: %+v, %v", local, cell, err)
		}
	}
}
