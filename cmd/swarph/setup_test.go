package main

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

const (
	unitFile     = "home/.config/systemd/user/swarph-watchdog.service"
	settingsFile = "home/.claude/settings.json"
	ownSettings  = "{\n  \"model\": \"opus\"\n}\n"
)

// newComputer is a machine that has never seen swarph, with one session in directory "api".
func newComputer(t *testing.T, withSystemd bool) *standin.Cell {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-ins for the client and for systemd need Linux")
	}
	t.Parallel()
	m := testenv.New(t).With("SHELL=/bin/bash")
	if withSystemd {
		m = servicetest.Systemd(m)
	}
	w := &standin.Cell{Machine: m, Server: testenv.NewTmux(m)}
	w.Write(settingsFile, ownSettings)
	w.Server.Start("api", w.Mkdir("api"), standin.Command(claude.Idle)+"; exec sleep 600")
	w.Client = w.WaitForClients(1)[0]
	return w
}

// atTerminal runs swarph in a pane, which then shows its exit code.
func atTerminal(w *standin.Cell, args ...string) testenv.Pane {
	line := command.Join(append([]string{testenv.Binary(w.T)}, args...)...)
	return w.Server.Start("terminal", ".", line+"; echo exit code $?; exec sleep 600")
}

// filesOf is a snapshot of the home and temporary directories, less what the stand-in client writes.
func filesOf(w *standin.Cell) map[string]string {
	files := w.Snapshot("home", "tmp")
	clientsOwn := regexp.MustCompile(`/home/(typed|\.claude/\w+/)`)
	maps.DeleteFunc(files, func(path, _ string) bool { return clientsOwn.MatchString(path) })
	return files
}

func mustBeUnchanged(w *standin.Cell, before map[string]string) {
	w.T.Helper()
	if after := filesOf(w); !maps.Equal(before, after) {
		w.T.Errorf("files have changed:\n%v\n%v", before, after)
	}
}

func TestSetupChangesNothingWithoutAYes(t *testing.T) {
	w := newComputer(t, true)
	before := filesOf(w)

	plan := w.Swarph(".", "setup", "--dry-run")
	testenv.MustSay(t, plan.Stdout, "session-events", "api", "adopt: true", "--no-respawn", "lingering")
	unasked := w.Swarph(".", "setup")
	testenv.MustSay(t, unasked.Stderr, "to go ahead: swarph setup --yes")
	if plan.Code != 0 || unasked.Code != 1 {
		t.Errorf("%+v\n%+v", plan, unasked)
	}

	terminal := atTerminal(w, "setup")
	terminal.WaitFor("[y/arm/N]")
	terminal.Keys("Enter")
	terminal.WaitFor("exit code 1")
	mustBeUnchanged(w, before)
}

func TestSetupArmsOnlyWhenToldAndCanBeRunAgain(t *testing.T) {
	w := newComputer(t, true)
	first := w.Swarph(".", "setup", "--yes")
	testenv.MustSay(t, w.Read(unitFile), "--all", "--no-respawn")
	testenv.MustSay(t, w.Read(settingsFile), "PreToolUse", "SessionEnd", "opus")
	testenv.MustSay(t, w.Read(configFile), "adopt: true")
	if !file.Exists(w.Path("home/.config/swarph/cells/api.yaml")) || !file.Exists(w.Path(servicetest.Lingering)) {
		t.Errorf("%+v", first)
	}

	armed := w.Swarph(".", "setup", "--yes", "--arm-respawn")
	before := w.Snapshot("home/.config", settingsFile)
	again := w.Swarph(".", "setup", "--yes")
	if first.Code != 1 || armed.Code != 0 || again.Code != 0 {
		t.Errorf("the verdicts:\n%+v\n%+v\n%+v", first, armed, again)
	}
	stillArmed := !strings.Contains(w.Read(unitFile), "--no-respawn")
	if !stillArmed || !maps.Equal(before, w.Snapshot("home/.config", settingsFile)) {
		t.Errorf("running it again changed something: %+v", again)
	}
	if !w.Client.Alive() || len(w.Typed()) > 0 {
		t.Errorf("the session was disturbed: %q", w.Typed())
	}
}

func TestSetupAtATerminalArmsAndTakesAnAddress(t *testing.T) {
	w := newComputer(t, true)
	testenv.Need(t, "curl")
	posted := make(chan string, 8)
	ntfy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/s3cret" {
			http.NotFound(reply, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		posted <- string(body)
	}))
	defer ntfy.Close()

	terminal := atTerminal(w, "setup")
	terminal.WaitFor("[y/arm/N]")
	terminal.Keys("arm", "Enter", ntfy.URL+"/mistyped", "Enter", ntfy.URL+"/s3cret", "Enter")
	terminal.WaitFor("exit code 0")
	testenv.MustSay(t, terminal.Screen(), "HTTP status 404", "Respawn is armed")
	testenv.MustSay(t, <-posted, "test notice")
	for path := range w.Snapshot("home", "run") {
		if strings.Contains(w.Read(path), "s3cret") != (path == w.Path(configFile)) {
			t.Errorf("%s:\n%s", path, w.Read(path))
		}
	}
}

func TestSetupWithNoServiceManagerDoesTheRest(t *testing.T) {
	w := newComputer(t, false)
	got := w.Swarph(".", "setup", "--yes")
	testenv.MustSay(t, got.Stdout, "crontab -e", "* * * * * ", "watchdog --check")
	testenv.MustSay(t, w.Read(settingsFile)+w.Read(configFile), "PreToolUse", "adopt: true")
	if got.Code != 1 || file.Exists(w.Path(unitFile)) {
		t.Errorf("%+v", got)
	}
	// Nothing runs yet, so nothing is armed.
	armed := w.Swarph(".", "setup", "--yes", "--arm-respawn")
	if strings.Contains(armed.Stdout, "is armed") || strings.Contains(armed.Stdout, "--no-respawn") {
		t.Errorf("%+v", armed)
	}
}

func TestSetupHeedsTheConfig(t *testing.T) {
	w := newComputer(t, false)
	w.Write(configFile, "watchdog:\n  adopt: flase\n")
	before := filesOf(w)
	testenv.MustSay(t, w.Swarph(".", "setup", "--yes").Stderr, "config.yaml:2: adopt", "nothing was written")
	mustBeUnchanged(w, before)

	w.Write(configFile, "watchdog:\n  adopt: false\n")
	before = w.Snapshot("home/.config")
	got := w.Swarph(".", "setup", "--yes")
	if !maps.Equal(before, w.Snapshot("home/.config")) {
		t.Errorf("%+v", got)
	}
}

func TestUninstallUndoesSetupAndLeavesTheSessionRunning(t *testing.T) {
	w := newComputer(t, true)
	// These are the Python swarph's.
	w.Write("home/.swarph/secrets.toml", "")
	w.Write("home/.swarph/hooks/cell-resilience.sh", "")
	original := slices.Sorted(maps.Keys(filesOf(w)))
	w.Swarph(".", "setup", "--yes", "--arm-respawn")
	w.Swarph("api", "hooks", "touch-activity")
	w.Write("home/.swarph/hook-errors.lost", "")

	for _, flags := range [][]string{{"--purge", "--dry-run"}, {"--purge"}} {
		got := w.Swarph(".", append([]string{"uninstall"}, flags...)...)
		testenv.MustSay(t, got.Stdout, "Would stop the service", "settings.json", "Would remove ~/.swarph/backups")
		testenv.MustSay(t, w.Read(unitFile)+w.Read(settingsFile)+w.Read(configFile), "--all", "PreToolUse", "adopt")
	}

	got := w.Swarph(".", "uninstall", "--yes")
	testenv.MustSay(t, got.Stdout, "~/.config/swarph is kept", "~/.swarph is kept")
	testenv.MustSay(t, w.Read(configFile), "adopt")
	if got.Code != 0 || w.Read(settingsFile) != ownSettings || file.Exists(w.Path(unitFile)) {
		t.Errorf("%+v\n%s", got, w.Read(settingsFile))
	}

	got = w.Swarph(".", "uninstall", "--purge", "--yes")
	left := slices.Sorted(maps.Keys(filesOf(w)))
	if got.Code != 0 || !slices.Equal(left, original) || !w.Client.Alive() {
		t.Errorf("%+v\nleft: %q\nwant: %q", got, left, original)
	}
}

func TestNothingIsPurgedWhileItIsStillInUse(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Swarph(".", "hooks", "install", "activity-marker")
	mustKeepFiles := func(cause string) {
		t.Helper()
		got := w.Swarph(".", "uninstall", "--purge", "--yes")
		testenv.MustSay(t, got.Stderr, cause, "no file is purged")
		if got.Code != 1 || len(w.Snapshot("home/.swarph/hooks", standin.Record)) != 2 {
			t.Errorf("%+v", got)
		}
	}
	bound := w.Read(settingsFile)
	w.Write(settingsFile, bound+",")
	mustKeepFiles("settings.json")

	w.Write(settingsFile, bound)
	keepRunning(w, testenv.Binary(t))
	mustKeepFiles("a watchdog that is not the service is still running")
}

func TestSetupStartsNoServiceBesideAnotherWatchdog(t *testing.T) {
	w := newComputer(t, true)
	w.Swarph(".", "adopt", "--yes")
	stop := keepRunning(w, testenv.Binary(t))
	got := w.Swarph(".", "setup", "--yes", "--arm-respawn")
	testenv.MustSay(t, got.Stderr, "not the service is still running", "to end it: kill ")
	if got.Code != 1 || file.Exists(w.Path(unitFile)) {
		t.Fatalf("%+v", got)
	}

	got = w.Swarph(".", "watchdog", "--install-service", "--all")
	testenv.MustSay(t, got.Stderr, "warning: a watchdog that is not the service", "to end it: kill ")

	stop()
	w.Output(".", "/bin/sh", "-c", "systemctl --user restart")
	printed(w, "setup", "--yes", "--arm-respawn")
}

func TestUninstallFindsAWatchdogThatNoRecordShows(t *testing.T) {
	w := newComputer(t, true)
	printed(w, "setup", "--yes", "--arm-respawn")
	keepRunning(w, testenv.Binary(t), "--every", "1h")
	// The service now makes the cell's last pass.
	w.Output(".", "/bin/sh", "-c", "systemctl --user restart")
	w.Swarph(".", "doctor")

	got := w.Swarph(".", "uninstall", "--purge", "--yes")
	testenv.MustSay(t, got.Stderr, "to end it: kill ", "no file is purged")
}
