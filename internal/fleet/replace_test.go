package fleet_test

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/testenv"
)

func TestALaneGoesQuietIsPingedAndIsReplaced(t *testing.T) {
	r := newFleetRun(t, oneLane)
	r.withForge().open("lane/a", "acme/app", r.dated("{-3h}"))
	head := r.sh("-3h", addWorktree+`
		cd tree
		echo staged >staged
		git add staged
		echo two >file
		git rev-parse HEAD`)
	replace := []string{"replace", "a", "--session", "Second [two]", "--stopped", "--announce-cmd", "cat >>announced"}
	r.age("tree/staged", time.Hour)
	r.mustBe("a", "MOVING")
	testenv.MustSay(t, r.fleet(1, replace...), "worktree: moved (uncommitted "+r.Path("tree/file"))

	r.age("tree/file", time.Hour)
	r.age("tree/staged", 2*time.Hour) // A plain "git status" would now refresh the index.
	worktree := r.Snapshot("tree", "repos")
	r.mustBe("a", "HUNG-CANDIDATE")
	testenv.MustSay(t, r.fleet(1, replace...), "no ping is unanswered")
	testenv.MustSay(t, r.fleet(1, "ping", "a"), "not a cell on this machine")
	testenv.MustSay(t, r.fleet(1, "ping", "a", "--via", "echo no route >&2; false"), "was not pinged", "no route")
	r.fleet(0, "ping", "a", "--via", `echo "$SWARPH_SESSION: $SWARPH_MESSAGE" >sent`)
	testenv.MustSay(t, r.Read("sent"), "First [one]: heartbeat now")
	testenv.MustSay(t, r.fleet(1, "ping", "a", "--sent"), "already pinged")
	r.pingedAgo("-5m")
	testenv.MustSay(t, r.fleet(1, replace...), "less than a cycle")

	r.pingedAgo("-15m")
	pinged := gjson.Get(r.Read("run/monitor.jsonl"), "time").Str
	r.mustBe("a", "HUNG")
	records := r.Snapshot("run")
	testenv.MustSay(t, r.fleet(1, replace[:4]...), "give --stopped")
	testenv.MustSay(t, r.fleet(0, append(replace, "--dry-run")...), "# Brief for a-2", "HUNG RULING — a", "succeeds=a")
	if diff := cmp.Diff(records, r.Snapshot("run")); diff != "" {
		t.Fatalf("a refusal or a dry run wrote:\n%s", diff)
	}

	r.fleet(0, replace...)
	last := r.dated("{-2h} | working | the parser | half done")
	testenv.MustSay(t, r.Read("run/escalations.md"),
		"## HUNG RULING — a\n", last, "m, against a threshold of 25m", "pull-requests: still", "worktree: still",
		"Pinged: "+pinged, "read=1 of 1", "--stopped", "prove this wrong", ": a-2\n")
	testenv.MustSay(t, r.Read("run/briefs/a-2.md"),
		"the lexer", last, "lane/a", r.Path("tree"), strings.TrimSpace(head), "dirty", "tree/staged",
		"#100 A change", "opus", "Make no second worktree", `told "heartbeat now"`, "HUNG RULING")
	testenv.MustSay(t, r.Read("run/registry.md"), "| a | First [one] |\n", "| a-2 | Second [two] | succeeds=a |\n")
	testenv.MustSay(t, r.Read("announced"), "a (First [one]) is replaced by a-2 (Second [two])")
	r.mustBe("a", "RETIRED")
	successor := r.mustBe("a-2", "ACTIVE")
	if successor.Get("branch").Str != "lane/a" || successor.Get("pinged").Exists() {
		t.Error(successor)
	}

	r.fleet(0, "hb", "a-2", "waiting", "the parser")
	testenv.MustSay(t, r.Read("run/heartbeats/a.md"), last+"\n", "| waiting | the parser\n")
	r.mustBe("a-2", "WAITING")
	if diff := cmp.Diff(worktree, r.Snapshot("tree", "repos")); diff != "" {
		t.Errorf("the worktree or its index changed:\n%s", diff)
	}
}

func TestALaneThatAnswersDuringReplacesCensusIsNotReplaced(t *testing.T) {
	r := hungLane(t)
	heartbeat := "cd " + r.Root + "; " + testenv.Binary(t) + " fleet hb a working back"
	answer := r.Script("answer", heartbeat+`; exec git-upload-pack "$@"`)
	r.sh("-0m", "git -C repos/app config remote.origin.uploadpack "+answer)
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--session", "s", "--stopped"), "no longer HUNG")
}

func TestSuccessorsThatFleetsMakeByHand(t *testing.T) {
	r := hungLane(t)
	r.sh("-0m", r.dated("echo '| {-1h} | a-2 | Second [two] | replaces a |' >>run/registry.md"))
	r.mustBe("a-2", "NO-HEARTBEAT")
	r.sh("-0m", r.dated("echo '{-1m} | working | in the first file' >>run/heartbeats/a.md"))
	r.mustBe("a-2", "ACTIVE")
	r.fleet(0, "hb", "a-2", "working", "in a file of its own")
	testenv.MustSay(t, r.fleet(0, "census"), "a is retired, but has written since a-2 succeeded it")
}

func TestASuccessorThatBeganBeforeItsRowIsStillTheOnlyOne(t *testing.T) {
	r := hungLane(t)
	replace := []string{"replace", "a", "--session", "Second [two]", "--stopped"}
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--session", "Renamed [one]", "--stopped"), "that session is lane a")
	registry := r.Read("run/registry.md")
	r.fleet(0, replace...)
	r.Write("run/registry.md", registry)
	r.fleet(0, "hb", "a-2", "start", "the brief")
	r.fleet(0, replace...)
	got := r.Read("run/registry.md")
	rulings := strings.Count(r.Read("run/escalations.md"), "RULING")
	if !strings.HasSuffix(got, "| a-2 | Second [two] | succeeds=a |\n") || rulings != 1 {
		t.Error(got)
	}
}

func TestASuccessorDoesNotInheritABadLine(t *testing.T) {
	r := hungLane(t)
	r.sh("-0m", r.dated("echo '{-1h} | oops' >>run/heartbeats/a.md; touch -t 202001010000 run/heartbeats/a.md"))
	r.pingedACycleAgo("a")
	r.fleet(0, "replace", "a", "--session", "s", "--stopped")
	r.mustBe("a-2", "ACTIVE")
}

func TestAnInterruptedReplacementCompletesWithOneSuccessor(t *testing.T) {
	r := hungLane(t)
	r.Write("run/reports/a-2.md", "a name that has been used")
	replace := func(code int, announce string) string {
		return r.fleet(code, "replace", "a", "--session", "Second [two]", "--stopped", "--announce-cmd", announce)
	}
	r.Write("run/briefs", "a file in the way")
	testenv.MustSay(t, replace(2, "true"), "run the same command again")
	testenv.Must(t, os.Remove(r.Path("run/briefs")))
	replace(-1, "kill -9 $PPID")
	replace(2, "false")
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() { replace(0, `echo "$SWARPH_SUCCESSOR" >>announced`) })
	}
	all.Wait()
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--session", "Third", "--stopped"), "already been replaced by a-3")
	testenv.MustSay(t, r.Read("run/briefs/a-3.md"), "HUNG RULING")
	rulings := strings.Count(r.Read("run/escalations.md"), "HUNG RULING")
	rows := strings.Count(r.Read("run/registry.md"), "succeeds=")
	if rulings != 1 || rows != 1 || r.Read("announced") != "a-3\n" {
		t.Errorf("%d rulings, %d rows, announced %q", rulings, rows, r.Read("announced"))
	}

	// A successor that never heartbeats ages from its row, and is replaced in turn.
	registry := r.Read("run/registry.md")
	r.Write("run/registry.md", r.dated("| {-9h} | a | First [one] |\n| {-1h} | a-3 | Second [two] | succeeds=a |\n"))
	testenv.MustSay(t, r.fleet(1, "census"), "a-3's row is older than the ruling", "no heartbeat of its own")
	r.pingedACycleAgo("a-3")
	r.fleet(0, "register", "b", "Busy [three]")
	testenv.MustSay(t, r.fleet(1, "replace", "a-3", "--session", "[three]", "--stopped"), "that session is lane b")
	testenv.MustSay(t, r.fleet(0, "replace", "a-3", "--session", "Fourth", "--stopped"), "replaced by a-4")
	testenv.MustSay(t, registry, "| a-3 | Second [two] | succeeds=a |")
}

func TestALaneThatIsALocalCell(t *testing.T) {
	r, w := localLane(t, claude.Busy)
	r.mustBe("a", "HUNG-CANDIDATE")

	w.Server.Run("copy-mode", "-t", "a:")
	testenv.MustSay(t, r.fleet(1, "ping", "a"), "copy mode")
	w.Server.Run("copy-mode", "-q", "-t", "a:")
	r.fleet(0, "ping", "a")
	testenv.Eventually(t, "the ping is typed", func() bool { return cmp.Equal(w.Typed(), []string{"heartbeat now"}) })
	r.pingedAgo("-16m")

	testenv.MustSay(t, r.fleet(1, "replace", "a", "--session", "s", "--stopped"), "give --stop to end it")
	r.fleet(0, "replace", "a", "--session", "s", "--stop", "--dry-run")
	if !w.Client.Alive() {
		t.Fatal("stopped too soon")
	}
	ruling := r.fleet(0, "replace", "a", "--session", "s", "--stop")
	testenv.MustSay(t, ruling, "its cell is marked as replaced, and its client")
	w.Server.Kill()
	testenv.MustSay(t, w.Swarph(".", "status", "a").Stdout, "replaced")
	w.Output(".", testenv.Binary(t), "watchdog", "release", "--all")
	w.Expect("stopped none 0")
	if w.Client.Alive() {
		t.Error("the predecessor lives on")
	}
}
