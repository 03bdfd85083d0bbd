package hooks

import (
	"fmt"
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
		target, isLink := strings.CutPrefix(text, "-> ")
		switch {
		case isLink:
			m.Mkdir(path + "/..")
			testenv.Must(t, os.Symlink(target, m.Path(path)))
		case strings.HasSuffix(path, "/"):
			m.Mkdir(path)
		default:
			m.Write(path, text)
		}
	}
	return m
}

// fire runs the hook for a session that was started in dir.
func fire(m *testenv.Machine, dir string) {
	Touch(m.With("CLAUDE_PROJECT_DIR="+m.Path(dir)).Getenv, nil)
}

// outcome is "role source marker", or the error, with "@" for the root.
func outcome(m *testenv.Machine, cell Cell, err error) string {
	text := fmt.Sprintf("%s %s %s", cell.Role, cell.Source, cell.Marker)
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
		"own file beats the variable": {
			files: layout{"a/cell.yaml": "role: a"},
			env:   []string{"SWARPH_CELL=x"},
			dir:   "a",
			want:  "a cell.yaml @/tmp/a-claude-active.txt",
		},
		"own file beats registered": {
			files: layout{"a/cell.yaml": "role: a", registered + "b.yaml": "role: b\ncwd: @/a"},
			dir:   "a",
			want:  "a cell.yaml",
		},
		"registered through a link": {
			files: layout{"link": "-> @/a", registered + "b.yaml": "name: b\ncwd: @/link"},
			dir:   "a",
			want:  "b registered",
		},
		"started through a link": {
			files: layout{"link": "-> @/a/sub", "a/sub/": "", "a/cell.yaml": "role: a"},
			dir:   "link",
			want:  "a cell.yaml",
		},
		"nearest parent": {
			files: layout{"a/cell.yaml": "role: a", registered + "b.yaml": "role: b\ncwd: @/a/b"},
			dir:   "a/b/c",
			want:  "b registered",
		},
		"repository root is tried": {
			files: layout{"a/cell.yaml": "role: a", "a/.git/": ""},
			dir:   "a/b",
			want:  "a cell.yaml",
		},
		"but not passed": {
			files: layout{"a/cell.yaml": "role: a", "a/b/.git/": ""},
			dir:   "a/b/c",
			want:  lab,
		},
		"home is not climbed to": {
			files: layout{"home/cell.yaml": "role: h"},
			dir:   "home/a",
			want:  lab,
		},
		"nor above it": {
			files: layout{"cell.yaml": "role: top"},
			dir:   "a",
			want:  lab,
		},
		"home itself may be a cell": {
			files: layout{"home/cell.yaml": "role: h"},
			dir:   "home",
			want:  "h cell.yaml",
		},
		"SWARPH_CELL": {
			env:  []string{"SWARPH_CELL=x"},
			dir:  "a",
			want: "x SWARPH_CELL @/tmp/x-claude-active.txt",
		},
		"SWARPH_SELF wins": {
			env:  []string{"SWARPH_CELL=x", "SWARPH_SELF=y"},
			dir:  "a",
			want: "y SWARPH_SELF",
		},
		"no TMPDIR": {
			env:  []string{"TMPDIR="},
			dir:  "a",
			want: "lab default /tmp/lab-claude-active.txt",
		},
		"relative TMPDIR": {
			files: layout{"a/cell.yaml": "role: a"},
			env:   []string{"TMPDIR=t"},
			dir:   "a/b",
			want:  "a cell.yaml @/a/t/a-claude-active.txt",
		},
		"worktree inside the cell": {
			files: layout{
				"a/cell.yaml":   "role: a\ncwd: @/a\nactivity_marker_path: m",
				"a/w/cell.yaml": "role: a\ncwd: @/a\nactivity_marker_path: m",
				"a/w/.git":      "gitdir",
			},
			dir:  "a/w",
			want: "a cell.yaml @/a/m",
		},
		"moved cell": {
			files: layout{"a/cell.yaml": "role: a\ncwd: @/gone"},
			dir:   "a",
			want:  "a cell.yaml",
		},
		"clone with its own role": {
			files: layout{
				"a/cell.yaml":         "role: a",
				"c/cell.yaml":         "role: a\ncwd: @/a",
				registered + "c.yaml": "role: c\ncwd: @/c",
			},
			dir:  "c",
			want: "c registered",
		},
		"another program's file": {
			files: layout{"a/cell.yaml": "voltage: 3.7", registered + "b.yaml": "role: b\ncwd: @/a"},
			dir:   "a/sub",
			want:  "b registered",
		},
		"another program's list": {
			files: layout{"a/cell.yaml": "- 3.7", registered + "b.yaml": "role: b\ncwd: @/a"},
			dir:   "a",
			want:  "b registered",
		},
		"one role, two markers": {
			files: layout{
				"b/":                  "",
				registered + "x.yaml": "role: r\ncwd: @/a\nactivity_marker_path: @/m",
				registered + "y.yaml": "role: r\ncwd: @/b",
			},
			dir:  "a",
			want: "r registered @/m",
		},
		"one role, one still there": {
			files: layout{
				registered + "x.yaml": "role: r\ncwd: @/a",
				registered + "y.yaml": "role: r\ncwd: @/gone",
			},
			dir:  "a",
			want: "r registered",
		},
		"a slip in the policy": {
			files: layout{
				registered + "a.yaml": "role: a\nwatchdog:\n  command: echo a: \"b\n\tcycle: [\ncwd: @/a",
			},
			dir:  "a",
			want: "a registered",
		},
		"another's broken file": {
			files: layout{registered + "b.yaml": "{", registered + "a.yaml": "role: a\ncwd: @/a"},
			dir:   "a",
			want:  "a registered",
		},

		"clone": {
			files: layout{"a/cell.yaml": "role: a", "c/cell.yaml": "role: a\ncwd: @/a"},
			dir:   "c",
			want:  "error: @/c/cell.yaml is a copy",
		},
		"clone of registered": {
			files: layout{
				"a/":                  "",
				registered + "a.yaml": "role: a\ncwd: @/a",
				"c/cell.yaml":         "role: a\ncwd: @/a",
			},
			dir:  "c",
			want: "error: @/c/cell.yaml is a copy",
		},
		"a registered cell's file with no cwd": {
			files: layout{"a/": "", registered + "a.yaml": "role: a\ncwd: @/a", "c/cell.yaml": "role: a"},
			dir:   "c",
			want:  "error: @/c/cell.yaml is a copy: cell a lives in @/a",
		},
		"or with a teammate's": {
			files: layout{"a/": "", registered + "a.yaml": "role: a\ncwd: @/a", "c/cell.yaml": "role: a\ncwd: /gone"},
			dir:   "c",
			want:  "error: @/c/cell.yaml is a copy: cell a lives in @/a",
		},
		"or with a relative one": {
			files: layout{
				registered + "a.yaml": "role: a\ncwd: @/a",
				"a/cell.yaml":         "role: a\ncwd: .",
				"c/cell.yaml":         "role: a\ncwd: .",
			},
			dir:  "c",
			want: "error: @/c/cell.yaml is a copy: cell a lives in @/a",
		},
		"written for a second directory": {
			files: layout{"a/": "", registered + "a.yaml": "role: a\ncwd: @/a", "c/cell.yaml": "role: a\ncwd: @/c"},
			dir:   "c",
			want:  "a cell.yaml",
		},
		"registered here through a link": {
			files: layout{"link": "-> @/a", registered + "a.yaml": "role: a\ncwd: @/link", "a/cell.yaml": "role: a"},
			dir:   "a",
			want:  "a cell.yaml",
		},
		"registered for a directory that is gone": {
			files: layout{registered + "a.yaml": "role: a\ncwd: @/gone", "a/cell.yaml": "role: a"},
			dir:   "a",
			want:  "a cell.yaml",
		},
		"invalid file": {
			files: layout{"a/cell.yaml": "role: a", "a/b/cell.yaml": "role: /"},
			dir:   "a/b",
			want:  "error: @/a/b/cell.yaml:1:",
		},
		"dangling link": {
			files: layout{"a/cell.yaml": "-> @/gone"},
			dir:   "a",
			want:  "error: open @/a/cell.yaml",
		},
		"invalid registered file": {
			files: layout{registered + "a.yaml": "role: /\ncwd: @/a"},
			dir:   "a",
			want:  "error: @/" + registered + "a.yaml:1:",
		},
		"registered, but not YAML": {
			files: layout{
				"a/cell.yaml":         "role: a",
				registered + "b.yaml": "name:\u00a0b\nrole: b\ncwd: '@/a/b'\n",
			},
			dir:  "a/b",
			want: "error: @/" + registered + "b.yaml:2:",
		},
		"claimed twice": {
			files: layout{registered + "a.yaml": "role: a\ncwd: @/a", registered + "b.yaml": "role: b\ncwd: @/a/"},
			dir:   "a",
			want:  "error: two registered files claim @/a",
		},
		"one role, one marker": {
			files: layout{
				"b/":                  "",
				registered + "x.yaml": "role: r\ncwd: @/a",
				registered + "y.yaml": "role: r\ncwd: @/b",
			},
			dir:  "a",
			want: "error: role r is registered twice",
		},
		"the same, linked in": {
			files: layout{
				"a/cell.yaml":         "-> @/" + registered + "x.yaml",
				"b/":                  "",
				registered + "x.yaml": "role: r\ncwd: @/a",
				registered + "y.yaml": "role: r\ncwd: @/b",
			},
			dir:  "a",
			want: "error: role r is registered twice",
		},
		"a misspelt role": {
			files: layout{"a/cell.yaml": "role: a", "a/b/cell.yaml": "rol: b"},
			dir:   "a/b",
			want:  `error: @/a/b/cell.yaml:1: no "role"`,
		},
		"ours, though registered": {
			files: layout{"a/cell.yaml": "activity_marker_path: m", registered + "b.yaml": "role: b\ncwd: @/a"},
			dir:   "a",
			want:  `error: @/a/cell.yaml:1: no "role"`,
		},
		"invalid fallback": {
			env:  []string{"SWARPH_CELL=../x"},
			dir:  "a",
			want: `error: SWARPH_CELL: "../x" is not a role`,
		},
		"fallback is registered": {
			files: layout{registered + "lab.yaml": "role: lab\ncwd: @/b"},
			dir:   "a",
			want:  "error: @/a has no cell file, and the fallback role lab",
		},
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
		m := layout{
			dir + "/":             "",
			"boss/cell.yaml":      "role: boss",
			registered + "a.yaml": "role: a\ncwd: @/" + dir,
		}.build(t)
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
		files layout
		// hookEnv, unless it is nil, has the hook run once in directory a with these variables.
		hookEnv       []string
		workDir, want string
	}{
		"nothing known": {
			want: "a default @/tmp/a-claude-active.txt",
		},
		"another cell's directory": {
			files:   layout{"b/cell.yaml": "role: b"},
			workDir: "b",
			want:    "a default @/tmp/a-claude-active.txt",
		},
		"its own directory": {
			files:   layout{"a/cell.yaml": custom},
			workDir: "a",
			want:    "a cell.yaml @/custom",
		},
		"registered, then its file": {
			files: layout{"a/cell.yaml": custom, registered + "a.yaml": "role: a\ncwd: @/a"},
			want:  "a cell.yaml @/custom",
		},
		"journal": {
			files:   layout{"a/cell.yaml": custom},
			hookEnv: []string{},
			want:    "a cell.yaml @/custom",
		},
		"the hook's TMPDIR": {
			files:   layout{"a/cell.yaml": "role: a"},
			hookEnv: []string{"TMPDIR=t"},
			want:    "a cell.yaml @/a/t/a-claude-active.txt",
		},
		"the role never changes": {
			files: layout{"a/cell.yaml": "role: b", registered + "a.yaml": custom},
			want:  "error: @/" + registered + "a.yaml registers a for @/a, but",
		},
		"registered twice": {
			files: layout{registered + "a.yaml": custom, registered + "b.yaml": custom},
			want:  "error: role a is registered twice",
		},
		"a registered file's name": {
			files: layout{"a/": "", registered + "a.yaml": "role: b\ncwd: @/a"},
			want:  "error: a is not a role, but the name of cell b",
		},
		"a registered name key": {
			files: layout{"a/": "", registered + "x.yaml": "name: a\nrole: b\ncwd: @/a"},
			want:  "error: a is not a role, but the name of cell b",
		},
		"this directory's name key": {
			files:   layout{"a/cell.yaml": "name: a\nrole: b"},
			workDir: "a",
			want:    "error: a is not a role, but the name of cell b",
		},
		"a name that is in use": {
			files:   layout{"a/": "", registered + "a.yaml": "role: b\ncwd: @/b"},
			hookEnv: []string{"SWARPH_CELL=a"},
			want:    "a default @/tmp/a-claude-active.txt",
		},
		"broken registration": {
			files: layout{registered + "a.yaml": "role: a"},
			want:  "error: @/" + registered + `a.yaml:1: a registered file needs "cwd"`,
		},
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
	testenv.Must(t, err)
	if cell.TmuxSession != "work" || cell.Dir != m.Path("a") || cell.Cursor != m.Path("tmp/cell-cursor.json") {
		t.Errorf("got %+v", cell)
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
		e := Entry{
			Time:         at,
			ProjectDir:   m.Path(dir),
			CellFile:     m.Path(dir + "/cell.yaml"),
			Marker:       m.Path(dir + "/tmp/a-claude-active.txt"),
			markerInTemp: true,
		}
		return string(e.encode()) + "\n"
	}
	lines := []string{
		line("new", at),
		line("old", at.Add(-time.Millisecond)),
		line("old", at.Add(-time.Second)),
		line("old", at.Add(time.Hour)), // This was written before the clock was set back.
	}
	rapid.Check(t, func(r *rapid.T) {
		m.Write("home/.swarph/activity/a.jsonl", strings.Join(rapid.Permutation(lines).Draw(r, "order"), ""))
		cell, err := NewResolver(m.Getenv).FromRole("a", "")
		got := outcome(m, cell, err)
		if got != "a cell.yaml @/new/tmp/a-claude-active.txt" || cell.Dir != m.Path("new") {
			r.Fatalf("%s in %s", got, cell.Dir)
		}
		if last, err := LastEntry(m.Getenv, "a"); err != nil || !last.Time.Equal(at) {
			r.Fatalf("the last activity is %v: %v", last.Time, err)
		}
	})
}

func TestAnEmptyOrRelativeDirectory(t *testing.T) {
	m := layout{"a/cell.yaml": "role: a", "a/b/": "", "c/": ""}.build(t)
	for _, tc := range []struct{ workDir, dir, want string }{
		{"c", "", "error: "},
		{"c", ".", "lab default"},
		{"c", "..", "lab default"},
		{"a/b", ".", "a cell.yaml"},
		{".", "a/b", "a cell.yaml"},
	} {
		t.Chdir(m.Path(tc.workDir))
		cell, err := NewResolver(m.Getenv).FromDir(tc.dir)
		if got := outcome(m, cell, err); !strings.HasPrefix(got, tc.want) {
			t.Errorf("%q gave %s", tc, got)
		}
	}
}

func TestAHungMountHoldsUpNoOtherCell(t *testing.T) {
	m := layout{
		"a/sub/": "", "b/": "", "link": "-> @/b", "c/cell.yaml": "role: c",
		"d/": "", "e/": "", "mount/e": "-> @/e",
		registered + "a.yaml": "role: a\ncwd: @/a", registered + "b.yaml": "role: b\ncwd: @/link",
		registered + "e.yaml": "role: e\ncwd: @/mount/e", registered + "h.yaml": "role: h\ncwd: @/mount",
	}.build(t)
	fire(m, "c")
	fire(m, "e")
	for dir, want := range map[string]struct {
		outcome string
		wait    time.Duration
	}{
		"a":     {"a registered", 0},
		"c":     {"c cell.yaml", 0},
		"a/sub": {"a registered", mountPatience},
		"b":     {"b registered", mountPatience},
		"d":     {"lab default", mountPatience},
		"e":     {"error: @/" + registered + "e.yaml: its directory @/mount/e does not answer", mountPatience},
	} {
		// The clock in here is simulated, and moves only when everything waits.
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			mended := make(chan struct{})
			defer close(mended)
			r := NewResolver(m.Getenv)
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
