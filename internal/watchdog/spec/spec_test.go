package spec

import (
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/test/testenv"
)

const (
	registry = "home/.config/swarph/cells/"
	head     = "role: a\ncwd: ~/a\n"
	mine     = head + "watchdog: {command: mine}\n"
)

func machine(t testing.TB) *testenv.Machine {
	m := testenv.New(t)
	m.Mkdir("home/a")
	m.Mkdir(registry)
	return m
}

func read(m *testenv.Machine) (Settings, error) {
	m.T.Helper()
	cell, err := hooks.NewResolver(m.Getenv).FromRole("a", m.Path("home/a"))
	testenv.Must(m.T, err)
	return Read(m.Getenv, "a", cell)
}

func TestEveryKey(t *testing.T) {
	for _, local := range []string{"", "role: a\nwatchdog: {command: theirs, threshold: 1}\n"} {
		m := machine(t)
		if local != "" {
			m.Write("home/a/cell.yaml", local)
		}
		m.Write(registry+"a.yaml", "role: b\ncwd: /\nwatchdog: {command: other}\n")
		path := m.Write(registry+"any-name.yaml", head+`slow: &slow 2h
watchdog:
  command: |
    direnv exec . claude
  pending_cmd: true
  threshold: 90
  cycle: 5m
  tool_ceiling: 1h30m
  tool_limit: *slow
  ignore_env: [BUILD_ID, OTEL_*]
  respawn: false
`)
		want := Settings{
			File: path, Command: "direnv exec . claude", PendingCmd: "true",
			Threshold: 90 * time.Second, Cycle: 5 * time.Minute,
			ToolCeiling: 90 * time.Minute, ToolLimit: 2 * time.Hour,
			IgnoreEnv: []string{"BUILD_ID", "OTEL_*"}, NoRespawn: true,
		}
		if got, err := read(m); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with cell.yaml %q: got %+v, %v", local, got, err)
		}
	}
}

func TestNothingSet(t *testing.T) {
	for path, text := range map[string]string{
		"home/a/cell.yaml":  mine,
		registry + "a.yaml": head + "# watchdog: {}\n",
	} {
		m := machine(t)
		m.Write(path, text)
		if got, err := read(m); err != nil || !reflect.DeepEqual(got, Settings{}) {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"\n  cycle: 1m\n  treshold: 1m":  `:5: treshold: unknown key; did you mean "threshold"?`,
		" {zzz: 1}":                      ":3: zzz: unknown key; the keys are command,",
		"\n  threshold: soon":            ":4: threshold: want a time above zero",
		"\n  cycle: 0":                   ":4: cycle: want a time above zero",
		"\n  tool_limit:":                ":4: tool_limit: want a time above zero",
		"\n  command: [claude, -c]":      ":4: command: want a shell command",
		"\n  command: null":              ":4: command: want a shell command",
		"\n  respawn: never":             ":4: respawn: want true or false",
		"\n  respawn:":                   ":4: respawn: want true or false",
		"\n  cycle: 1\n  cycle: 2":       ":5: cycle: already set on line 4",
		" {}\nwatchdog: {}":              ":4: watchdog: already set on line 3",
		"\nrespawn: false":               `:4: respawn: indent it under "watchdog:"`,
		" {}\nwatchdg: {respawn: false}": `:4: watchdg: unknown key; did you mean "watchdog"?`,
		"\n  ignore_env: A, B":           ":4: ignore_env: want a list of names",
		"\n  ignore_env: ['A[']":         ":4: ignore_env: want a list of names",
		"\n  ignore_env:":                ":4: ignore_env: want a list of names",
		"\n  adopt: true":                ":4: adopt: this is set for the whole machine",
		" claude":                        ":3: watchdog: want keys under it",
	} {
		m := machine(t)
		path := m.Write(registry+"a.yaml", head+"watchdog:"+text+"\n")
		got, err := read(m)
		testenv.MustSay(t, fmt.Sprint(err), path+want)
		if !reflect.DeepEqual(got, Settings{}) {
			t.Errorf("%q set %+v", text, got)
		}
	}
}

func TestOnlyTheUsersOwnFileIsHonoured(t *testing.T) {
	const entry, through = registry + "a.yaml", "through the cell's own directory"
	type links map[string]string
	for name, c := range map[string]struct {
		file, text string
		links      links
		// want is the refusal, or "" for a file that is honoured.
		want string
	}{
		"a link to dotfiles": {
			"home/dotfiles/a.yaml", mine, links{entry: "../../../dotfiles/a.yaml"}, "",
		},
		"a cell at home": {
			entry, "role: a\ncwd: ~\nwatchdog: {command: mine}\n", nil, "",
		},
		"a link into the cell": {
			"home/a/deep/x.yaml", mine, links{entry: "../../../a/deep/x.yaml"}, through,
		},
		"a link in and out": {
			"home/x.yaml", mine, links{entry: "../../../a/hop", "home/a/hop": "../x.yaml"}, through,
		},
		"a linked registry": {
			"home/a/cells/a.yaml", mine, links{registry: "../../a/cells"}, through,
		},
		"a link to another cell": {
			"home/b/cell.yaml", mine, links{entry: "../../../b/cell.yaml"}, "can come with a clone",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := machine(t)
			m.Write(c.file, c.text)
			for link, target := range c.links {
				testenv.Must(t, os.RemoveAll(m.Path(link)))
				testenv.Must(t, os.Symlink(target, m.Path(link)))
			}
			got, err := read(m)
			testenv.MustSay(t, fmt.Sprint(err), c.want)
			if (got.Command == "mine") != (c.want == "") {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}

	m := machine(t)
	path := m.Write(entry, mine)
	testenv.Must(t, os.Chmod(path, 0o666))
	_, err := read(m)
	testenv.MustSay(t, fmt.Sprint(err), "anyone may write")
	if os.Chown(path, os.Getuid()+1, -1) == nil { // Only root can stage this.
		_, err = read(m)
		testenv.MustSay(t, fmt.Sprint(err), "another user owns")
	}
}

// BenchmarkThousandCells sets the reading of files without the section beside the
// resolving that a pass does anyway.
func BenchmarkThousandCells(b *testing.B) {
	m := machine(b)
	cells := make([]hooks.Cell, 1000)
	for i := range cells {
		cells[i].Role = cellyaml.Role(fmt.Sprint("c", i))
		dir := m.Mkdir(fmt.Sprint("home/c", i))
		m.Write(fmt.Sprint(registry, i, ".yaml"), fmt.Sprintf("role: c%d\ncwd: %s\n", i, dir))
	}
	b.Run("resolve", func(b *testing.B) {
		for b.Loop() {
			resolver := hooks.NewResolver(m.Getenv)
			for i, cell := range cells {
				cells[i], _ = resolver.FromRole(cell.Role, "")
			}
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			reader := NewReader(m.Getenv)
			for _, cell := range cells {
				_, err := reader.Read(cell.Role, cell)
				testenv.Must(b, err)
			}
		}
	})
}
