//go:build e2e

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

func TestSetupProtectsALaterSessionAndUninstallDisturbsNone(t *testing.T) {
	t.Parallel()
	const settings, ownSettings = "home/.claude/settings.json", "{\n  \"includeCoAuthoredBy\": false\n}\n"
	m := servicetest.Systemd(testenv.New(t).With("SHELL=/bin/bash"))
	api, server := claudetest.NewAPI(t), testenv.NewTmux(m)
	claudetest.Trust(m, m.Mkdir("home/api"), m.Mkdir("home/docs"))
	m.Write(settings, ownSettings)
	m.Write("home/.profile", "export "+command.Join(append(api.Env(), "PATH="+m.Getenv("PATH"))...)+"\n")
	testenv.Must(t, os.Symlink(claudetest.Program(m), m.Path("bin/claude")))

	open := func(name string) testenv.Pane {
		pane := server.Start(name, "home/"+name, ". ~/.profile; claude hello --permission-mode default; exec sleep 600")
		pane.WaitFor("done")
		return pane
	}
	mustSucceed := func(args ...string) {
		t.Helper()
		got := m.Swarph(".", args...)
		t.Logf("swarph %s\n%s%s", command.Join(args...), got.Stdout, got.Stderr)
		if got.Code != 0 {
			t.Fatalf("exit %d", got.Code)
		}
	}
	status := func(role string) gjson.Result {
		return gjson.Get(m.Swarph(".", "status", "--json").Stdout, `cells.#(role=="`+role+`")`)
	}

	first := open("api")
	// Setup keeps this interval, which spares the test a minute for each pass.
	mustSucceed("watchdog", "--install-service", "--all", "--every", "1s")
	mustSucceed("setup", "--dry-run")
	mustSucceed("setup", "--arm-respawn", "--yes")

	open("docs")
	var before gjson.Result
	testenv.Eventually(t, "the later session is a cell", func() bool {
		before = status("docs")
		return before.Get("protected").Bool() && before.Get("watched").Bool()
	})
	testenv.Must(t, syscall.Kill(int(before.Get("pid").Int()), syscall.SIGKILL))
	var after gjson.Result
	testenv.Eventually(t, "it is back on its conversation", func() bool {
		after = status("docs")
		isNew := after.Get("pid").Exists() && after.Get("pid").Int() != before.Get("pid").Int()
		return isNew && after.Get("state").Str == "idle" && after.Get("session_id").Str == before.Get("session_id").Str
	})

	mustSucceed("uninstall", "--purge", "--yes")
	first.Keys("again")
	first.WaitFor("again")
	first.Keys("Enter")
	testenv.Eventually(t, "the first session takes another turn", func() bool {
		_, sinceThen, _ := strings.Cut(first.Screen(), "again")
		return strings.Contains(sinceThen, "done")
	})
	testenv.Must(t, syscall.Kill(int(after.Get("pid").Int()), 0))
	if strings.Contains(strings.ToLower(first.Screen()), "hook") || m.Read(settings) != ownSettings {
		t.Errorf("%s\n%s", first.Screen(), m.Read(settings))
	}
	for _, dir := range []string{"home/.swarph", "home/.config/swarph"} {
		if file.Exists(m.Path(dir)) {
			t.Errorf("%s is left: %v", dir, m.Snapshot(dir))
		}
	}
}
