package main

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/command"
	"swarph/internal/test/testenv"
)

const settingsFile = "home/.claude/settings.json"

var installArgs = []string{"hooks", "install", "activity-marker"}

func TestTheInstalledCommandRunsFromAnAwkwardHomeAndOutlivesTheBinary(t *testing.T) {
	m := testenv.New(t)
	home := m.Mkdir(`it's "my" $HOME; é`)
	m = m.With("HOME=" + home)
	link := home + "/swarph"
	testenv.Must(t, os.Symlink(testenv.Binary(t), link))
	m.Output(home, "./swarph", installArgs...)
	line := gjson.Get(m.Read(home+"/.claude/settings.json"), "hooks.Stop.0.hooks.0.command").Str
	if script := m.Read(home + "/.swarph/hooks/activity-marker.sh"); !strings.Contains(script, command.Quote(link)) {
		t.Errorf("the script does not run the link:\n%s", script)
	}

	m.Write("a/cell.yaml", "role: a")
	testenv.MustBeSilent(t, m.Command("a", "/bin/sh", "-c", line))
	testenv.Must(t, os.Remove(m.Path(markerA)))
	testenv.Must(t, os.Remove(link))
	testenv.MustBeSilent(t, m.Command("a", "/bin/sh", "-c", line))
}

func TestConcurrentInstallsBindOnce(t *testing.T) {
	m := testenv.New(t)
	m.Write(settingsFile, `{"model":"opus"}`)
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() {
			if got := m.Swarph(".", installArgs...); got.Code != 0 {
				t.Errorf("%+v", got)
			}
		})
	}
	all.Wait()
	if got := m.Read(settingsFile); strings.Count(got, "activity-marker.sh") != 3 || !strings.HasPrefix(got, `{"model":"opus",`) {
		t.Error(got)
	}
}

func TestAKillInMidWriteLeavesAWholeFile(t *testing.T) {
	m := testenv.New(t)
	original := `{"pad":"` + strings.Repeat("x", 4<<20) + `"}`
	caught := false
	for attempt := 0; !caught && attempt < 20; attempt++ {
		testenv.Must(t, os.RemoveAll(m.Path("home/.claude")))
		m.Write(settingsFile, original)
		cmd := m.Command(".", testenv.Binary(t), installArgs...)
		testenv.Must(t, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 {
			if files, _ := os.ReadDir(m.Path("home/.claude")); len(files) > 1 {
				_ = cmd.Process.Kill()
			}
		}
		got := m.Read(settingsFile)
		if caught = got == original; !caught && (!gjson.Valid(got) || strings.Count(got, "activity-marker.sh") != 3) {
			t.Fatalf("a torn file of %d bytes", len(got))
		}
	}
	if !caught {
		t.Fatal("no kill landed between the first write and the rename")
	}
	m.Output(".", testenv.Binary(t), installArgs...)
	m.Output(".", testenv.Binary(t), "hooks", "uninstall", "activity-marker")
	if m.Read(settingsFile) != original {
		t.Error("the next install and uninstall did not restore the file")
	}
}

func TestOnATerminalItAsksFirst(t *testing.T) {
	m := testenv.New(t)
	server := testenv.NewTmux(m)
	for _, answer := range []string{"", "y"} {
		pane := server.Start("ask"+answer, ".", command.Join(append([]string{testenv.Binary(t)}, installArgs...)...)+`; echo "ended $?"; read x`)
		pane.WaitFor("[y/N]")
		pane.Keys(answer, "Enter")
		pane.WaitFor(map[string]string{"": "ended 1", "y": "ended 0"}[answer])
		if _, err := os.Stat(m.Path(settingsFile)); (err == nil) != (answer == "y") {
			t.Errorf("after %q: %v", answer, err)
		}
	}
}

func TestGoRunIsRefused(t *testing.T) {
	m := testenv.New(t).WithGo()
	for range 2 { // The second run comes from the build cache.
		got := testenv.Run(t, m.Command(testenv.Source("."), "go", append([]string{"run", "-trimpath", "./cmd/swarph"}, installArgs...)...))
		if got.Code == 0 || !strings.Contains(got.Stderr, `temporary file of "go run"`) {
			t.Errorf("%+v", got)
		}
	}
}

func TestInstallScript(t *testing.T) {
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
	m.Output(".", script, "--bin-dir", "home/.local/bin")
	old, _ := os.Stat(m.Path("running"))
	fresh, _ := os.Stat(target)
	if files, _ := os.ReadDir(m.Path("home/.local/bin")); os.SameFile(old, fresh) || len(files) != 1 {
		t.Errorf("not replaced by a rename, or left litter: %v", files)
	}
}
