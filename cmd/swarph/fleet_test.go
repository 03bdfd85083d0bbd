package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/fleet"
	"swarph/internal/testenv"
)

func awkwardRun(t *testing.T) (*fleetRun, *forgeStandIn) {
	files, err := os.ReadFile(testenv.Source("testdata/fleet/awkward-run.txtar"))
	testenv.Must(t, err)
	r := newFleetRun(t, string(files))
	forge := r.withForge()
	forge.open("lane/hung", "acme/app", r.dated("{-3h}"))
	forge.open("lane/hung", "stranger/app", r.dated("{-1m}"))
	for i := range 230 {
		forge.open(fmt.Sprint("other/", i), "acme/app", r.dated("{-1m}"))
	}
	forge.open("lane/reviewed", "acme/app", r.dated("{-4m}"))
	r.sh("-3h", "cd repos/app; git worktree add -q -b lane/hung ../../hung; git push -q origin lane/hung main:nobodys")
	r.sh("-4m", "git clone -q remote.git elsewhere; cd elsewhere; git commit -q --allow-empty -m more; git push -q origin HEAD:lane/pusher")
	for _, lane := range []string{"hung", "a-lane-with-no-assignment-and-a-very-long-name"} {
		r.fleet(0, "ping", lane, "--sent")
		r.pingedAgo("-16m")
	}
	return r, forge
}

func TestTheAwkwardRun(t *testing.T) {
	r, forge := awkwardRun(t)
	before := snapshot(r.Machine, "repos", "hung", "run")
	forge.requests = nil
	census := gjson.Parse(r.fleet(1, "census", "--json"))
	var got strings.Builder
	for _, lane := range census.Get("lanes").Array() {
		fmt.Fprint(&got, lane.Get("lane"), " ", lane.Get("class"), " ", lane.Get("malformed"))
		for _, result := range lane.Get("artifacts.#.result").Array() {
			fmt.Fprint(&got, " ", result)
		}
		fmt.Fprintln(&got)
	}
	if diff := cmp.Diff(r.Read("classes"), got.String()); diff != "" {
		t.Errorf("lane, class, malformed lines and artifact reads:\n%s", diff)
	}
	for _, class := range fleet.Classes() {
		mustSay(t, got.String(), " "+string(class)+" ")
	}
	if n := strings.Count(strings.Join(forge.requests, " "), "pulls?"); n != 3 {
		t.Errorf("three pages took %d requests", n)
	}
	mustSay(t, r.fleet(1, "census"),
		"lanes read=22 of 22\n", "\na-lane-with-no-assignment-and-a-very-long-name  HUNG-CANDIDATE",
		"stray has a heartbeat file but no registry row", "quiet and waits are both on branch lane/quiet: queue.md:",
		"1 of its 4 branches: nobodys", "231 of its 233 open pull requests: #101 (lane/hung)", "#331 (other/229)",
		"swarph fleet ping quiet --sent", "swarph fleet replace hung --session")
	if diff := cmp.Diff(before, snapshot(r.Machine, "repos", "hung", "run")); diff != "" {
		t.Errorf("the census changed files:\n%s", diff)
	}
	r.mustBe("hung", "ACTIVE", "--stale", "200")
	r.mustBe("hung", "HUNG-CANDIDATE", "--offline")
	r.mustBe("freed", "BLOCKED", "--offline")
}

const oneLane = `
-- fleet.config.json --
{"logRoot": "run", "repoRoot": "repos", "defaultBase": "main", "forge": {"kind": "github", "owner": "acme"},
 "lanes": [{"name": "a", "repo": "app", "model": "opus"}]}
-- run/registry.md --
| {-9h} | a | First [one] |
-- run/queue.md --
## Assignments
| {-9h} | #3 | a | lane/a |
-- run/heartbeats/a.md --
{-5h} | delivered | the lexer
{-2h} | working | the parser | half done
`

// hungLane has lane a ready to be replaced, in a fleet with no forge and no gh.
func hungLane(t *testing.T) *fleetRun {
	r := newFleetRun(t, strings.Replace(oneLane, `"forge"`, `"ignored"`, 1))
	r.Script("bin/gh", "touch ~/gh-ran")
	t.Cleanup(func() {
		if _, err := os.Stat(r.Path("home/gh-ran")); err == nil {
			t.Error("gh ran for a fleet with no forge")
		}
	})
	r.fleet(0, "ping", "a", "--sent")
	r.pingedAgo("-16m")
	r.mustBe("a", "HUNG")
	return r
}

func TestALaneGoesQuietIsPingedAndIsReplaced(t *testing.T) {
	r := newFleetRun(t, oneLane)
	r.withForge().open("lane/a", "acme/app", r.dated("{-3h}"))
	head := r.sh("-3h", "cd repos/app; git worktree add -q -b lane/a ../../tree; cd ../../tree; echo staged >staged; git add staged; echo two >file; git rev-parse HEAD")
	replace := []string{"replace", "a", "--session", "Second [two]", "--stopped", "--announce-cmd", "cat >>announced"}
	r.age("tree/staged", time.Hour)
	r.mustBe("a", "MOVING")
	mustSay(t, r.fleet(1, replace...), "worktree: moved (uncommitted "+r.Path("tree/file"))

	r.age("tree/file", time.Hour)
	worktree := snapshot(r.Machine, "tree", "repos")
	r.mustBe("a", "HUNG-CANDIDATE")
	mustSay(t, r.fleet(1, replace...), "no ping is unanswered")
	mustSay(t, r.fleet(1, "ping", "a"), "not a cell on this machine")
	mustSay(t, r.fleet(1, "ping", "a", "--via", "echo no route >&2; false"), "was not pinged", "no route")
	r.fleet(0, "ping", "a", "--via", `echo "$SWARPH_SESSION: $SWARPH_MESSAGE" >sent`)
	mustSay(t, r.Read("sent"), "First [one]: heartbeat now")
	mustSay(t, r.fleet(1, "ping", "a", "--sent"), "already pinged")
	r.pingedAgo("-14m")
	mustSay(t, r.fleet(1, replace...), "less than a cycle")

	r.pingedAgo("-15m")
	r.mustBe("a", "HUNG")
	records := snapshot(r.Machine, "run")
	mustSay(t, r.fleet(1, replace[:4]...), "give --stopped")
	mustSay(t, r.fleet(0, append(replace, "--dry-run")...), "# Brief for a-2", "HUNG RULING — a", "succeeds=a")
	if diff := cmp.Diff(records, snapshot(r.Machine, "run")); diff != "" {
		t.Fatalf("a refusal or a dry run wrote:\n%s", diff)
	}

	r.fleet(0, replace...)
	last := r.dated("{-2h} | working | the parser | half done")
	mustSay(t, r.Read("run/escalations.md"), "## HUNG RULING — a\n", last, "2h00m, against a threshold of 25m", "pull-requests: still",
		"worktree: still", "Pinged: "+r.dated("{-15m}"), "read=1 of 1", "--stopped", "prove this wrong", ": a-2\n")
	mustSay(t, r.Read("run/briefs/a-2.md"), "the lexer", last, "lane/a", r.Path("tree"), strings.TrimSpace(head), "dirty", "tree/staged",
		"#100 A change", "opus", "Make no second worktree", "HUNG RULING")
	mustSay(t, r.Read("run/registry.md"), "| a | First [one] |\n", "| a-2 | Second [two] | succeeds=a |\n")
	mustSay(t, r.Read("announced"), "a (First [one]) is replaced by a-2 (Second [two])")
	r.mustBe("a", "RETIRED")
	if successor := r.mustBe("a-2", "ACTIVE"); successor.Get("branch").Str != "lane/a" || successor.Get("pinged").Exists() {
		t.Error(successor)
	}

	r.fleet(0, "hb", "a-2", "waiting", "the parser")
	mustSay(t, r.Read("run/heartbeats/a.md"), last+"\n", "| waiting | the parser\n")
	r.mustBe("a-2", "WAITING")
	if diff := cmp.Diff(worktree, snapshot(r.Machine, "tree", "repos")); diff != "" {
		t.Errorf("the worktree or its index changed:\n%s", diff)
	}
}

func TestAnyChangeAnswersAPing(t *testing.T) {
	for name, answer := range map[string]func(*fleetRun){
		"prose in the file":       func(r *fleetRun) { r.sh("-0m", "echo still here >>run/heartbeats/a.md") },
		"a push of an old commit": func(r *fleetRun) { r.sh("-0m", "git -C repos/app push -q origin main:lane/a") },
		"a report, since stale": func(r *fleetRun) {
			r.pingedAgo("-60m")
			r.age(r.Write("run/reports/a.md", ""), 40*time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := hungLane(t)
			answer(r)
			r.mustBe("a", "HUNG-CANDIDATE")
			r.fleet(0, "ping", "a", "--sent")
		})
	}
}

func TestWhatCannotBeReadBarsHung(t *testing.T) {
	for name, script := range map[string]string{
		"the remote is gone":        "rm -r remote.git",
		"the clone is not one":      "rm -rf repos/app/.git; git init -q; git remote add origin remote.git",
		"a report from the future":  "mkdir run/reports; touch -t 209901010000 run/reports/a.md",
		"a moved worktree":          "git -C repos/app worktree add -q -b lane/a ../../tree; mv tree elsewhere",
		"a note in the branch cell": "printf '```\\n# not a heading\\n```\\n| - | #4 | a | lane/b (PR 5) |\\n' >>run/queue.md",
		"a slip in the lane cell":   "echo '| | #4 | A | lane/b |' >>run/queue.md",
		"a broken worktree":         "git -C repos/app worktree add -q -b lane/a ../../tree; echo junk >repos/app/.git/worktrees/tree/index",
	} {
		t.Run(name, func(t *testing.T) {
			r := hungLane(t)
			r.sh("-3h", script)
			mustSay(t, r.mustBe("a", "HUNG-CANDIDATE").Get("artifacts.#.result").Raw, "unread")
		})
	}
}

func TestWorkIsSeenWhateverStateTheWorktreeIsIn(t *testing.T) {
	for name, script := range map[string]string{
		"in mid-rebase": "git rebase -q --root --exec false || echo two >file",
		"detached":      "git checkout -q --detach; git commit -q --allow-empty -m x; git checkout -q HEAD^; echo two >file",
		"made again":    "cd ..; rm -r tree; git -C repos/app worktree add -qf ../../again lane/a; echo two >again/file",
		"nested":        "git clone -q ../remote.git lib; echo two >lib/file; touch -t 202001010000 lib",
	} {
		t.Run(name, func(t *testing.T) {
			r := hungLane(t)
			r.sh("-3h", "git -C repos/app worktree add -q -b lane/a ../../tree; cd tree; "+script)
			r.mustBe("a", "MOVING")
		})
	}
}

func TestWorkThatWasStashedStillAnswersThePing(t *testing.T) {
	r := hungLane(t)
	r.sh("-3h", "git -C repos/app worktree add -q -b lane/a ../../tree; rm run/monitor.jsonl")
	r.fleet(0, "ping", "a", "--sent")
	r.pingedAgo("-16m")
	r.mustBe("a", "HUNG")
	r.sh("-0m", "cd tree; echo two >file; git stash -q")
	r.mustBe("a", "HUNG-CANDIDATE")
}

func TestAPingBeforeTheSilenceStillGetsAWholeCycle(t *testing.T) {
	r := hungLane(t)
	r.pingedAgo("-100m")
	r.mustBe("a", "HUNG-CANDIDATE", "--stale", "110")
	r.mustBe("a", "HUNG", "--stale", "100")
}

func TestALaneThatAnswersDuringReplacesCensusIsNotReplaced(t *testing.T) {
	r := hungLane(t)
	answer := r.Script("answer", "cd "+r.Root+"; "+testenv.Binary(t)+` fleet hb a working back; exec git-upload-pack "$@"`)
	r.sh("-0m", "git -C repos/app config remote.origin.uploadpack "+answer)
	mustSay(t, r.fleet(1, "replace", "a", "--session", "s", "--stopped"), "no longer HUNG")
}

func TestSuccessorsThatFleetsMakeByHand(t *testing.T) {
	r := hungLane(t)
	r.sh("-0m", r.dated("echo '| {-1h} | a-2 | Second [two] | replaces a |' >>run/registry.md"))
	r.mustBe("a-2", "NO-HEARTBEAT")
	r.sh("-0m", r.dated("echo '{-1m} | working | in the first file' >>run/heartbeats/a.md"))
	r.mustBe("a-2", "ACTIVE")
	r.fleet(0, "hb", "a-2", "working", "in a file of its own")
	mustSay(t, r.fleet(0, "census"), "a is retired, but has written since a-2 succeeded it")
}

func TestASuccessorThatBeganBeforeItsRowIsStillTheOnlyOne(t *testing.T) {
	r := hungLane(t)
	replace := []string{"replace", "a", "--session", "Second [two]", "--stopped"}
	mustSay(t, r.fleet(1, "replace", "a", "--session", "Renamed [one]", "--stopped"), "that session is lane a")
	registry := r.Read("run/registry.md")
	r.fleet(0, replace...)
	r.Write("run/registry.md", registry)
	r.fleet(0, "hb", "a-2", "start", "the brief")
	r.fleet(0, replace...)
	if got := r.Read("run/registry.md"); !strings.HasSuffix(got, "| a-2 | Second [two] | succeeds=a |\n") || strings.Count(r.Read("run/escalations.md"), "RULING") != 1 {
		t.Error(got)
	}
}

func TestASuccessorDoesNotInheritABadLine(t *testing.T) {
	r := hungLane(t)
	r.sh("-0m", r.dated("echo '{-1h} | oops' >>run/heartbeats/a.md; touch -t 202001010000 run/heartbeats/a.md"))
	r.fleet(0, "ping", "a", "--sent")
	r.pingedAgo("-16m")
	r.fleet(0, "replace", "a", "--session", "s", "--stopped")
	r.mustBe("a-2", "ACTIVE")
}

func TestARenamedRepositoryKeepsItsPullRequests(t *testing.T) {
	r := newFleetRun(t, oneLane)
	r.withForge().pulls = []string{r.dated(`{"number":1,"updated_at":"{-1m}","head":{"ref":"lane/a","repo":{"full_name":"new/app"}},"base":{"repo":{"full_name":"new/app"}}}`)}
	r.mustBe("a", "MOVING")
}

func TestAFailingForgeBarsHungAndClearsNothing(t *testing.T) {
	answer := func(status int, message string) func(http.ResponseWriter, *http.Request) bool {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/pulls") && r.URL.Query().Get("page") == "" {
				return false // The first page is fine, so half a list is on offer.
			}
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"message":%q}`, message)
			return true
		}
	}
	for why, fail := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"Bad credentials":         answer(http.StatusUnauthorized, "Bad credentials"),
		"API rate limit exceeded": answer(http.StatusForbidden, "API rate limit exceeded"),
		"no answer within 5s": func(_ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		},
	} {
		t.Run(why, func(t *testing.T) {
			r := newFleetRun(t, oneLane+"{-1h} | waiting | review | #8\n")
			forge := r.withForge()
			for range 101 {
				forge.open("other", "acme/app", r.dated("{-1m}"))
			}
			r.fleet(0, "ping", "a", "--sent")
			r.pingedAgo("-16m")
			r.mustBe("a", "HUNG")
			forge.failWith(fail)
			lane := r.mustBe("a", "WAITING-STALE", "--deadline", "5")
			mustSay(t, lane.Get(`artifacts.#(result=="unread").detail`).Str, why)
			mustSay(t, lane.Get(`blockers.#(status=="unknown").detail`).Str, why)
		})
	}
}

func TestALaneWithFreshHeartbeatsWaitsOnAMergedPullRequest(t *testing.T) {
	r := newFleetRun(t, oneLane)
	forge := r.withForge()
	r.fleet(0, "hb", "a", "waiting", "#3", "on", "PR #8")
	r.fleet(0, "hb", "a", "waiting", "#3", "still")
	r.mustBe("a", "UNBLOCKED")

	r.fleet(0, "hb", "a", "blocked", "#3", "https://github.com/acme/app/pull/8,PR#7, app#9, ACME/app#10 (#11) #12 #404 #fff #12ab https://other.example/acme/app/pull/8")
	r.mustBe("a", "BLOCKED")
	want := `[["acme/app#8","cleared"],["acme/app#7","pending"],["acme/app#9","closed unmerged"],["acme/app#10","cleared"],` +
		`["acme/app#11","pending"],["acme/app#12","cleared"],["acme/app#404","unknown"],["other.example/acme/app#8","unknown"]]`
	if got := gjson.Get(r.fleet(1, "blockers", "a", "--json"), "blockers.#.[reference,status]").Raw; got != want {
		t.Error(got)
	}

	r.fleet(0, "hb", "a", "working", "#3")
	r.fleet(0, "hb", "a", "waiting", "#7")
	mustSay(t, r.fleet(0, "blockers", "a"), "acme/app#7  pending")
	mustSay(t, r.fleet(0, "blockers", "a", "--repo", "../../user"), "is not a repository")
	if asked := strings.Join(forge.requests, " "); strings.Contains(asked, "user") || strings.Contains(asked, "issues/3 ") {
		t.Error(asked)
	}
}

func TestAnInterruptedReplacementCompletesWithOneSuccessor(t *testing.T) {
	r := hungLane(t)
	r.Write("run/reports/a-2.md", "a name that has been used")
	replace := func(code int, announce string) string {
		return r.fleet(code, "replace", "a", "--session", "Second [two]", "--stopped", "--announce-cmd", announce)
	}
	r.Write("run/briefs", "a file in the way")
	mustSay(t, replace(2, "true"), "run the same command again")
	testenv.Must(t, os.Remove(r.Path("run/briefs")))
	replace(-1, "kill -9 $PPID")
	replace(2, "false")
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() { replace(0, `echo "$SWARPH_SUCCESSOR" >>announced`) })
	}
	all.Wait()
	mustSay(t, r.fleet(1, "replace", "a", "--session", "Third", "--stopped"), "already been replaced by a-3")
	rulings, rows := strings.Count(r.Read("run/escalations.md"), "HUNG RULING"), strings.Count(r.Read("run/registry.md"), "succeeds=")
	if rulings != 1 || rows != 1 || r.Read("announced") != "a-3\n" || !strings.Contains(r.Read("run/briefs/a-3.md"), "HUNG RULING") {
		t.Errorf("%d rulings, %d rows, announced %q", rulings, rows, r.Read("announced"))
	}

	// A successor that never heartbeats ages from its row, and is replaced in turn.
	registry := r.Read("run/registry.md")
	r.Write("run/registry.md", r.dated("| {-9h} | a | First [one] |\n| {-1h} | a-3 | Second [two] | succeeds=a |\n"))
	mustSay(t, r.fleet(1, "census"), "a-3's row is older than the ruling", "no heartbeat of its own")
	r.fleet(0, "ping", "a-3", "--sent")
	r.pingedAgo("-16m")
	r.fleet(0, "register", "b", "Busy [three]")
	mustSay(t, r.fleet(1, "replace", "a-3", "--session", "[three]", "--stopped"), "that session is lane b")
	mustSay(t, r.fleet(0, "replace", "a-3", "--session", "Fourth", "--stopped"), "replaced by a-4")
	mustSay(t, registry, "| a-3 | Second [two] | succeeds=a |")
}

func TestALaneThatIsALocalCell(t *testing.T) {
	w := newWatched(t, claude.Busy)
	r := &fleetRun{Machine: w.With("FLEET_CONFIG=fleet.json"), t: t, start: time.Now()}
	r.Write("fleet.json", `{"logRoot":"run"}`)
	r.Write("run/heartbeats/a.md", r.dated("{-2h} | working | the parser\n"))
	r.mustBe("a", "MOVING", "--stale", "90")
	r.mustBe("a", "HUNG-CANDIDATE")

	w.server.Run("copy-mode", "-t", "a:")
	mustSay(t, r.fleet(1, "ping", "a"), "copy mode")
	w.server.Run("copy-mode", "-q", "-t", "a:")
	r.fleet(0, "ping", "a")
	testenv.Eventually(t, "the ping is typed", func() bool { return cmp.Equal(w.typed(), []string{"heartbeat now"}) })
	r.pingedAgo("-16m")

	mustSay(t, r.fleet(1, "replace", "a", "--session", "s", "--stopped"), "give --stop to end it")
	r.fleet(0, "replace", "a", "--session", "s", "--stop", "--dry-run")
	if !w.client.Alive() {
		t.Fatal("stopped too soon")
	}
	mustSay(t, r.fleet(0, "replace", "a", "--session", "s", "--stop"), "its cell is on hold, and its client")
	w.server.Run("kill-server")
	if mustSay(t, w.expect("dead none 0"), "on hold"); w.client.Alive() {
		t.Error("the predecessor lives on")
	}
}

func TestConcurrentWriters(t *testing.T) {
	r := newFleetRun(t, "-- fleet.config.json --\n{\"logRoot\":\"run\"}")
	r.Write("run/heartbeats/a.md", "no final newline")
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			r.fleet(0, "hb", "a", "working", fmt.Sprint("task ", i), strings.Repeat("long ", 4000))
			r.fleet(0, "register", fmt.Sprint("b", i), fmt.Sprint("session ", i))
			r.Swarph(".", "fleet", "assign", fmt.Sprint("b", i), "--issue", "1", "--branch", "contested")
		})
	}
	all.Wait()
	mustSay(t, r.fleet(0, "validate", "run"), "checked 41 file(s); 0 invalid line(s)")
	mustSay(t, r.fleet(0, "census"), "lanes read=41 of 41")
	if lines, held := strings.Count(r.Read("run/heartbeats/a.md"), "\n"), strings.Count(r.Read("run/queue.md"), "contested"); lines != 41 || held != 1 {
		t.Errorf("%d lines; the branch was assigned %d times", lines, held)
	}
}

func TestTextFromTheFilesStaysText(t *testing.T) {
	r := newFleetRun(t, `
-- fleet.config.json --
{"logRoot": "run", "repoRoot": "repos", "lanes": [{"name": "a", "repo": "app"}, {"name": "b", "repo": "--help"}]}
-- run/queue.md --
## Assignments
| {-9h} | #3 | a | --upload-pack=touch${IFS}ran |
| {-9h} | #4 | b | x |
-- run/heartbeats/a.md --
{-2h} | working | `+"\x1b]0;title\a"+`
{-1h} | `+"\x1b[2J"+` | t
-- run/heartbeats/b.md --
{-2h} | working | t
`)
	r.Write("run/heartbeats/c\x1b[2J; rm.md", r.dated("{-2h} | working | t\n"))
	printed := r.fleet(1, "census") + r.fleet(1, "validate", "run")
	if mustSay(t, printed, `\x1b]0;title\a`, `ping 'c\x1b[2J; rm'`, "is not a branch name", "cannot change to"); strings.Contains(printed, "\x1b") {
		t.Errorf("%q", printed)
	}
}
