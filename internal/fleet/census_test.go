package fleet_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/fleet"
	"swarph/internal/test/testenv"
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
	r.sh("-3h", `
		git -C repos/app worktree add -q -b lane/hung ../../hung
		git -C repos/app push -q origin lane/hung main:nobodys`)
	r.sh("-4m", `
		git clone -q remote.git elsewhere
		git -C elsewhere commit -q --allow-empty -m more
		git -C elsewhere push -q origin HEAD:lane/pusher`)
	for _, lane := range []string{"hung", "a-lane-with-no-assignment-and-a-very-long-name"} {
		r.pingedACycleAgo(lane)
	}
	return r, forge
}

func TestTheAwkwardRun(t *testing.T) {
	r, forge := awkwardRun(t)
	before := r.Snapshot("repos", "hung", "run")
	forge.asked()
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
		testenv.MustSay(t, got.String(), " "+string(class)+" ")
	}
	n := strings.Count(forge.asked(), "pulls?")
	if n != 3 {
		t.Errorf("three pages took %d requests", n)
	}
	testenv.MustSay(t, r.fleet(1, "census"),
		"lanes read=22 of 22\n", "\na-lane-with-no-assignment-and-a-very-long-name  HUNG-CANDIDATE",
		"stray has a heartbeat file but no registry row", "quiet and waits are both on branch lane/quiet: queue.md:",
		"1 of its 4 branches: nobodys", "231 of its 233 open pull requests: #101 (lane/hung)", "#331 (other/229)",
		"swarph fleet ping quiet --sent", "swarph fleet replace hung --session")
	if diff := cmp.Diff(before, r.Snapshot("repos", "hung", "run")); diff != "" {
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
	r.pingedACycleAgo("a")
	r.mustBe("a", "HUNG")
	return r
}

func TestAnyChangeAnswersAPing(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	for name, script := range map[string]string{
		"the remote has another name": "git -C repos/app remote rename origin upstream",
		"the remote is gone":          "rm -r remote.git",
		"the clone is not one":        "rm -rf repos/app/.git; git init -q; git remote add origin remote.git",
		"a report from the future":    "mkdir run/reports; touch -t 209901010000 run/reports/a.md",
		"a moved worktree":            addWorktree + "mv tree elsewhere",
		"a note in the branch cell": "printf '```\\n# not a heading\\n```\\n' >>run/queue.md\n" +
			"echo '| - | #4 | a | lane/b (PR 5) |' >>run/queue.md",
		"a slip in the lane cell": "echo '| | #4 | A | lane/b |' >>run/queue.md",
		"a broken worktree":       addWorktree + "echo junk >repos/app/.git/worktrees/tree/index",
	} {
		t.Run(name, func(t *testing.T) {
			r := hungLane(t)
			r.sh("-3h", script)
			testenv.MustSay(t, r.mustBe("a", "HUNG-CANDIDATE").Get("artifacts.#.result").Raw, "unread")
		})
	}
}

func TestWorkIsSeenWhateverStateTheWorktreeIsIn(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"in mid-rebase": "git rebase -q --root --exec false || echo two >file",
		"detached": "git checkout -q --detach; git commit -q --allow-empty -m x\n" +
			"git checkout -q HEAD^; echo two >file",
		"made again": "cd ..; rm -r tree\n" +
			"git -C repos/app worktree add -qf ../../again lane/a; echo two >again/file",
		"nested": "git clone -q ../remote.git lib; echo two >lib/file; touch -t 202001010000 lib",
	} {
		t.Run(name, func(t *testing.T) {
			r := hungLane(t)
			r.sh("-3h", addWorktree+"cd tree; "+script)
			r.mustBe("a", "MOVING")
		})
	}
}

func TestALaneWhoseWorktreeHasLeftItsBranchIsNotHung(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"for a new one":     "git checkout -q -b fix",
		"and deleted it":    "git switch -q -c other; git switch -q -c fix; git branch -q -D lane/a",
		"by a new name":     "git branch -m fix",
		"and is mid-rebase": "git checkout -q -b fix; git rebase -q --root --exec false || true",
		"with no reflog": "git config core.logAllRefUpdates false; rm $(git rev-parse --git-path logs/HEAD)\n" +
			"git checkout -q -b fix",
	} {
		t.Run(name, func(t *testing.T) {
			r := hungLane(t)
			r.sh("-3h", addWorktree+"cd tree; "+script+"; echo two >file")
			worktree := r.mustBe("a", "HUNG-CANDIDATE").Get(`artifacts.#(kind=="worktree")`)
			testenv.MustSay(t, worktree.Raw, "unread", "swarph fleet assign a --branch")
			r.fleet(0, "assign", "a", "--branch", "fix")
			r.mustBe("a", "MOVING")
		})
	}
}

func TestALaneWhoseWorktreeWasRemovedCanBeHung(t *testing.T) {
	r := hungLane(t)
	r.sh("-3h", addWorktree+`
		cd repos/app
		git worktree remove ../../tree
		git checkout -q -b lane/ab
		git checkout -q main`)
	r.mustBe("a", "HUNG")
}

func TestWorkThatWasStashedStillAnswersThePing(t *testing.T) {
	r := hungLane(t)
	r.sh("-3h", addWorktree+"rm run/monitor.jsonl")
	r.pingedACycleAgo("a")
	r.mustBe("a", "HUNG")
	r.sh("-0m", "cd tree; echo two >file; git stash -q")
	r.mustBe("a", "HUNG-CANDIDATE")
}

func TestAPingBeforeTheSilenceStillGetsAWholeCycle(t *testing.T) {
	r := hungLane(t)
	r.pingedAgo("-100m")
	r.mustBe("a", "HUNG-CANDIDATE", "--stale", "119")
	r.mustBe("a", "HUNG", "--stale", "100")
}

func TestARenamedRepositoryKeepsItsPullRequests(t *testing.T) {
	r := newFleetRun(t, oneLane)
	r.withForge().openTo("new/app", "lane/a", "new/app", r.dated("{-1m}"))
	r.mustBe("a", "MOVING")
}

func TestAFailingForgeBarsHungAndClearsNothing(t *testing.T) {
	t.Parallel()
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
		"no answer within 2s": func(_ http.ResponseWriter, r *http.Request) bool {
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
			r.pingedACycleAgo("a")
			r.mustBe("a", "HUNG")
			forge.failWith(fail)
			deadline, hangs := strings.CutPrefix(why, "no answer within ")
			if !hangs {
				deadline = "1m"
			}
			lane := r.mustBe("a", "WAITING-STALE", "--deadline", deadline)
			testenv.MustSay(t, lane.Get(`artifacts.#(kind=="pull-requests").[result,detail]`).Raw, `["unread",`, why)
			testenv.MustSay(t, lane.Get(`blockers.#(status=="unknown").detail`).Str, why)
		})
	}
}

func TestRemoteReadsRunEightAtATime(t *testing.T) {
	const lanes, bound = 12, 8
	files := oneLane
	for i := range lanes {
		files += fmt.Sprintf("-- run/heartbeats/w%d.md --\n{-1m} | waiting | review | acme/app#%d\n", i, 500+i)
	}
	r := newFleetRun(t, files)
	var asked, unanswered atomic.Int64
	answer := make(chan struct{})
	r.withForge().failWith(func(_ http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.Path, "/issues/") {
			return false
		}
		// None is answered until eight wait together, and a ninth has had time to come.
		if asked.Add(1) == bound {
			time.AfterFunc(2*time.Second, func() {
				unanswered.Store(asked.Load())
				close(answer)
			})
		}
		select {
		case <-answer:
		case <-request.Context().Done():
			t.Error("a read was given up before eight were under way")
		}
		return false
	})
	r.mustBe("w0", "WAITING")
	if asked.Load() != lanes || unanswered.Load() != bound {
		t.Errorf("%d reads, %d of them at once", asked.Load(), unanswered.Load())
	}
}

func TestALaneWithFreshHeartbeatsWaitsOnAMergedPullRequest(t *testing.T) {
	r := newFleetRun(t, oneLane)
	forge := r.withForge()
	r.fleet(0, "hb", "a", "waiting", "#3", "on", "PR #8")
	r.fleet(0, "hb", "a", "waiting", "#3", "still")
	r.mustBe("a", "UNBLOCKED")

	r.fleet(0, "hb", "a", "blocked", "#3", "https://github.com/acme/app/pull/8,PR#7, app#9, ACME/app#10 (#11) #12",
		"#404 #fff #12ab https://other.example/acme/app/pull/8")
	r.mustBe("a", "BLOCKED")
	want := `[["acme/app#8","cleared"],["acme/app#7","pending"],["acme/app#9","closed unmerged"],` +
		`["acme/app#10","cleared"],["acme/app#11","pending"],["acme/app#12","cleared"],` +
		`["acme/app#404","unknown"],["other.example/acme/app#8","unknown"]]`
	got := gjson.Get(r.fleet(1, "blockers", "a", "--json"), "blockers.#.[reference,status]").Raw
	if got != want {
		t.Error(got)
	}

	r.fleet(0, "hb", "a", "working", "#3")
	r.fleet(0, "hb", "a", "waiting", "#7")
	testenv.MustSay(t, r.fleet(0, "blockers", "a"), "acme/app#7  pending")
	testenv.MustSay(t, r.fleet(0, "blockers", "a", "--repo", "../../user"), "is not a repository")
	asked := forge.asked()
	if strings.Contains(asked, "user") || strings.Contains(asked, "issues/3 ") {
		t.Error(asked)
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
	testenv.MustSay(t, r.fleet(0, "validate", "run"), "checked 41 file(s); 0 invalid line(s)")
	testenv.MustSay(t, r.fleet(0, "census"), "lanes read=41 of 41")
	lines := strings.Count(r.Read("run/heartbeats/a.md"), "\n")
	held := strings.Count(r.Read("run/queue.md"), "contested")
	if lines != 41 || held != 1 {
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
	testenv.MustSay(t, printed, `\x1b]0;title\a`, `ping 'c\x1b[2J; rm'`, "is not a branch name", "cannot change to")
	if strings.Contains(printed, "\x1b") {
		t.Errorf("%q", printed)
	}
}

func TestALaneThatMayBeSilentIsNeverHung(t *testing.T) {
	t.Parallel()
	for last, class := range map[string]string{
		"{-1h} | standby | done":                   "STANDBY",
		"{-1h} | blocked | schema":                 "BLOCKED",
		"{-1h} | waiting | suite | expect silence": "BLOCKED-BY-DESIGN",
	} {
		t.Run(class, func(t *testing.T) {
			r := hungLane(t)
			r.Write("run/heartbeats/a.md", r.dated(last))
			r.pingedACycleAgo("a")
			r.mustBe("a", class)
			refusal := r.fleet(1, "replace", "a", "--session", "s", "--stopped")
			if strings.Contains(refusal, "ping") {
				t.Errorf("it gives the wrong reason: %s", refusal)
			}
		})
	}
}
