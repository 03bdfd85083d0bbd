package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"swarph/internal/command"
	"swarph/internal/test/testenv"
)

var installArgs = []string{"hooks", "install", "activity-marker"}

func TestOnATerminalItAsksFirst(t *testing.T) {
	t.Parallel()
	m := testenv.New(t)
	server := testenv.NewTmux(m)
	for _, answer := range []string{"", "y"} {
		pane := server.Start("ask"+answer, ".", command.Join(append([]string{testenv.Binary(t)}, installArgs...)...)+`; echo "ended $?"; read x`)
		pane.WaitFor("[y/N]")
		pane.Keys(answer, "Enter")
		pane.WaitFor(map[string]string{"": "ended 1", "y": "ended 0"}[answer])
		if _, err := os.Stat(m.Path("home/.claude/settings.json")); (err == nil) != (answer == "y") {
			t.Errorf("after %q: %v", answer, err)
		}
	}
}

func TestGoRunIsRefused(t *testing.T) {
	t.Parallel()
	m := testenv.New(t).WithGo()
	for range 2 { // The second run comes from the build cache.
		got := testenv.Run(t, m.Command(testenv.Source("."), "go", append([]string{"run", "-trimpath", "-tags", "urfave_cli_no_docs", "./cmd/swarph"}, installArgs...)...))
		if got.Code == 0 || !strings.Contains(got.Stderr, `temporary file of "go run"`) {
			t.Errorf("%+v", got)
		}
	}
}

func TestInstallScript(t *testing.T) {
	t.Parallel()
	m := testenv.New(t).WithGo()
	script, target := testenv.Source("install.sh"), m.Path("home/.local/bin/swarph")

	python := m.Script(target, "echo python")
	if got := testenv.Run(t, m.Command(".", script)); got.Code != 1 || !strings.Contains(got.Stderr, "different program") || !strings.Contains(m.Read(target), "python") {
		t.Fatalf("over the Python swarph: %+v", got)
	}

	testenv.Must(t, os.Rename(python, m.Path("bin/swarph")))
	if got := testenv.Run(t, m.Command(".", script, "activity-marker")); got.Code != 0 || !strings.Contains(got.Stderr, "PATH picks "+m.Path("bin/swarph")) {
		t.Fatalf("behind the Python swarph: %+v", got)
	}
	m.Write("a/cell.yaml", "role: a")
	testenv.MustBeSilent(t, m.Command("a", m.Path("home/.swarph/hooks/activity-marker.sh")))
	m.Read(markerA)

	// A hook that is running keeps the old file, so it must not be written to.
	testenv.Must(t, os.Link(target, m.Path("running")))
	killed := filepath.Dir(m.Write("home/.local/bin/.swarph.Ab12Cd/swarph", "half"))
	testenv.Must(t, os.Chtimes(killed, time.Time{}, time.Now().Add(-2*time.Hour)))
	m.Output(".", script, "--bin-dir", "home/.local/bin")
	old, _ := os.Stat(m.Path("running"))
	fresh, _ := os.Stat(target)
	if files, _ := os.ReadDir(m.Path("home/.local/bin")); os.SameFile(old, fresh) || len(files) != 1 {
		t.Errorf("not replaced by a rename, or left litter: %v", files)
	}
}
