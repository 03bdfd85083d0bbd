//go:build e2e

// Package e2e tests swarph under the real client. Run it with "make e2e", which
// installs the client and cuts the network down to loopback.
package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// twoCells has cells a and b under one HOME, SWARPH_CELL naming a third, and the
// hook installed through a link that a test may delete.
func twoCells(t *testing.T) *testenv.Machine {
	t.Parallel()
	m := testenv.New(t).With("SWARPH_CELL=third")
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("swarph")))
	m.Output(".", m.Path("swarph"), "hooks", "install", "activity-marker")
	m.Output(m.Mkdir("home/a"), m.Path("swarph"), "init")
	m.Output(m.Mkdir("home/b"), m.Path("swarph"), "init", "--register")
	m.Mkdir("home/a/sub")
	return m
}

// moved names the markers that were touched since it was last called.
func moved(m *testenv.Machine) string {
	longAgo := time.Unix(1e9, 0)
	markers, _ := filepath.Glob(m.Temp + "/*-claude-active.txt")
	var roles []string
	for _, marker := range markers {
		info, err := os.Stat(marker)
		testenv.Must(m.T, err)
		if info.ModTime().After(longAgo) {
			roles = append(roles, strings.TrimSuffix(filepath.Base(marker), "-claude-active.txt"))
			testenv.Must(m.T, os.Chtimes(marker, longAgo, longAgo))
		}
	}
	return strings.Join(roles, ",")
}

func lastEntry(m *testenv.Machine) hooks.Entry {
	last, err := hooks.LastEntry(m.Getenv, "a")
	testenv.Must(m.T, err)
	return last
}

// journalled returns cell a's entries for an event.
func journalled(m *testenv.Machine, event hooks.Event) (entries []hooks.Entry) {
	testenv.Must(m.T, hooks.ReadJournal(m.Getenv, "a", 1<<20, func(e hooks.Entry) bool {
		if e.Event == event {
			entries = append(entries, e)
		}
		return true
	}))
	return entries
}

func TestOnlyTheSessionsOwnMarkerMovesAtEachToolCall(t *testing.T) {
	m := twoCells(t)
	seen := make(chan string, 10)
	look := func() {
		testenv.Eventually(t, "each call's hook has run", func() bool {
			return len(journalled(m, hooks.PreToolUse)) == min(len(seen), 5)
		})
		seen <- moved(m)
	}
	api := claudetest.NewAPI(t)
	for _, command := range []string{"true", "cd sub", "pwd >here", "cd ../../b", "pwd >here"} {
		api.Then(claudetest.After(look, claudetest.Bash(command)))
	}
	api.Then(claudetest.After(look, claudetest.Say("done")))
	if got := testenv.Run(t, api.Headless(m, "home/a", "--add-dir", m.Path("home/b"))); got.Code != 0 {
		t.Fatalf("%+v", got)
	}
	look()
	close(seen)
	var got []string
	for roles := range seen {
		got = append(got, roles)
	}
	if diff := cmp.Diff([]string{"", "a", "a", "a", "a", "a", "a"}, got); diff != "" {
		t.Errorf("before the first call, after each of five, and after Stop:\n%s", diff)
	}
	for _, dir := range []string{"home/a/sub", "home/b"} {
		if got := m.Read(dir + "/here"); got != m.Path(dir)+"\n" {
			t.Errorf("the session never got to %s", dir)
		}
	}

	testenv.Run(t, claudetest.NewAPI(t, claudetest.Bash("true")).Headless(m, "home/b"))
	if got := moved(m); got != "b" {
		t.Errorf("a session in b moved %q", got)
	}
}

func TestARateLimitTouchesThroughStopFailure(t *testing.T) {
	m := twoCells(t)
	api := claudetest.NewAPI(t, claudetest.RateLimit)
	// Interactive, because "claude -p" exits without waiting for this hook.
	claudetest.Trust(m, "home/a")
	testenv.NewTmux(m.With(api.Env()...)).Start("a", "home/a", claudetest.Program(m)+" go --permission-mode default")
	testenv.Eventually(t, "the hook has run", func() bool { return journalled(m, hooks.StopFailure) != nil })
	failure := journalled(m, hooks.StopFailure)[0]
	if failure.APIError != "rate_limit" || failure.PID == 0 || failure.TmuxPane != "%0" {
		t.Errorf("%+v", failure)
	}
	if journalled(m, hooks.Stop) != nil || moved(m) != "a" {
		t.Error("the marker was not moved by StopFailure alone")
	}
}

func TestATurnNeitherWaitsForAToolCallsHookNorLosesIt(t *testing.T) {
	m := twoCells(t)
	testenv.Must(t, os.Remove(m.Path("swarph")))
	m.Script("swarph", `payload=$(cat)
case $payload in *'"PreToolUse"'*) for _ in $(seq 1200); do [ -e ~/go ] || sleep 0.1; done ;; esac
printf '%s\n' "$payload" | `+testenv.Binary(t)+` "$@"`)
	schedule := claudetest.Tool("CronCreate", []byte(`{"cron":"0 0 1 7 *","prompt":"wake"}`))
	api := claudetest.NewAPI(t, claudetest.Bash("true"), schedule)
	claudetest.Trust(m, "home/a")
	server := testenv.NewTmux(m.With(api.Env()...))
	pane := server.Start("a", "home/a", claudetest.Program(m)+" go --permission-mode default --allowedTools Bash")
	testenv.Eventually(t, "the turn is over", func() bool {
		sessions, _ := claude.ReadSessions(m.Path("home/.claude"))
		return journalled(m, hooks.Stop) != nil && len(sessions) == 1 && sessions[0].Status == claude.Idle
	})
	stop := journalled(m, hooks.Stop)[0]
	if !cmp.Equal(stop.BackgroundTasks, new(0)) || !cmp.Equal(stop.ScheduledWakeUps, new(1)) {
		t.Errorf("want no background task and one wake-up:\n%s", m.Read("home/.swarph/activity/a.jsonl"))
	}
	if journalled(m, hooks.PreToolUse) != nil {
		t.Error("the tool calls' hooks should still be waiting")
	}

	m.Write("home/go", "")
	testenv.Eventually(t, "both calls are journalled", func() bool {
		return len(journalled(m, hooks.PreToolUse)) == 2
	})
	pane.Keys("again", "Enter")
	testenv.Eventually(t, "another turn is over", func() bool { return len(journalled(m, hooks.Stop)) == 2 })
	if requests := api.Requests(); len(requests) != 4 || strings.Contains(requests[3]+pane.Screen(), "PreToolUse") {
		t.Errorf("the hook was heard from: %s\n%s", requests, pane.Screen())
	}
}

func TestToolsStillRunWithTheBinaryGone(t *testing.T) {
	m := twoCells(t)
	testenv.Must(t, os.Remove(m.Path("swarph")))
	api := claudetest.NewAPI(t, claudetest.Bash("echo ran >out"))
	showHooks := []string{"--output-format", "stream-json", "--verbose", "--include-hook-events"}
	got := testenv.Run(t, api.Headless(m, "home/a", showHooks...))
	if got.Code != 0 || m.Read("home/a/out") != "ran\n" || moved(m) != "" {
		t.Errorf("%+v", got)
	}
	if strings.Count(got.Stdout, `"exit_code":0`) != 2 {
		t.Errorf("want two hooks that exit 0:\n%s", got.Stdout)
	}
}

// The installer refuses a file on the ground that the client would not load it.
func TestTheClientLoadsExactlyTheSettingsThatWeAccept(t *testing.T) {
	const hook = `{"hooks":[{"type":"command","command":"touch fired"}]}`
	with := func(top, event string) string { return `{` + top + `"hooks":{` + event + `"Stop":[` + hook + `]}}` }
	pre := func(group string) string { return with("", `"PreToolUse":[`+group+`],`) }
	for _, settings := range []string{
		"\ufeff" + with(`"unknown":1,`+"\r\n", ""),
		with("/* mine */", ""),
		with(`"env":{"A":"b",},`, ""),
		with(`"permissions":[],`, ""),
		with(`"env":"A=b",`, ""),
		with(`"model":5,`, ""),
		with(`"includeCoAuthoredBy":"no",`, ""),
		with(`"cleanupPeriodDays":"30",`, ""),
		with(`"apiKeyHelper":1,`, ""),
		with(`"statusLine":"x",`, ""),
		with(`"permissions":{"allow":"Bash"},`, ""),
		with(`"permissions":{"ask":"Bash"},`, ""),
		with(`"permissions":{"deny":"Bash"},`, ""),
		pre(`{"hooks":[{"type":"command","command":"true","async":"true"}]}`),
		pre(`{"hooks":[{"type":"command","command":"true","if":1}]}`),
		pre(`{"hooks":[{"type":"command","command":"true","args":"x"}]}`),
		with(`"disableAllHooks":"no",`, ""),
		with("", `"PreToolUse":{},`),
		with("", `"PostToolUse":{},`),
		with("", `"PostToolUse":[{"hooks":[{"type":"command"}]}],`),
		with("", `"PermissionRequest":[{"hooks":[{"type":"command"}]}],`),
		with("", `"PreSkillShellCommand":[{"hooks":[{"type":"command"}]}],`),
		pre(`{"matcher":"Bash"}`),
		pre(`{"matcher":1,"hooks":[]}`),
		pre(`{"hooks":[]}`),
		pre(`{"hooks":[{"command":"true"}]}`),
		pre(`{"hooks":[{"type":"command"}]}`),
		pre(`{"hooks":[{"type":"command","command":"true","timeout":"5"}]}`),
		pre(`{"hooks":[{"type":"command","command":"true","timeout":0}]}`),
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			m := testenv.New(t)
			_, refusal := claude.ReadSettings(m.Write("home/.claude/settings.json", settings))
			testenv.Run(t, claudetest.NewAPI(t).Headless(m, m.Mkdir("home/a")))
			if _, err := os.Stat(m.Path("home/a/fired")); (err == nil) != (refusal == nil) {
				t.Errorf("%s\nloaded by the client: %v; our verdict: %v", settings, err == nil, refusal)
			}
		})
	}
}
