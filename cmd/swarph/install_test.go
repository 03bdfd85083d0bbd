package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

func TestOnATerminalItAsksOnceAndFirst(t *testing.T) {
	t.Parallel()
	m := testenv.New(t)
	server := testenv.NewTmux(m)
	install := command.Join(testenv.Binary(t), "hooks", "install", "activity-marker", "session-events")
	for _, test := range []struct{ answer, ending string }{{"", "ended 1"}, {"y", "ended 0"}} {
		pane := server.Start("ask"+test.answer, ".", install+`; echo "ended $?"; read x`)
		pane.WaitFor("[y/N]")
		pane.Keys(test.answer, "Enter")
		pane.WaitFor(test.ending)
		written := file.Exists(m.Path("home/.claude/settings.json"))
		if written != (test.answer == "y") {
			t.Errorf("after the answer %q, the settings exist: %t", test.answer, written)
		}
	}
}

func TestGoRunIsRefused(t *testing.T) {
	t.Parallel()
	m := testenv.New(t).WithGo()
	args := strings.Fields("run -trimpath -tags urfave_cli_no_docs ./cmd/swarph hooks install activity-marker")
	for range 2 { // The second run comes from the build cache.
		got := testenv.Run(t, m.Command(testenv.Source("."), "go", args...))
		if got.Code == 0 || !strings.Contains(got.Stderr, `temporary file of "go run"`) {
			t.Errorf("%+v", got)
		}
	}
}

func TestInstallScript(t *testing.T) {
	t.Parallel()
	m := testenv.New(t).WithGo()
	script := testenv.Source("install.sh")
	target := m.Path("home/.local/bin/swarph")

	python := m.Script(target, "echo python")
	got := testenv.Run(t, m.Command(".", script))
	if got.Code != 1 || !strings.Contains(got.Stderr, "different program") {
		t.Fatalf("over the Python swarph: %+v", got)
	}
	testenv.MustSay(t, m.Read(target), "python")

	testenv.Must(t, os.Rename(python, m.Path("bin/swarph")))
	got = testenv.Run(t, m.Command(".", script, "activity-marker", "--bin-dir", "~/.local/bin", "session-events"))
	if got.Code != 0 || !strings.Contains(got.Stderr, "PATH picks "+m.Path("bin/swarph")) {
		t.Fatalf("behind the Python swarph: %+v", got)
	}
	testenv.MustSay(t, m.Read("home/.claude/settings.json"), "activity-marker.sh", "session-events.sh")
	m.Write("a/cell.yaml", "role: a")
	testenv.MustBeSilent(t, m.Command("a", m.Path("home/.swarph/hooks/activity-marker.sh")))
	m.Read("tmp/a-claude-active.txt")

	// A hook that is running keeps the old file, so it must not be written to.
	testenv.Must(t, os.Link(target, m.Path("running")))
	leftover := filepath.Dir(m.Write("home/.local/bin/.swarph.Ab12Cd/swarph", "half"))
	testenv.Must(t, os.Chtimes(leftover, time.Time{}, time.Now().Add(-2*time.Hour)))
	m.Output(".", script, "--bin-dir", "home/.local/bin")
	old, _ := os.Stat(m.Path("running"))
	fresh, _ := os.Stat(target)
	if os.SameFile(old, fresh) {
		t.Error("the binary was not replaced by a rename")
	}
	if files, _ := os.ReadDir(m.Path("home/.local/bin")); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}
