package doctor

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const settingsFile = "home/.claude/settings.json"

// healthy is a machine on which every check is ok. Its PATH holds only a script
// that gives a client's version.
func healthy(t *testing.T) *testenv.Machine {
	m := testenv.New(t)
	m = m.With("PATH=" + m.Mkdir("bin"))
	m.Script("bin/claude", "echo '2.1.358 (Claude Code)'")
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("swarph")))
	m.Output(".", m.Path("swarph"), "hooks", "install", "activity-marker")
	m.Output(m.Mkdir("a"), m.Path("swarph"), "init", "--register")
	m.Output("a", m.Path("swarph"), "hooks", "touch-activity")
	m.Output("a", m.Path("swarph"), "watchdog", "--check")
	return m
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	const script = "home/.swarph/hooks/activity-marker.sh"
	sh := func(line string) func(*testenv.Machine) {
		return func(m *testenv.Machine) { m.With("PATH="+testenv.SystemPath).Output(".", "/bin/sh", "-ec", line) }
	}
	write := func(path, text string) func(*testenv.Machine) {
		return func(m *testenv.Machine) { m.Write(path, text) }
	}
	replace := func(path, old, fresh string) func(*testenv.Machine) {
		return func(m *testenv.Machine) {
			m.Write(path, strings.Replace(m.Read(path), strings.ReplaceAll(old, "@", m.Root), fresh, 1))
		}
	}
	for name, tc := range map[string]struct {
		harm func(*testenv.Machine)
		// want lists the checks that are not ok.
		want, says string
	}{
		"healthy": {sh(":"), "", "moved a throwaway cell's marker"},
		"UTF-16 settings": {func(m *testenv.Machine) {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(m.Read(settingsFile))
			m.Write(settingsFile, wide)
		}, "", "bound once each"},
		"a comment": {replace(settingsFile, "{", "{\n// mine"),
			"settings=broken bindings=could-not-check hooks-enabled=could-not-check fire=could-not-check", "settings.json:2: a comment"},
		"an unknown event":            {replace(settingsFile, `"hooks": {`, `"hooks": {"Stopp": [],`), "settings=warning", `"Stopp"`},
		"a missing binding":           {replace(settingsFile, `"Stop"`, `"SessionEnd"`), "bindings=broken", "not bound to Stop"},
		"a doubled binding":           {replace(settingsFile, `"Stop": [`, `"Stop": [{"hooks":[{"type":"command","command":"~/.swarph/hooks/activity-marker.sh"}]},`), "bindings=broken", "4 times"},
		"a matcher of *":              {replace(settingsFile, `"matcher": ""`, `"matcher": "*"`), "", "bound once each"},
		"a conditional entry":         {replace(settingsFile, `"timeout": 5`, `"timeout": 5, "if": "Bash(git *)"`), "bindings=broken", "not bound to PreToolUse"},
		"bare mode in env":            {replace(settingsFile, "{", `{"env":{"CLAUDE_CODE_SIMPLE":"1"},`), "hooks-enabled=broken", "CLAUDE_CODE_SIMPLE"},
		"TMPDIR in env":               {replace(settingsFile, "{", `{"env":{"TMPDIR":"/elsewhere"},`), "marker-paths=warning", "/elsewhere/a-claude"},
		"the registry moved in env":   {replace(settingsFile, "{", `{"env":{"XDG_CONFIG_HOME":"/elsewhere"},`), "marker-paths=broken", "does not find cell a"},
		"a broken cell.yaml here":     {write("cell.yaml", "role: [a"), "cell-files=broken", "cell.yaml:1"},
		"a shared role, since mended": {sh("mkdir x y; cd x; ../swarph hooks touch-activity; ../swarph init; cd ../y; ../swarph hooks touch-activity"), "", "no role"},
		"a command with ~":            {replace(settingsFile, "@/home", "~"), "bindings=warning", "moved a throwaway"},
		"disabled for all":            {replace(settingsFile, "{", `{"disableAllHooks":true,`), "hooks-enabled=broken", "every cell"},
		"disabled in a cell":          {write("a/.claude/settings.local.json", `{"disableAllHooks":true}`), "hooks-enabled=broken", "for cell a"},
		"enabled again locally": {sh(`mkdir a/.claude; cd a/.claude; echo '{"disableAllHooks":true}' >settings.json; echo '{"disableAllHooks":false}' >settings.local.json`),
			"", "no setting, flag or variable"},
		"no script":                {sh("rm " + script), "script=broken fire=broken", "no such file"},
		"no binary":                {sh("rm swarph"), "script=broken fire=broken", "marker did not move"},
		"another version":          {sh("mv swarph real; printf '#!/bin/sh\\n[ $1 = hooks ] && exec %s/real \"$@\"; echo swarph version 0.0.1' $PWD >swarph; chmod +x swarph"), "script=warning", "0.0.1"},
		"a script that needs PATH": {write(script, "#!/bin/sh\nswarph hooks touch-activity; exit 0\n"), "script=warning fire=broken", "did not move"},
		"a client too old":         {write("bin/claude", "#!/bin/sh\necho 2.1.77"), "client=broken", "needs 2.1.78"},
		"a client just old enough": {write("bin/claude", "#!/bin/sh\necho 2.1.78"), "client=warning", "2.1.139"},
		"no client":                {sh("rm bin/claude"), "client=could-not-check", "not on PATH"},
		"a broken cell.yaml":       {write("a/cell.yaml", "role: [a"), "cell-files=broken", "a/cell.yaml:1"},
		"a broken registration":    {write("home/.config/swarph/cells/b c.yaml", "{"), "cell-files=broken", "b c.yaml:1"},
		"a hook error":             {sh("SWARPH_CELL=a ./swarph hooks touch-activity"), "hook-errors=warning", "belongs to"},
		"a shared fallback role":   {sh("mkdir x y; cd x; ../swarph hooks touch-activity; cd ../y; for i in $(seq 40); do ../swarph hooks touch-activity; done"), "shared-roles=warning", "role lab"},
		"another TMPDIR":           {sh("cd a; TMPDIR=$HOME/t ../swarph hooks touch-activity"), "marker-paths=warning", "home/t/a-claude-active.txt"},
		"a marker that is a link":  {sh("ln -sf ../swarph tmp/a-claude-active.txt"), "marker-paths=broken", "symbolic link"},
		"an empty journal":         {write("home/.swarph/activity/u.jsonl", ""), "", "every cell file parses"},
		"an unknown schema":        {replace("home/.config/swarph/cells/a.yaml", "v1", "v2"), "cell-files=warning", `a.yaml has schema_version "v2"`},
		"the same in cell.yaml":    {write("a/cell.yaml", "role: a\nschema_version: 2"), "cell-files=warning", `cell.yaml has schema_version "2"`},
		"another program's file":   {write("a/cell.yaml", "voltage: 3.7"), "", "1 cell(s) resolve"},
		"a garbled bundle record":  {write("home/.swarph/bundles/note.json", "{"), "bundles=warning", "bundles/note.json"},
		"a binding that waits":     {replace(settingsFile, `"async": true`, `"async": false`), "bindings=warning", "tool calls wait"},
		"a shared role, with an old line last": {sh(`mkdir x y; cd x; ../swarph hooks touch-activity; cd ../y; for i in $(seq 40); do ../swarph hooks touch-activity; done
			echo '{"v":1,"time":"2020-01-01T00:00:00Z"}' >>~/.swarph/activity/lab.jsonl`), "shared-roles=warning", "role lab"},
		"no watchdog":        {sh("rm -r home/.swarph/watchdog"), "watchdog=warning", "never"},
		"a stopped watchdog": {write(standin.Record, `{"v":1,"checked":"2020-01-01T00:00:00Z"}`), "watchdog=warning", "it last ran"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := healthy(t)
			tc.harm(m)
			mustFind(m, tc.want, tc.says)
		})
	}
}

func TestDoctorSeesAMarkerThatCannotBeTouched(t *testing.T) {
	m := healthy(t)
	m.Write("a/cell.yaml", "role: a\nactivity_marker_path: locked/new/marker")
	testenv.Must(t, os.Chmod(m.Mkdir("a/locked"), 0o555))
	got := testenv.Run(t, m.Unprivileged(m.Command(".", testenv.Binary(t), "doctor")))
	if testenv.MustSay(t, got.Stdout, "marker cannot be touched: "+m.Path("a/locked")); got.Code != 1 {
		t.Errorf("exit %d", got.Code)
	}
}

func TestDoctorNeverSuggestsReplacingTheService(t *testing.T) {
	m := healthy(t) // There is no service manager on its PATH.
	m.Output(".", testenv.Binary(t), "watchdog", "--install-service", "--all", "--arm-respawn")
	testenv.Must(t, os.Remove(m.Path(standin.Record)))
	if fix := gjson.Get(m.Swarph(".", "doctor", "--json").Stdout, `checks.#(name=="watchdog").fix`).Str; fix == "" || strings.Contains(fix, "--install-service") {
		t.Errorf("the fix is %q", fix)
	}
}

func TestDoctorClearsWhatAKilledOneLeft(t *testing.T) {
	m, longAgo := healthy(t), time.Unix(1e9, 0)
	for _, dir := range []string{"swarph-doctor1", "swarph-doctor2", "swarph-doctor-notes"} {
		if m.Write("tmp/"+dir+"/cell/cell.yaml", ""); dir != "swarph-doctor2" {
			testenv.Must(t, os.Chtimes(m.Path("tmp/"+dir), longAgo, longAgo))
		}
	}
	m.Swarph(".", "doctor")
	if left, _ := fs.Glob(os.DirFS(m.Temp), "swarph-*"); !slices.Equal(left, []string{"swarph-doctor-notes", "swarph-doctor2"}) {
		t.Errorf("left %q, want the user's and a running doctor's", left)
	}
}

func TestTheFixForAGarbledRecordWorks(t *testing.T) {
	for _, text := range []string{"", "\x00\x00\x00", `{"v":1,"chec`, "[]"} {
		m := healthy(t)
		path := m.Write(standin.Record, text)
		got := m.Swarph(".", "doctor", "--json")
		fault := gjson.Get(got.Stdout, `checks.#(status=="broken")`)
		if got.Code != 1 || !strings.Contains(fault.Get("detail").Str, path) {
			t.Fatalf("%q: %+v", text, got)
		}
		m.With("PATH="+m.Root).Output(".", "/bin/sh", "-c", fault.Get("fix").Str)
		m.Output(".", m.Path("swarph"), "doctor")
	}
}
