package installer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/bundles"
	"swarph/internal/command"
	"swarph/internal/test/testenv"
)

const settingsFile = "home/.claude/settings.json"

var installArgs = []string{"hooks", "install", "activity-marker"}

func TestTheInstalledCommandRunsFromAnAwkwardHomeAndOutlivesTheBinary(t *testing.T) {
	t.Parallel()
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
	testenv.Must(t, os.Remove(m.Path("tmp/a-claude-active.txt")))
	testenv.Must(t, os.Remove(link))
	testenv.MustBeSilent(t, m.Command("a", "/bin/sh", "-c", line))
}

func TestAKillInMidWriteLeavesAWholeFile(t *testing.T) {
	t.Parallel()
	m := testenv.New(t)
	original := `{"pad":"` + strings.Repeat("x", 1<<19) + `"}`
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
		caught = got == original
		isInstalled := gjson.Valid(got) && strings.Count(got, "activity-marker.sh") == 3
		if !caught && !isInstalled {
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
	for path := range m.Snapshot("home", "tmp") {
		if filepath.Base(path)[0] == '.' {
			t.Errorf("%s was left behind", path)
		}
	}
}

func TestConcurrentInstallsEachBindOnce(t *testing.T) {
	f := newFixture(t)
	f.Write(settingsFile, `{"model":"opus"}`)
	// All are planned on the same text, so all but one have to plan again.
	var changes []Change
	for i := range 16 {
		own := bundles.Bundle{
			Name:       fmt.Sprint("b", i),
			ScriptName: fmt.Sprint(i, ".sh"),
			Script:     []byte(":"),
			Bindings:   []bundles.Binding{{Event: "Stop"}},
		}
		for _, b := range []bundles.Bundle{own, marker} {
			change, err := f.Target.Install(b)
			testenv.Must(t, err)
			changes = append(changes, change)
		}
	}
	var all sync.WaitGroup
	for _, change := range changes {
		all.Go(func() {
			if _, err := change.Apply(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	got := f.Read(settingsFile)
	if strings.Count(got, marker.ScriptName) != 3 || !strings.HasPrefix(got, `{"model":"opus",`) {
		t.Error(got)
	}
	for i := range 16 {
		if n := strings.Count(got, fmt.Sprintf("/%d.sh", i)); n != 1 {
			t.Errorf("bundle %d is bound %d times", i, n)
		}
	}
}
