//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// copyOfSource is a fresh repository outside the checkout, with the same source.
func copyOfSource(m *testenv.Machine, dir string) string {
	m.Output(testenv.Source("."), "/bin/sh", "-ec",
		`tar -cf - --exclude=./.git --exclude=./build --exclude=./dist . | tar -xf - -C "$1"
		cd "$1"
		git init -q
		git add .
		git -c user.name=a -c user.email=a@example.com commit -qm source`, "sh", m.Mkdir(dir))
	return m.Path(dir)
}

// mustWork follows the README on from the install: a cell, a real session, the doctor.
func mustWork(t *testing.T, m *testenv.Machine) {
	testenv.Must(t, os.Symlink(claudetest.Program(m), m.Path("home/.local/bin/claude")))
	m = m.With("PATH=" + m.Path("home/.local/bin") + ":" + testenv.SystemPath)
	m.Output(m.Mkdir("home/a"), "/bin/sh", "-c", "swarph init --register")
	testenv.Run(t, claudetest.NewAPI(t, claudetest.Bash("true")).Headless(m, "home/a"))
	if got := moved(m); got != "a" {
		t.Errorf("the markers that moved: %q", got)
	}
	checks := m.Output(".", "/bin/sh", "-c", "swarph doctor --json")
	if notOK := gjson.Get(checks, `checks.#(status!="ok")#.name`).Raw; notOK != "[]" {
		t.Error(checks)
	}
}

func TestInstallFromAGitURL(t *testing.T) {
	m := testenv.New(t).WithGo()
	m.Use("git")
	url := "file://" + copyOfSource(m, "source")
	script := m.Write("downloads/install.sh", m.Read(testenv.Source("install.sh")))
	m.Output(".", "/bin/sh", script, "--from", url, "activity-marker", "session-events")
	mustWork(t, m)
}

func TestTheArchivesAreReproducibleAndInstall(t *testing.T) {
	builder := testenv.New(t).WithGo()
	builder.Use("git")
	builder.Use("make")
	for _, dir := range []string{"one", "another place"} {
		builder.Output(copyOfSource(builder, dir), "/bin/sh", "-c", "make dist")
	}
	sums := builder.Read("one/dist/SHA256SUMS")
	if sums != builder.Read("another place/dist/SHA256SUMS") || strings.Count(sums, ".tar.gz\n") != 4 {
		t.Fatalf("two builds differ, or one is missing:\n%s", sums)
	}
	builder.Output("one/dist", testenv.Need(t, "sha256sum"), "-c", "SHA256SUMS")

	m := testenv.New(t) // It has no Go.
	archives, _ := filepath.Glob(builder.Path("one/dist/*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"))
	m.Output(m.Mkdir("unpacked"), testenv.Need(t, "tar"), "-xzf", archives[0], "--strip-components=1")
	install := m.Command(".", m.Path("unpacked/install.sh"), "activity-marker", "session-events")
	if got := testenv.Run(t, m.Unprivileged(install)); got.Code != 0 {
		t.Fatalf("%+v", got)
	}
	m.Reclaim()
	mustWork(t, m)

	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		testenv.Missing(t, "bash-completion is not installed")
	}
	server := testenv.NewTmux(m.With("PATH=" + m.Path("home/.local/bin") + ":" + testenv.SystemPath))
	for shell, setup := range map[string]string{
		testenv.Need(t, "bash") + " --norc": ". " + library + "; . unpacked/completions/bash/swarph",
		testenv.Need(t, "zsh") + " -f":      "autoload -U compinit; compinit -u -D; . unpacked/completions/zsh/_swarph",
	} {
		pane := server.Start(filepath.Base(shell), ".", shell)
		pane.Keys(setup+"; echo rea''dy", "Enter")
		pane.WaitFor("ready")
		pane.Keys("swarph fleet cen", "Tab")
		pane.WaitFor("swarph fleet census")
		pane.Keys(" --pro", "Tab")
		pane.WaitFor("--prometheus")
	}
}
