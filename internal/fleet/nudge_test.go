package fleet_test

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/test/testenv"
)

const toFile = `echo "$SWARPH_LANE: $SWARPH_MESSAGE" >>sent`

// mustNudge checks the lane, kind and outcome of each message of one run.
func (r *fleetRun) mustNudge(code int, want string, flags ...string) string {
	r.t.Helper()
	printed := r.fleet(code, append([]string{"nudge", "--json"}, flags...)...)
	var got []string
	for _, m := range gjson.Get(printed, "messages").Array() {
		got = append(got, m.Get("lane").Str+" "+m.Get("kind").Str+" "+m.Get("outcome").Str)
	}
	if strings.Join(got, ", ") != want {
		r.t.Fatalf("want %q:\n%s", want, printed)
	}
	return printed
}

func TestNudgeSendsWhatIsDueInTheAwkwardRunOnce(t *testing.T) {
	r, _ := awkwardRun(t)
	before := r.Snapshot("run")
	plan := r.fleet(0, "nudge", "--via", toFile, "--dry-run")
	testenv.MustSay(t, plan, "quiet     ping       would send  heartbeat now")
	if diff := cmp.Diff(before, r.Snapshot("run")); diff != "" {
		t.Fatalf("a dry run wrote:\n%s", diff)
	}
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { r.fleet(0, "nudge", "--via", toFile) })
	}
	both.Wait()
	const cleared = "acme/app#8 merged at 2026-01-01T00:00:00Z, acme/app#10 closed at 2026-01-02T00:00:00Z"
	want := r.dated(`freed: what you wait for has cleared (` + cleared + `); heartbeat, and carry on
overdue: heartbeat now
pusher: lane pusher has had no heartbeat since {-2h}; write one now, and carry on
quiet: heartbeat now
reporter: lane reporter has had no heartbeat since {-2h}; write one now, and carry on
reviewed: lane reviewed has had no heartbeat since {-2h}; write one now, and carry on
skewed: heartbeat now
`)
	if diff := cmp.Diff(want, r.Read("sent")); diff != "" {
		t.Error(diff)
	}
	after := r.Snapshot("run")
	after[r.Path("run/monitor.jsonl")] = before[r.Path("run/monitor.jsonl")]
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("it wrote more than its own log:\n%s", diff)
	}
}

func TestEachWaitIsToldOnceAndALaneThatIgnoresItIsPinged(t *testing.T) {
	r := newFleetRun(t, oneLane+"{-110m} | waiting | review | #8\n")
	r.withForge()
	beat := func(line string) { r.Write("run/heartbeats/a.md", r.Read("run/heartbeats/a.md")+r.dated(line)+"\n") }
	r.mustNudge(0, "a unblocked sent", "--via", toFile)
	beat("{-100m} | waiting | review | still #8")
	r.mustNudge(0, "", "--via", toFile)
	beat("{-90m} | waiting | review | and #10")
	r.mustNudge(0, "a unblocked sent", "--via", toFile)
	beat("{-80m} | working | t\n{-70m} | waiting | review | #8 #10")
	r.mustNudge(0, "a unblocked sent", "--via", toFile)
	r.pingedAgo("-32m")
	r.mustNudge(0, "a ping sent", "--via", toFile)
	r.pingedAgo("-16m")
	r.mustBe("a", "HUNG")
}

func TestEachSilenceGetsOneReminder(t *testing.T) {
	r := recordsOnly(t, "a: {-2h} | working | t")
	r.Write("run/reports/a.md", "")
	testenv.MustSay(t, r.mustNudge(1, "a reminder not sent"), "give --via")
	testenv.MustSay(t, r.mustNudge(1, "a reminder not sent", "--via", "echo no route >&2; false"), "no route")
	r.mustNudge(0, "a reminder sent", "--via", toFile)
	printed := r.fleet(0, "nudge", "--via", toFile)
	if printed != "" {
		t.Errorf("cron would mail %q", printed)
	}
	testenv.MustSay(t, r.fleet(0, "census"), "    reminded ")
	r.Write("run/heartbeats/a.md", r.dated("{-1h} | working | t\n"))
	r.mustNudge(0, "a reminder sent", "--via", toFile)
	r.age("run/reports/a.md", time.Hour)
	r.mustNudge(0, "a ping sent", "--via", toFile)
	testenv.MustSay(t, r.fleet(1, "ping", "a", "--sent"), "already pinged")
}

func TestWhatCouldNotBeRecordedIsNotSent(t *testing.T) {
	r := recordsOnly(t, "a: {-2h} | working | t")
	testenv.Must(t, os.Chmod(r.Write("run/monitor.jsonl", ""), 0o444))
	got := testenv.Run(t, r.Unprivileged(r.Command(".", testenv.Binary(t), "fleet", "nudge", "--via", toFile)))
	_, err := os.Stat(r.Path("sent"))
	if err == nil || got.Code != 2 || !strings.Contains(got.Stderr, "monitor.jsonl cannot be written") {
		t.Errorf("%+v, %v", got, err)
	}
}
