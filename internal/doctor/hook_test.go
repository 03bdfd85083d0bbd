package doctor

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// hookOnly is a machine with the hook installed, and nothing else.
func hookOnly(t *testing.T) *testenv.Machine {
	m := testenv.New(t)
	m = m.With("PATH=" + m.Mkdir("bin"))
	for _, program := range []string{"cat", "chmod", "ln", "mkdir", "mv", "rm", "seq"} {
		testenv.Must(t, os.Symlink(testenv.Need(t, program), m.Path("bin/"+program)))
	}
	install(m)
	return m
}

// withCell adds a registered cell that has never had a session. Every check is ok.
func withCell(t *testing.T) *testenv.Machine {
	m := hookOnly(t)
	paste(m, "mkdir a; cd a; swarph init --register; swarph hooks touch-activity")
	return m
}

// harm is something that is done to a sound machine.
type harm func(*testenv.Machine)

func shell(line string) harm { return func(m *testenv.Machine) { paste(m, line) } }

func write(path, text string) harm { return func(m *testenv.Machine) { m.Write(path, text) } }

// replace changes the first match in a file. In old, "@" stands for the machine's root.
func replace(path, old, fresh string) harm {
	return func(m *testenv.Machine) {
		m.Write(path, strings.Replace(m.Read(path), strings.ReplaceAll(old, "@", m.Root), fresh, 1))
	}
}

func setting(text string) harm { return replace(settingsFile, "{", "{"+text+",") }

type hookCase struct {
	name string
	harm harm
	finding
}

func runHookCases(t *testing.T, cases []hookCase) {
	t.Parallel()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			m := withCell(t)
			tc.harm(m)
			mustChangeNothing(m)
			mustFind(m, tc.finding)
		})
	}
}

func TestSomeoneWhoHasOnlyInstalledTheHookIsToldThatItWorks(t *testing.T) {
	m := hookOnly(t)
	paste(m, "swarph hooks uninstall session-events; swarph hooks touch-activity")
	mustFind(m, finding{says: "moved a throwaway cell's marker"})
	first, _, _ := strings.Cut(paste(m, "swarph doctor"), "\n")
	if first != "The hook works. No cell is registered, so the watchdog protects no session." {
		t.Errorf("the first line is %q", first)
	}
}

func TestSettings(t *testing.T) {
	const extraStop = `"Stop": [{"hooks":[{"type":"command","command":"~/.swarph/hooks/activity-marker.sh"}]},`
	inUTF16 := func(m *testenv.Machine) {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(m.Read(settingsFile))
		m.Write(settingsFile, wide)
	}
	runHookCases(t, []hookCase{
		{"UTF-16", inUTF16, finding{"", "bound once each"}},
		{"a comment", replace(settingsFile, "{", "{\n// mine"), finding{
			"settings=broken bindings=could-not-check session-events=could-not-check " +
				"hooks-enabled=could-not-check fire=could-not-check",
			"settings.json:2: a comment",
		}},
		{"an unknown event", replace(settingsFile, `"hooks": {`, `"hooks": {"Stopp": [],`),
			finding{"settings=warning", `"Stopp"`}},
		{"no bindings", shell("swarph hooks uninstall activity-marker"),
			finding{"bindings=broken! fire=could-not-check!", "not bound"}},
		{"a missing binding", replace(settingsFile, `"Stop"`, `"PreCompact"`),
			finding{"bindings=broken!", "not bound to Stop"}},
		{"a doubled binding", replace(settingsFile, `"Stop": [`, extraStop),
			finding{"bindings=broken!", "4 times"}},
		{"a matcher of *", replace(settingsFile, `"matcher": ""`, `"matcher": "*"`),
			finding{"", "bound once each"}},
		{"a conditional entry", replace(settingsFile, `"timeout": 5`, `"timeout": 5, "if": "Bash(git *)"`),
			finding{"bindings=broken!", "not bound to PreToolUse"}},
		{"a binding that waits", replace(settingsFile, `"async": true`, `"async": false`),
			finding{"bindings=warning!", "tool calls wait"}},
		{"a command with ~", replace(settingsFile, "@/home", "~"),
			finding{"", "moved a throwaway"}},
		{"no session-events", shell("swarph hooks uninstall session-events"),
			finding{"session-events=warning!", "can look as if you had ended it"}},
		{"half of session-events", replace(settingsFile, `"SessionEnd"`, `"PreCompact"`),
			finding{"session-events=warning!", "partly installed"}},
		{"bare mode in env", setting(`"env":{"CLAUDE_CODE_SIMPLE":"1"}`),
			finding{"hooks-enabled=broken", "CLAUDE_CODE_SIMPLE"}},
		{"disabled for all", setting(`"disableAllHooks":true`),
			finding{"hooks-enabled=broken", "every cell"}},
		{"disabled in a cell", write("a/.claude/settings.local.json", `{"disableAllHooks":true}`),
			finding{"hooks-enabled=broken", "for cell a"}},
		{"enabled again locally", shell(`mkdir a/.claude; cd a/.claude
			echo '{"disableAllHooks":true}' >settings.json
			echo '{"disableAllHooks":false}' >settings.local.json`),
			finding{"", "no setting, flag or variable"}},
	})
}

func TestScriptAndClient(t *testing.T) {
	const script = "home/.swarph/hooks/activity-marker.sh"
	installedByAnother := func(afterwards string) harm {
		return shell("mkdir old; ln -s ../bin/swarph old/swarph; old/swarph hooks install activity-marker; " +
			"rm old/swarph; " + afterwards)
	}
	const olderVersion = `printf '#!/bin/sh\n[ $1 = hooks ] && exec %s "$@"; echo swarph version 0.0.1' \
		"$PWD/bin/swarph" >old/swarph; chmod +x old/swarph`
	runHookCases(t, []hookCase{
		{"no script", shell("rm " + script), finding{"script=broken! fire=broken!", "no such file"}},
		{"not executable", shell("chmod a-x " + script), finding{"script=broken! fire=broken!", "not executable"}},
		{"no binary", installedByAnother(":"), finding{"script=broken! fire=broken!", "marker did not move"}},
		{"another version", installedByAnother(olderVersion), finding{"script=warning!", "0.0.1"}},
		{"a script that needs PATH", write(script, "#!/bin/sh\nswarph hooks touch-activity; exit 0\n"),
			finding{"script=warning! fire=broken!", "did not move"}},
		{"a garbled bundle record", write("home/.swarph/bundles/note.json", "{"),
			finding{"bundles=warning", "forget it with: rm /"}},
		{"a hook error", shell("SWARPH_CELL=a swarph hooks touch-activity"),
			finding{"hook-errors=warning", "belongs to"}},
		{"a hook error that could not be logged", write("home/.swarph/hook-errors.lost", ""),
			finding{"hook-errors=warning", " ago: the cause could not be logged"}},
		{"a client too old", write("bin/claude", "#!/bin/sh\necho 2.1.77"), finding{"client=broken", "needs 2.1.78"}},
		{"a client old enough", write("bin/claude", "#!/bin/sh\necho 2.1.78"), finding{"client=warning", "2.1.139"}},
		{"no client", shell("rm bin/claude"), finding{"client=could-not-check", "not on PATH"}},
	})
}

func TestCellFilesAndMarkers(t *testing.T) {
	const sharedRole = `mkdir x y; cd x; swarph hooks touch-activity
		cd ../y; for i in $(seq 40); do swarph hooks touch-activity; done
		`
	const oldLine = `echo '{"v":1,"time":"2020-01-01T00:00:00Z"}' >>~/.swarph/activity/lab.jsonl`
	runHookCases(t, []hookCase{
		{"a broken cell.yaml", write("a/cell.yaml", "role: [a"), finding{"cell-files=broken", "a/cell.yaml:1"}},
		{"a broken cell.yaml here", write("cell.yaml", "role: [a"), finding{"cell-files=broken", "cell.yaml:1"}},
		{"a broken registration", write("home/.config/swarph/cells/b c.yaml", "{"),
			finding{"cell-files=broken", "b c.yaml:1"}},
		{"an unknown schema", replace(registration, "v1", "v2"),
			finding{"cell-files=warning", `a.yaml has schema_version "v2"`}},
		{"the same in cell.yaml", write("a/cell.yaml", "role: a\nschema_version: 2"),
			finding{"cell-files=warning", `cell.yaml has schema_version "2"`}},
		{"another program's file", write("a/cell.yaml", "voltage: 3.7"), finding{"", "1 cell(s) resolve"}},
		{"an empty journal", write("home/.swarph/activity/u.jsonl", ""), finding{"", "every cell file parses"}},
		{"a bad config.yaml", write(configFile, "watchdog:\n  treshold: 5m\n"),
			finding{"config=broken", "config.yaml:2: treshold"}},
		{"a shared role", shell(sharedRole), finding{"shared-roles=warning", "role lab"}},
		{"a shared role, with an old line last", shell(sharedRole + oldLine),
			finding{"shared-roles=warning", "role lab"}},
		{"a shared role, since mended", shell(sharedRole + "cd ../x; swarph init"), finding{"", "no role"}},
		{"TMPDIR in env", setting(`"env":{"TMPDIR":"/elsewhere"}`),
			finding{"marker-paths=warning", "/elsewhere/a-claude"}},
		{"the registry moved in env", setting(`"env":{"XDG_CONFIG_HOME":"/elsewhere"}`),
			finding{"marker-paths=broken", "does not find cell a"}},
		{"another TMPDIR", shell("cd a; TMPDIR=$HOME/t swarph hooks touch-activity"),
			finding{"marker-paths=warning", "home/t/a-claude-active.txt"}},
		{"a marker that is a link", shell("ln -sf ../bin/claude tmp/a-claude-active.txt"),
			finding{"marker-paths=broken!", "symbolic link"}},
		{"a refused marker", write("a/cell.yaml", "role: a\nactivity_marker_path: ~/.bash_profile"),
			finding{"marker-paths=warning", "the hook refuses a's marker"}},
	})
}

func TestAGarbledRecord(t *testing.T) {
	var cases []hookCase
	for _, text := range []string{"", "\x00\x00\x00", `{"v":1,"chec`, "[]"} {
		cases = append(cases, hookCase{"", write(standin.Record, text), finding{"watchdog=broken!", "watchdog/a.json"}})
	}
	runHookCases(t, cases)
}

// These run without privileges, since root may write anywhere.
func TestWhatCannotBeWritten(t *testing.T) {
	unprivileged := func(m *testenv.Machine, line string) testenv.Result {
		return testenv.Run(t, m.Unprivileged(m.Command(".", "/bin/sh", "-c", line)))
	}
	m := withCell(t)
	m.Write("a/cell.yaml", "role: a\nactivity_marker_path: locked/new/marker")
	testenv.Must(t, os.Chmod(m.Mkdir("a/locked"), 0o555))
	got := unprivileged(m, "swarph doctor")
	testenv.MustSay(t, got.Stdout, "Not protected: 1 fault", "marker cannot be touched: "+m.Path("a/locked"))

	for _, dir := range []string{"home/.swarph/watchdog", "home/.swarph/activity"} {
		m := withCell(t)
		testenv.Must(t, os.Chmod(m.Mkdir(dir), 0o555))
		got := unprivileged(m, "swarph doctor")
		_, rest, _ := strings.Cut(got.Stdout, "fix: ")
		fix, _, _ := strings.Cut(rest, "\n")
		if got.Code != 1 || fix == "" {
			t.Fatalf("%s: %+v", dir, got)
		}
		if got := unprivileged(m, fix+" && swarph doctor"); got.Code != 0 {
			t.Errorf("after %q: %+v", fix, got)
		}
	}
}

func TestAFullDiskIsBroken(t *testing.T) {
	unshare := testenv.Need(t, "unshare")
	m := withCell(t)
	m = m.With("PATH=" + m.Path("bin") + ":" + testenv.SystemPath)
	if testenv.Run(t, m.Command(".", unshare, "-rm", "true")).Code != 0 {
		testenv.Missing(t, "this user may not make a mount namespace")
	}
	m.Mkdir("home/.swarph/watchdog")
	got := testenv.Run(t, m.Command("home/.swarph", unshare, "-rm", "sh", "-ec", `
		mount -t tmpfs -o size=256k tmpfs watchdog
		swarph doctor >/dev/null
		head -c 256k /dev/zero >watchdog/filler
		swarph doctor`))
	testenv.MustSay(t, got.Stdout, "Not protected: 1 fault", "no space left on device", "advice: free some space")
}

func TestDoctorClearsWhatAKilledOneLeft(t *testing.T) {
	m := withCell(t)
	longAgo := time.Unix(1e9, 0)
	m.Write("tmp/swarph-doctor2/cell/cell.yaml", "")
	for _, dir := range []string{"tmp/swarph-doctor1", "tmp/swarph-doctor-notes"} {
		m.Write(dir+"/cell/cell.yaml", "")
		testenv.Must(t, os.Chtimes(m.Path(dir), longAgo, longAgo))
	}
	examine(m)
	left, _ := fs.Glob(os.DirFS(m.Temp), "swarph-*")
	if !slices.Equal(left, []string{"swarph-doctor-notes", "swarph-doctor2"}) {
		t.Errorf("left %q, want the user's and a running doctor's", left)
	}
}

func TestATestNotice(t *testing.T) {
	const keep = `echo "$SWARPH_NOTICE: $SWARPH_MESSAGE" >>"$HOME/notices"`
	m := withCell(t)
	m = m.With("PATH=" + m.Path("bin") + ":" + testenv.SystemPath)
	if examine(m, "--test-notice").Sound {
		t.Error("a notice was sent with no way to send one")
	}
	m.Write(configFile, "watchdog:\n  notify_cmd: |\n    "+keep+"\n")
	examine(m)
	examine(m, "--test-notice")
	examine(m, "--notify-cmd", keep)
	if got := m.Read("home/notices"); strings.Count(got, "test: This is a test notice") != 2 {
		t.Errorf("it got %q", got)
	}
	failed := faults(examine(m, "--notify-cmd", "echo no route >&2; exit 7"))
	if len(failed) != 1 || failed[0].Status != Broken || !strings.Contains(failed[0].Detail, "exited 7: no route") {
		t.Errorf("%+v", failed)
	}
}
