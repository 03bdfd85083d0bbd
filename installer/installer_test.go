package installer

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"swarph/bundles"
	"swarph/internal/file"
	"swarph/internal/jsondoc"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var marker = bundles.ActivityMarker("/bin/swarph")

type fixture struct {
	*testenv.Machine
	Target Target
}

func newFixture(t *testing.T) fixture {
	m := testenv.New(t)
	return fixture{m, Target{Home: m.Home, Settings: m.Path("home/.claude/settings.json")}}
}

// apply makes a change and returns the settings that it leaves.
func (f fixture) apply(change Change, err error) string {
	f.T.Helper()
	testenv.Must(f.T, err)
	_, err = change.Apply(f.T.Context())
	testenv.Must(f.T, err)
	return f.Read(f.Target.Settings)
}

func (f fixture) state() State {
	status, err := f.Target.Status(marker)
	testenv.Must(f.T, err)
	return status.State
}

// timesBound counts our entries by event, with a parser that is not the installer's.
func (f fixture) timesBound(text string) map[string]int {
	var settings struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct {
				Type, Command string
				Timeout       int
			}
		}
	}
	testenv.Must(f.T, json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &settings))
	counts := map[string]int{}
	for event, groups := range settings.Hooks {
		for _, group := range groups {
			for _, hook := range group.Hooks {
				spellings := []string{f.Target.command(marker), "~/.swarph/hooks/activity-marker.sh"}
				isOurs := slices.Contains(spellings, hook.Command) && hook.Type == "command"
				if isOurs && hook.Timeout == 5 && group.Matcher == "" {
					counts[event]++
				}
			}
		}
	}
	return counts
}

var onceEach = map[string]int{"PreToolUse": 1, "Stop": 1, "StopFailure": 1}

// mustBeBound fails the test unless the settings run the script on each of its three events, and nowhere else.
func (f fixture) mustBeBound(settings string) {
	f.T.Helper()
	if !cmp.Equal(f.timesBound(settings), onceEach) || strings.Count(settings, marker.ScriptName) != 3 {
		f.T.Errorf("not bound once to each event:\n%s", settings)
	}
}

func isSubsequence(part, whole string) bool {
	for _, c := range []byte(whole) {
		if part != "" && part[0] == c {
			part = part[1:]
		}
	}
	return part == ""
}

func TestNothingIsLost(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(r *rapid.T) {
		original := drawSettings(r)
		f.Write(f.Target.Settings, original)
		installed := f.apply(f.Target.Install(marker))
		if !isSubsequence(original, installed) || !cmp.Equal(f.timesBound(installed), onceEach) {
			r.Fatalf("from\n%s\nto\n%s", original, installed)
		}
		for _, end := range []string{"\r", "\n"} {
			if !strings.Contains(original, end) && strings.Contains(installed, end) {
				r.Fatalf("brought in %q:\n%s", end, installed)
			}
		}
		if strings.Contains(original, "\r") && strings.Count(installed, "\r\n") != strings.Count(installed, "\n") {
			r.Fatalf("mixed line ends: %q", installed)
		}
		if again, err := f.Target.Install(marker); err != nil || !again.Empty() {
			r.Fatalf("second install: %v\n%s", err, again.Diff())
		}
		if restored := f.apply(f.Target.Uninstall(marker)); restored != original {
			r.Fatal(cmp.Diff(original, restored))
		}
	})
}

func TestEmptyFiles(t *testing.T) {
	for original, restored := range map[string]string{
		"": "{}\n", "\ufeff": "\ufeff{}\n", "{}": "{}", "{ }\r\n": "{ }\r\n",
		`{"hooks":{}}`: "{}", `{"a":1,"hooks":{"Stop":[]}}`: `{"a":1}`,
	} {
		f := newFixture(t)
		f.Write(f.Target.Settings, original)
		if change, err := f.Target.Uninstall(marker); err != nil || !change.Empty() {
			t.Errorf("%q: uninstall before install: %v\n%s", original, err, change.Diff())
		}
		if diff := cmp.Diff(onceEach, f.timesBound(f.apply(f.Target.Install(marker)))); diff != "" {
			t.Errorf("%q:\n%s", original, diff)
		}
		if got := f.apply(f.Target.Uninstall(marker)); got != restored {
			t.Errorf("%q: left %q", original, got)
		}
	}
}

func TestAdoptsThePythonSwarphsEntries(t *testing.T) {
	f := newFixture(t)
	f.Target.Home = f.Path("linked home")
	testenv.Must(t, os.Symlink(f.Mkdir("real home"), f.Target.Home))
	f.Script(f.Target.ScriptPath(marker), "exec python3 -m swarph_cli hooks touch-activity")
	pythons := f.Read(testenv.Source("testdata/settings/python-swarph.json"))
	f.Write(f.Target.Settings, strings.ReplaceAll(pythons, "/home/dev", f.Path("real home")))
	if got := f.state(); got != Outdated {
		t.Errorf("before: %s", got)
	}
	f.mustBeBound(f.apply(f.Target.Install(marker)))
	if got := f.state(); got != Installed {
		t.Errorf("after: %s", got)
	}
	left := f.apply(f.Target.Uninstall(marker))
	if strings.Contains(left, marker.ScriptName) || strings.Count(left, "cell-resilience.sh") != 2 {
		t.Errorf("uninstalled:\n%s", left)
	}
	if got := f.state(); got != Available {
		t.Errorf("uninstalled: %s", got)
	}
}

func TestOtherSpellingsAndStrayBindingsAreOurs(t *testing.T) {
	f := newFixture(t)
	const ours = `{"type":"command","command":"~/.swarph/hooks/activity-marker.sh","timeout":600}`
	f.Write(f.Target.Settings, `{"hooks":{
		"PostToolUse":[{"hooks":[`+ours+`]}],
		"Stop":[{"hooks":[`+ours+`,`+ours+`]}],
		"StopFailure":[{"hooks":[{"command":"$HOME/.swarph/hooks/activity-marker.sh"}]}],
		"PreToolUse":[{"matcher":"Bash","hooks":[`+ours+`]}]}}`)
	if got := f.state(); got != PartlyInstalled {
		t.Errorf("before: %s", got)
	}
	f.mustBeBound(f.apply(f.Target.Install(marker)))
}

func TestACommandThatRunsTheScriptKeepsItsSpelling(t *testing.T) {
	const script = "/.swarph/hooks/activity-marker.sh"
	for _, tc := range []struct {
		home, command string
		want          State
	}{
		{"plain", "~" + script, Installed},
		{"plain", "$HOME" + script, Installed},
		{"two words", "~" + script, Installed},
		{"two words", `"${HOME}` + script + `"`, Installed},
		{"two words", "$HOME" + script, Outdated},
	} {
		f := newFixture(t)
		f.Target.Home = f.Mkdir(tc.home)
		absolute := f.apply(f.Target.Install(marker))
		respelt := strings.ReplaceAll(absolute, jsondoc.Quote(f.Target.command(marker)), jsondoc.Quote(tc.command))
		f.Write(f.Target.Settings, respelt)
		state := f.state()
		isKept := f.apply(f.Target.Install(marker)) == respelt
		if respelt == absolute || state != tc.want || isKept != (tc.want == Installed) {
			t.Errorf("%+v: it is %s; kept: %v", tc, state, isKept)
		}
	}
}

func TestBadInputIsRefusedWithItsLineAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	entry := func(fields string) string { return "{\"hooks\":{\"PreToolUse\":[{\"hooks\":[\n{" + fields + "}]}]}}" }
	for text, want := range map[string]string{
		"{\n// mine\n}":                              `:2: a comment`,
		"\ufeff{\"a\":1,\r\n\"b\":2,\r\n}":           `:2: a trailing comma before "}"`,
		"{\n\"a\":\n":                                `:2: not valid JSON: unexpected end`,
		"{}\n{}":                                     `:2: not valid JSON`,
		"\xff\xfe{\x00}\x00":                         `:1: the file is UTF-16`,
		"[]":                                         `:1: the top level must be an object`,
		"{\n\"hooks\":[]}":                           `:2: "hooks" must be an object`,
		"{\"hooks\":{\n\"Stop\":{}}}":                `:2: "Stop" must be an array`,
		"{\"hooks\":{\"PreToolUse\":[\n1]}}":         `:2: each item of "PreToolUse" must be an object`,
		"{\"hooks\":{},\n\"hoo\\u006bs\":{}}":        `:2: duplicate key "hooks"`,
		"{\"hooks\":{\"Stop\":[],\n\"Stop\":[]}}":    `:2: duplicate key "Stop"`,
		entry(`"type":"command"`):                    `:2: a hook has no "command"`,
		entry(`"type":"command","timeout":"5"`):      `:2: "timeout" must be a number`,
		entry(`"type":"http","url":"x","timeout":0`): `:2: "timeout" must be above 0`,
		strings.Repeat("[", 1e6):                     `:1: not valid JSON`,
		strings.Repeat(" ", 2<<20-2) + "{}":          `loads at most 2 MB`,
		strings.Repeat(" ", 16<<20+1):                `over the limit of 16 MB`,
	} {
		f := newFixture(t)
		_, err := f.Target.Install(marker)
		testenv.Must(t, err)
		f.Write(f.Target.Settings, text)
		_, err = f.Target.Install(marker)
		if err == nil || !strings.HasPrefix(err.Error(), f.Target.Settings) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
		if _, err := os.Stat(f.Target.own()); err == nil || f.Read(f.Target.Settings) != text {
			t.Errorf("%.40q: something was written", text)
		}
	}
}

func TestLinkModeAndOwnerAreKeptAndTheOldFileIsBackedUp(t *testing.T) {
	f := newFixture(t)
	real := f.Write("dotfiles/claude.json", `{"a":1}`)
	owner := os.Geteuid()
	testenv.Must(t, os.Chmod(real, 0o664))
	if owner == 0 {
		owner = testenv.Nobody
		testenv.Must(t, os.Chown(real, owner, owner))
	}
	f.Mkdir("home/.claude")
	testenv.Must(t, os.Symlink("../../dotfiles/claude.json", f.Target.Settings))

	change, err := f.Target.Install(marker)
	testenv.Must(t, err)
	backups, err := change.Apply(t.Context())
	testenv.Must(t, err)
	if len(backups) != 1 || f.Read(backups[0]) != `{"a":1}` {
		t.Errorf("backups: %q", backups)
	}
	var st syscall.Stat_t
	testenv.Must(t, syscall.Lstat(real, &st))
	if _, err := os.Readlink(f.Target.Settings); err != nil {
		t.Errorf("the link is gone: %v", err)
	}
	if st.Mode&0o777 != 0o664 || int(st.Uid) != owner {
		t.Errorf("mode %o, owner %d", st.Mode, st.Uid)
	}
	f.mustBeBound(f.Read(real))
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	f := newFixture(t)
	testenv.Must(t, os.Chmod(f.Write(f.Target.Settings, "{}"), 0o444))
	if _, err := f.Target.Install(marker); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
}

func TestAnEditBetweenPlanAndApplySurvives(t *testing.T) {
	f := newFixture(t)
	f.Write(f.Target.Settings, `{"model":"old"}`)
	change, err := f.Target.Install(marker)
	f.Write(f.Target.Settings, `{"model":"new"}`)
	got := f.apply(change, err)
	testenv.MustSay(t, got, `{"model":"new",`)
	f.mustBeBound(got)
}

func TestWhatJSONCannotSpellIsRefused(t *testing.T) {
	target := newFixture(t).Target
	latin1 := []bundles.Binding{{Event: "Stop", Matcher: "caf\xe9"}}
	_, matcherErr := target.Install(bundles.Bundle{Name: "a", ScriptName: "a", Bindings: latin1})
	target.Home += "/jos\xe9"
	_, homeErr := target.Install(marker)
	for _, err := range []error{matcherErr, homeErr} {
		if err == nil || !strings.Contains(err.Error(), "not UTF-8") {
			t.Errorf("got %v", err)
		}
	}
}

func TestABundleMadeInGoCannotLeaveTheHooksDirectory(t *testing.T) {
	for _, b := range []bundles.Bundle{
		{Name: "a", ScriptName: "../a"},
		{Name: "../a", ScriptName: "a"},
		{Name: "a", ScriptName: ".."},
	} {
		if _, err := newFixture(t).Target.Install(b); err == nil || !strings.Contains(err.Error(), "would leave") {
			t.Errorf("%+v: %v", b, err)
		}
	}
}

func TestApplyWaitsForAnotherSwarph(t *testing.T) {
	f := newFixture(t)
	unlock, err := file.Lock(t.Context(), f.Write(f.Target.own("install.lock"), ""), 0)
	testenv.Must(t, err)
	defer unlock()
	change, err := f.Target.Install(marker)
	testenv.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := change.Apply(ctx); !errors.Is(err, context.DeadlineExceeded) || f.state() != Available {
		t.Errorf("got %v", err)
	}
}

func TestEachContentIsBackedUpOnce(t *testing.T) {
	f := newFixture(t)
	f.Write(f.Target.Settings, `{"a":1}`)
	for _, name := range []string{"settings.json.1", "settings.json.2"} {
		f.Write(f.Target.own("backups", name), `{"a":2}`)
	}
	for range 3 {
		for _, plan := range []func(bundles.Bundle) (Change, error){f.Target.Install, f.Target.Uninstall} {
			before := f.Read(f.Target.Settings)
			change, err := plan(marker)
			testenv.Must(t, err)
			backups, err := change.Apply(t.Context())
			if err != nil || len(backups) != 1 || f.Read(backups[0]) != before {
				t.Fatalf("backups %q: %v", backups, err)
			}
		}
	}
	// A write that has to start again keeps the backup that it would have shared.
	change, err := f.Target.Install(marker)
	f.Write(f.Target.Settings, `{"a":2}`)
	f.apply(change, err)
	if kept := f.Snapshot(f.Target.own("backups")); len(kept) != 4 {
		t.Errorf("want the two that were there and two more: %v", kept)
	}
}

func TestOnlyOurOwnLeftoversAreCleared(t *testing.T) {
	f := newFixture(t)
	longAgo := time.Unix(1e9, 0)
	const random = "4037200794235010051"
	stays := map[string]bool{
		".claude/.settings.json" + random:                                 false,
		".swarph/hooks/.other.sh" + random:                                false,
		".swarph/bundles/.other.json" + random:                            false,
		".swarph/backups/.settings.json.20260101T000000.000000Z" + random: false,

		".claude/.settings.json20260101120000": true,
		".claude/.settings.json.swp":           true,
		".claude/.other.json" + random:         true,
	}
	for path := range stays {
		f.Write("home/"+path, "")
	}
	testenv.Must(t, os.Chtimes(f.Mkdir(f.Target.Settings+".lock"), longAgo, longAgo))
	stays[".claude/settings.json.lock"] = false
	f.apply(f.Target.Install(marker))
	for path, want := range stays {
		if _, err := os.Stat(f.Path("home/" + path)); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestABindingThatWaitsKeepsWorkingAndIsUpgradedInPlace(t *testing.T) {
	f := newFixture(t)
	f.Write(f.Target.Settings, `{"a":1}`)
	current := f.apply(f.Target.Install(marker))
	if !slices.Equal(asyncEvents(current), []string{"PreToolUse"}) {
		t.Fatalf("want only PreToolUse in the background: %s", current)
	}
	for _, earlier := range []string{"", `,"async":false`} {
		f.Write(f.Target.Settings, strings.Replace(current, `,"async":true`, earlier, 1))
		status, err := f.Target.Status(marker)
		if err != nil || status.State != Installed || status.Bindings == "" {
			t.Errorf("%+v, %v", status, err)
		}
		if got := f.apply(f.Target.Install(marker)); got != current {
			t.Errorf("upgraded to %s", got)
		}
	}
}

// asyncEvents returns the events whose first entry the client does not wait for.
func asyncEvents(settings string) []string {
	var events []string
	for event, groups := range gjson.Get(settings, "hooks").ForEach {
		if groups.Get("0.hooks.0.async").Bool() {
			events = append(events, event.Str)
		}
	}
	return events
}

func TestTheClientWaitsForASessionsEndButNotForItsStart(t *testing.T) {
	f := newFixture(t)
	settings := f.apply(f.Target.Install(bundles.SessionEvents("/bin/swarph")))
	bound := gjson.Get(settings, "hooks.@keys").Raw
	if bound != `["SessionStart","SessionEnd"]` || !slices.Equal(asyncEvents(settings), []string{"SessionStart"}) {
		t.Error(settings)
	}
}

func TestABuiltInBundleNeverReplacesALocalOnesScript(t *testing.T) {
	f := newFixture(t)
	builtIn := bundles.SessionEvents("/bin/swarph")
	f.Write(f.Target.recordPath("mine"),
		`{"v": 1, "name": "mine", "script_name": "session-events.sh", "bindings": [{"event": "Stop"}]}`)
	f.Write(f.Target.Settings, `{"hooks":{"Stop":[{"hooks":[{"command":"~/.swarph/hooks/session-events.sh"}]}]}}`)
	if _, err := f.Target.Install(builtIn); err == nil || !strings.Contains(err.Error(), "of bundle mine") {
		t.Errorf("got %v", err)
	}
	mine, err := f.Target.Named("mine")
	testenv.Must(t, err)
	if left := f.apply(f.Target.Uninstall(mine)); left != "{}" {
		t.Errorf("left %s", left)
	}
}
