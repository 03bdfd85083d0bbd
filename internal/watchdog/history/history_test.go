package history

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"swarph/cellyaml"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The night is from 20:00 UTC to 08:00, and is read two hours east of there.
var (
	evening = time.Date(2026, 3, 2, 20, 0, 0, 0, time.UTC)
	morning = evening.Add(12 * time.Hour)
	east    = time.FixedZone("EET", 2*3600)
)

// at is a time of that night, or of the day before it.
func at(clock string) time.Time {
	t, _ := time.Parse(time.DateOnly+" 15:04", "2026-03-02 "+clock)
	if t.Hour() < 12 {
		return t.Add(24 * time.Hour)
	}
	return t
}

// line writes the log's format out, so that a change to store.Line cannot go unseen.
func line(clock, role, event, state, rest string) string {
	if state != "" {
		rest = `,"state":"` + state + `"` + rest
	}
	const layout = `{"v":1,"time":%q,"role":%q,"event":%q%s}` + "\n"
	return fmt.Sprintf(layout, at(clock).Format(time.RFC3339), role, event, rest)
}

func newFiles(t testing.TB, lines ...string) store.Files {
	m := testenv.New(t)
	m.Mkdir("home/.swarph/watchdog")
	return store.Files{Env: m.Getenv, Log: m.Write("log", strings.Join(lines, ""))}
}

func mustRead(t testing.TB, files store.Files, expected ...cellyaml.Role) Report {
	t.Helper()
	r, err := Read(files, Query{From: evening, To: morning, Expected: expected})
	testenv.Must(t, err)
	return r
}

func text(t *testing.T, r Report, verbose bool) string {
	var out strings.Builder
	testenv.Must(t, r.WriteText(&out, Style{Zone: east, Verbose: verbose}))
	return out.String()
}

// mustEndWith compares the end of a report. want begins with a newline that is not compared.
func mustEndWith(t *testing.T, got, want string) {
	t.Helper()
	if !strings.HasSuffix(got, want[1:]) {
		t.Errorf("%s\n%s", got, cmp.Diff(want[1:], got))
	}
}

func mustSave(t *testing.T, files store.Files, role cellyaml.Role, watch rule.Watch) {
	t.Helper()
	testenv.Must(t, files.Save(role, rule.Record{Watch: watch}))
}

// everyMinute is a running watchdog's note of its last line and its last pass.
func everyMinute(state, logged, checked string) rule.Watch {
	return rule.Watch{State: state, Logged: at(logged), Checked: at(checked), Every: time.Minute}
}

func TestANight(t *testing.T) {
	const hung, dialog = `,"evidence":["silent for over 30m"]`, `,"evidence":["a dialog is open"]`
	files := newFiles(t,
		line("15:00", "gone", "state", "idle", ""),
		line("18:00", "api", "state", "dead", `,"evidence":["over before the period"]`),
		line("18:30", "api", "state", "blocked", dialog),
		line("19:30", "api", "state", "blocked", ""),
		line("19:40", "web", "state", "idle", ""),
		line("20:30", "api", "state", "working", ""),
		line("20:30", "api", "notice", "", `,"notice":"well","message":"api is well again"`),
		line("20:40", "web", "state", "working", ""),
		line("20:50", "web", "state", "in-tool", ""),
		line("21:00", "api", "state", "idle", ""),
		line("21:30", "web", "ruling", "stalled", `,"action":"ping","origin":"watchdog"`+hung),
		line("21:30", "web", "outcome", "stalled", `,"action":"ping","origin":"watchdog"`+hung),
		line("21:40", "web", "ruling", "stalled", `,"action":"interrupt"`+hung),
		line("21:40", "web", "outcome", "stalled", `,"evidence":["silent for over 30m","its prompt holds a draft"]`),
		line("21:40", "web", "notice", "", `,"notice":"unreachable","message":"web is stalled"`),
		line("21:50", "web", "ruling", "stalled", `,"action":"respawn"`),
		line("21:50", "web", "outcome", "stalled", `,"action":"respawn","error":"no tmux"`),
		line("22:00", "web", "ruling", "dead", `,"action":"respawn","evidence":["its client is gone"]`),
		line("23:00", "web", "ruling", "dead", `,"action":"start","origin":"operator"`),
		line("23:00", "web", "outcome", "dead", `,"action":"start","origin":"operator"`),
		line("06:00", "api", "state", "idle", `,"unwatched_since":"2026-03-02T22:00:00Z"`),
		line("06:00", "web", "state", "working", `,"unwatched_since":"2026-03-02T22:00:00Z"`),
		line("06:30", "web", "notice", "", `,"notice":"guest","message":"a guest is blocked"`),
		line("06:45", "web", "hold", "", ""),
		line("07:00", "api", "state", "throttled", `,"evidence":["\u001b[2Ja limit\nforged"]`),
	)
	mustSave(t, files, "api", everyMinute("throttled", "07:00", "07:59"))
	mustSave(t, files, "web", everyMinute("working", "06:00", "06:50"))
	r := mustRead(t, files, "api", "new")
	mustEndWith(t, text(t, r, false), `
Mon 2 Mar EET
20:30  api  blocked for 2h00m     a dialog is open; working again
23:30  web  stalled/dead for 30m  ping, interrupt left alone, respawn failed, respawn unrecorded, `+
		`start by the operator; no tmux

Tue 3 Mar EET
00:00  2 cells  unwatched for 8h00m      no pass looked at api, web
08:00  web      working again
08:30  web      notice                   a guest is blocked
08:45  web      hold
08:50  web      unwatched, 1h10m so far  no pass was made
09:00  api      throttled, 1h00m so far  \x1b[2Ja limit\nforged
`)
	mustEndWith(t, text(t, r, true), `
From Mon 2 Mar 22:00 to Tue 3 Mar 10:00 EET.

CELL  WORKING  IDLE   BLOCKED  THROTTLED  DOWN  STALLED  UNWATCHED  REMEDIES
api   30m      2h00m  30m      1h00m      -     -        8h00m      -
new   -        -      -        -          -     -        12h00m     -
web   1h40m    40m    -        -          -     30m      9h10m      1 ping, 2 respawn, 1 start (1 failed)

Mon 2 Mar EET
20:30:00  api  blocked for 2h00m      a dialog is open
22:30:00  api  working again          [notice: well]
23:30:00  web  stalled for 30m        silent for over 30m
23:30:00  web  ping: done
23:40:00  web  interrupt: left alone  its prompt holds a draft [notice: unreachable]
23:50:00  web  respawn: failed        no tmux

Tue 3 Mar EET
00:00:00  2 cells  unwatched for 8h00m      no pass looked at api, web
00:00:00  web      dead                     its client is gone
00:00:00  web      respawn: unrecorded
01:00:00  web      start: done              by the operator
08:00:00  web      working again
08:30:00  web      notice                   a guest is blocked
08:45:00  web      hold
08:50:00  web      unwatched, 1h10m so far  no pass was made
09:00:00  api      throttled, 1h00m so far  \x1b[2Ja limit\nforged
`)
}

func TestADryRunTellsWhatItWouldHaveDone(t *testing.T) {
	const dry, ping = `,"dry_run":true`, `,"action":"ping","evidence":["silent"],"dry_run":true`
	// 0.1.0 wrote a line at every pass, so a long silence in its dry run is a gap.
	files := newFiles(t,
		line("20:00", "a", "state", "working", dry),
		line("21:00", "a", "state", "stalled", ping),
		line("21:01", "a", "state", "stalled", ping),
		line("21:30", "a", "state", "dead", `,"action":"respawn","evidence":["gone"]`+dry),
		line("07:00", "a", "state", "idle", dry),
		line("07:30", "a", "state", "working", ""),
	)
	testenv.Must(t, files.Save("a", rule.Record{
		DryWatch: rule.Watch{State: "idle", Logged: at("07:00"), Checked: at("07:50")},
		Watch:    rule.Watch{State: "working", Logged: at("07:30"), Checked: at("07:55")},
	}))
	mustEndWith(t, text(t, mustRead(t, files, "a"), true), `
From Mon 2 Mar 22:00 to Tue 3 Mar 10:00 EET.
A dry run does nothing: its remedies are those that it would have taken.

CELL         WORKING  IDLE  BLOCKED  THROTTLED  DOWN  STALLED  UNWATCHED  REMEDIES
a            25m      -     -        -          -     -        11h35m     -
a (dry run)  1h00m    50m   -        -          -     30m      9h40m      1 ping, 1 respawn

Mon 2 Mar EET
23:00:00  a (dry run)  stalled for 30m      silent
23:00:00  a (dry run)  would ping
23:30:00  a (dry run)  dead                 gone
23:30:00  a (dry run)  would respawn
23:30:00  a (dry run)  unwatched for 9h30m  no pass was made

Tue 3 Mar EET
09:00:00  a (dry run)  idle again
`)
}

func TestTheFirstReleaseLoggedOnlyChanges(t *testing.T) {
	files := newFiles(t, line("12:00", "a", "state", "working", ""), line("02:00", "a", "state", "idle", ""))
	const record = `{"v":1,"state":"idle","checked":"2026-03-03T07:59:00Z"}`
	testenv.Write(t, files.Env.StateDir()+"/watchdog/a.json", record)
	r := mustRead(t, files)
	want := map[Column]time.Duration{Working: 6 * time.Hour, Idle: 6*time.Hour - time.Minute, Unwatched: time.Minute}
	if !maps.Equal(r.Cells[0].Time, want) {
		t.Errorf("%v", r.Cells)
	}
	testenv.MustSay(t, text(t, r, false), "some may have been unwatched")
}

func TestAWatchdogWithAnotherLogVouchesForNothing(t *testing.T) {
	files := newFiles(t, line("20:00", "a", "state", "idle", ""), line("21:00", "a", "state", "idle", ""))
	mustSave(t, files, "a", everyMinute("idle", "07:30", "08:00"))
	if got := mustRead(t, files).Cells[0].Time; got[Idle] != time.Hour || got[Unwatched] != 11*time.Hour {
		t.Errorf("%v", got)
	}
}

func TestDamagedLinesCostOnlyThemselves(t *testing.T) {
	blocked := line("21:00", "a", "state", "blocked", "")
	files := newFiles(t,
		"damage before the period\n",
		line("19:50", "a", "state", "idle", ""),
		line("20:10", "a", "state", "idle", ""),
		blocked[:30], blocked,
		strings.Replace(blocked, `"v":1`, `"v":2`, 1),
		line("21:10", "../a", "state", "dead", ""),
		strings.Repeat("x", 3<<19)+"\n", // This is read as two pieces.
		line("22:00", "a", "state", "idle", ""),
		line("11:00", "a", "state", "dead", ""),
		blocked[:60],
	)
	r := mustRead(t, files)
	want := map[Column]time.Duration{Blocked: time.Hour, Idle: time.Hour, Unwatched: 10 * time.Hour}
	if len(r.Cells) != 1 || !maps.Equal(r.Cells[0].Time, want) || r.Unread != 6 || r.Ahead != 1 {
		t.Errorf("%+v", r)
	}
}

func TestARunOfNULsFromAPowerCutDoesNoHarm(t *testing.T) {
	lines := []string{
		line("20:00", "a", "state", "idle", ""),
		line("21:00", "a", "state", "blocked", ""),
		line("22:00", "a", "state", "idle", ""),
	}
	want := text(t, mustRead(t, newFiles(t, lines...)), true)
	for _, size := range []int{1, 4096, 1<<20 - 100, 5 << 20} {
		nuls := strings.Repeat("\x00", size)
		r := mustRead(t, newFiles(t, nuls, lines[0], nuls, strings.TrimSpace(lines[1]), nuls, lines[2], nuls))
		if got := text(t, r, true); got != want || r.Unread != 0 {
			t.Errorf("runs of %d NULs left %d lines unread:\n%s", size, r.Unread, got)
		}
	}
}

func TestAClockThatIsSetBackCountsNoTimeTwice(t *testing.T) {
	files := newFiles(t,
		line("20:00", "a", "state", "idle", ""),
		line("21:00", "a", "state", "working", ""),
		line("20:30", "a", "state", "blocked", ""),
		line("21:30", "a", "state", "idle", ""),
	)
	want := map[Column]time.Duration{Idle: time.Hour, Blocked: 30 * time.Minute, Unwatched: 630 * time.Minute}
	if got := mustRead(t, files).Cells[0].Time; !maps.Equal(got, want) {
		t.Errorf("%v", got)
	}
}

func TestAnIncidentIsOneShortLine(t *testing.T) {
	const gone = `,"evidence":["its client (pid 90) is gone; it left its session file behind","in pane %3"]`
	const failed = `,"notice":"stopped","message":"a is stopped","error":"curl exited 6"`
	long := `,"evidence":["it has waited for an answer to ` + strings.Repeat("é", 300) + `"]`
	files := newFiles(t,
		line("20:00", "a", "ruling", "throttled", `,"action":"wake"`),
		line("20:00", "a", "outcome", "throttled", `,"action":"wake"`),
		line("20:10", "a", "ruling", "throttled", `,"action":"wake"`),
		line("20:10", "a", "outcome", "throttled", `,"action":"wake"`),
		line("20:20", "a", "state", "working", ""),
		line("20:30", "a", "state", "blocked", long),
		line("20:40", "a", "notice", "blocked", `,"notice":"blocked","message":"a is blocked"`),
		line("20:50", "a", "state", "idle", ""),
		line("21:00", "a", "state", "stopped", gone),
		line("21:00", "a", "notice", "stopped", failed),
		line("21:01", "a", "notice", "stopped", failed),
	)
	mustSave(t, files, "a", everyMinute("stopped", "21:00", "08:00"))
	r := mustRead(t, files)
	testenv.MustSay(t, text(t, r, false), `
22:00  a  throttled for 20m       wake (2 times); working again
22:30  a  blocked for 20m         it has waited for an answer to `+strings.Repeat("é", 38)+`…; idle again
23:00  a  stopped, 11h00m so far  its client is gone
23:00  a  notice failed 2 times   curl exited 6
`)
	testenv.MustSay(t, text(t, r, true), "(pid 90)", "in pane %3", "curl exited 6; it said: a is stopped")
}

func TestOnlyTheLatestIncidentsOfTheNamedCellsAreKept(t *testing.T) {
	var lines []string
	for _, clock := range []string{"07:50", "07:52", "07:54"} {
		lines = append(lines, line(clock, "a", "hold", "", ""), line(clock, "b", "hold", "", ""))
	}
	r, err := Read(newFiles(t, lines...), Query{From: evening, To: morning, Only: []string{"a"}, MaxIncidents: 2})
	testenv.Must(t, err)
	mustEndWith(t, text(t, r, false), `
1 earlier incident(s) are not listed. To see them, name a cell or add --verbose.

Tue 3 Mar EET
09:52  a  hold
09:54  a  hold
`)
}

// The truth is a state for each ten minutes, logged as a pass would log it.
func TestTheTotalsAreWhatThePassesSaw(t *testing.T) {
	const every = 10 * time.Minute
	const noPass = ""
	states := rapid.SampledFrom([]string{
		noPass, "working", "in-tool", "idle", "blocked", "throttled", "dead", "stopped", "stalled", "unknown",
	})
	files := newFiles(t)
	rapid.Check(t, func(t *rapid.T) {
		want := map[Column]time.Duration{}
		var watch rule.Watch
		var log string
		state := "idle"
		for now := evening.Add(-3 * time.Hour); !now.After(morning); now = now.Add(every) {
			if rapid.IntRange(0, 7).Draw(t, "change") == 7 {
				state = states.Draw(t, "state")
			}
			if state == noPass {
				continue
			}
			gap := ""
			if now.Sub(watch.Checked) > every && watch.State != "" {
				gap = `,"unwatched_since":"` + watch.Checked.Format(time.RFC3339) + `"`
			} else if watch.State != "" && now.After(evening) {
				want[columnOf(watch.State)] += every
			}
			if gap != "" || state != watch.State || now.Sub(watch.Logged) >= time.Hour {
				log += line(now.Format("15:04"), "a", "state", state, gap)
				watch.Logged = now
			}
			watch.State, watch.Checked = state, now
		}

		rotatedNear := rapid.IntRange(0, len(log)).Draw(t, "rotation")
		cut := strings.LastIndex(log[:rotatedNear], "\n") + 1
		err := errors.Join(
			os.WriteFile(files.Log+".1", []byte(log[:cut]), 0o600),
			os.WriteFile(files.Log, []byte(log[cut:]), 0o600),
			files.Save("a", rule.Record{Watch: watch}),
		)
		if err != nil {
			t.Fatal(err)
		}

		r, err := Read(files, Query{From: evening, To: morning, Expected: []cellyaml.Role{"a"}})
		want[Unwatched] = morning.Sub(evening)
		for _, column := range allColumns() { // Unwatched is the last.
			if got := r.Cells[0].Time[column]; got != want[column] || err != nil || r.Assumed {
				t.Fatalf("%s for %v, want %v (%v)\n%s", column, got, want[column], err, log)
			}
			want[Unwatched] -= want[column]
		}
	})
}

func TestTheWorstWeekOfThirtyCellsIsKept(t *testing.T) {
	files, evidence := newFiles(t), []string{strings.Repeat("e", 360)}
	write := func(l store.Line) {
		l.Time, l.Role = evening.Add(123456789), cellyaml.Role(strings.Repeat("r", 24))
		testenv.Must(t, files.Append(l))
	}
	// One cell's hour: a change at each pass, then three remedies and two notices.
	for range 30 {
		write(store.Line{Kind: store.State, State: "working"})
		write(store.Line{Kind: store.State, State: "idle"})
	}
	write(store.Line{Kind: store.State, State: "stalled", Action: rule.Ping, Evidence: evidence})
	for _, action := range []rule.Action{rule.Ping, rule.Interrupt, rule.Respawn} {
		for _, kind := range []store.Kind{store.Ruling, store.Outcome} {
			write(store.Line{Kind: kind, State: "stalled", Action: action, Origin: rule.ByWatchdog, Evidence: evidence})
		}
	}
	for range 2 {
		write(store.Line{Kind: store.Notice, State: "stalled", Notice: rule.NoticeRespawned, Message: evidence[0]})
	}
	hour, err := os.Stat(files.Log)
	testenv.Must(t, err)
	week := hour.Size() * 30 * 7 * 24
	t.Logf("the week takes %d MB", week>>20)

	rotated := func(size int64) bool {
		testenv.Must(t, os.Truncate(files.Log, size))
		write(store.Line{Kind: store.Hold})
		_, err := os.Stat(files.Log + ".1")
		return err == nil
	}
	if rotated(week) || !rotated(store.RotateAt) {
		t.Errorf("the log must hold %d bytes, and no more than %d", week, store.RotateAt)
	}
}
