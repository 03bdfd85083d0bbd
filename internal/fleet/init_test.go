package fleet_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

// withoutFleet has the clone repos/app, its worktree "tree", and no fleet yet.
func withoutFleet(t *testing.T) *fleetRun {
	r := newFleetRun(t, "")
	r.sh("-3h", addWorktree+"mkdir -p tree/src/deep repos/app/src")
	return r
}

const hidden = "repos/app/.fleet/"

func TestInitGivesEveryWorktreeOneRun(t *testing.T) {
	r := withoutFleet(t)
	first := r.Swarph("tree/src", "fleet", "init")
	testenv.MustSay(t, first.Stderr, "Wrote "+r.Path(hidden+"fleet.config.json"), "will not be read")
	testenv.MustSay(t, first.Stdout, "swarph fleet hb LANE STATE TASK", "every 15m", `"heartbeat now"`)

	r.fleetIn("tree/src/deep", 0, "register", "a", "First")
	r.fleetIn("tree", 0, "assign", "a", "--branch", "lane/a")
	r.fleetIn("repos/app/src", 0, "hb", "a", "working", "the parser")
	testenv.MustSay(t, r.Read(hidden+"run/heartbeats/a.md"), "| start |", "| the parser")
	testenv.MustSay(t, r.Read(hidden+"run/queue.md"), "| - | a | lane/a |")
	changes := r.sh("-0m", "git -C repos/app status --porcelain; git -C tree status --porcelain")
	if changes != "" {
		t.Errorf("git sees the fleet: %s", changes)
	}

	// A lane that the config does not list has the repository, so all of its artifacts are read.
	r.Write(hidden+"run/heartbeats/a.md", r.dated("{-2h} | working | the parser\n"))
	r.sh("-0m", "mv repos/app repos/renamed; git -C repos/renamed worktree repair; git -C tree push -q origin lane/a")
	testenv.MustSay(t, r.fleetIn("tree", 1, "census"), "branch: still", "worktree: still")
}

func TestInitOverwritesNothing(t *testing.T) {
	r := withoutFleet(t)
	testenv.MustSay(t, r.fleet(1, "init"), "not in a git repository")
	r.Write(hidden+".gitignore", "run\n")
	r.fleetIn("tree", 0, "init")
	r.Write(hidden+"fleet.config.json", `{"logRoot": "run", "heartbeat": {"intervalMinutes": 5}}`)
	before := r.Snapshot("repos", "tree")
	testenv.MustSay(t, r.fleetIn("tree", 0, "init"), "which is unchanged", "every 5m")
	if diff := cmp.Diff(before, r.Snapshot("repos", "tree")); diff != "" || r.Read(hidden+".gitignore") != "run\n" {
		t.Errorf("it changed files:\n%s", diff)
	}
}

func TestInitTakesTheForgeFromTheOrigin(t *testing.T) {
	r := withoutFleet(t)
	forge := r.withForge()
	r.sh("-0m", `
		mv repos/app repos/my-checkout
		cd repos/my-checkout
		git remote set-url origin git@github.com:acme/app.git
		git config "url.$PWD/../../remote.git.insteadOf" git@github.com:acme/app.git`)
	testenv.MustSay(t, r.fleetIn("repos/my-checkout", 0, "init"), "read from GitHub")
	r.fleetIn("repos/my-checkout", 0, "hb", "a", "waiting", "review", "#8")
	testenv.MustSay(t, r.fleetIn("repos/my-checkout", 1, "census"), "UNBLOCKED")
	testenv.MustSay(t, forge.asked(), "api.github.com/repos/acme/app/issues/8 ")
}

func TestARepositoryWithNoRemoteHasNoBranchToRead(t *testing.T) {
	r := hungLane(t)
	r.sh("-0m", "git -C repos/app remote remove origin")
	testenv.MustSay(t, r.mustBe("a", "HUNG").Raw, "the repository has no remote")
}

func TestACommittedConfigDoesNotGiveEachWorktreeARunOfItsOwn(t *testing.T) {
	r := withoutFleet(t)
	for _, worktree := range []string{"repos/app", "tree"} {
		r.Write(worktree+"/fleet.config.json", `{"logRoot": "run"}`)
	}
	r.fleetIn("tree/src", 0, "hb", "a", "working", "shared")
	testenv.MustSay(t, r.Read("repos/app/run/heartbeats/a.md"), "shared")

	r.Mkdir("tree/run/heartbeats")
	r.fleetIn("tree", 0, "hb", "a", "working", "begun here")
	testenv.MustSay(t, r.Read("tree/run/heartbeats/a.md"), "begun here")
}

func TestAConfigAboveTheRepositoryCountsIfItIsTheUsersOwn(t *testing.T) {
	r := withoutFleet(t)
	config := r.Write("repos/fleet.config.json", `{"logRoot": "run", "heartbeat": {"staleMinutes": 600}}`)
	r.fleetIn("tree/src", 0, "hb", "a", "working", "t")
	if !file.Exists(r.Path("repos/run/heartbeats/a.md")) {
		t.Error("the heartbeat went elsewhere")
	}

	// It is not the config of a run that --log-root names.
	r.Write("other/heartbeats/a.md", r.dated("{-2h} | working | t\n"))
	testenv.MustSay(t, r.fleetIn("tree", 1, "census", "--log-root", r.Path("other")), "HUNG-CANDIDATE")

	if os.Chown(config, testenv.Nobody, -1) != nil {
		t.Skip("only root can give the config to another user")
	}
	testenv.MustSay(t, r.fleetIn("tree/src", 2, "hb", "a", "working", "t"), "swarph fleet init")
}

func TestAConfigsPathsAreReadAsACellFilesAre(t *testing.T) {
	r := newFleetRun(t, "")
	r.sh("-3h", "mv repos home/; git -C home/repos/app remote remove origin; git -C home/repos/app switch -qc lane/a")
	r.Write("home/runs/app/heartbeats/a.md", r.dated("{-2h} | working | t\n"))
	for _, clone := range []string{`"repoRoot": "~/repos"`, `"defaultClone": "~/repos/app"`} {
		r.Write("fleet.config.json", `{"logRoot": "~/runs/app", "defaultRepo": "app", `+clone+`}`)
		r.fleet(0, "assign", "a", "--branch", "lane/a")
		testenv.MustSay(t, r.fleet(1, "census"), "worktree: still")
	}
	r.Write("fleet.config.json", `{"logRoot": "$HOME/runs/app"}`)
	testenv.MustSay(t, r.fleet(2, "hb", "a", "working", "t"), `"logRoot" starts with $`)
	if file.Exists(r.Path("~")) || file.Exists(r.Path("$HOME")) {
		t.Error("a directory has the literal name")
	}
}

func TestARunThatIsStoredUnderTheLiteralPathCarriesOn(t *testing.T) {
	r := newFleetRun(t, "")
	for _, logRoot := range []string{"~/runs/app", "$HOME/runs/app"} {
		r.Write("fleet.config.json", `{"logRoot": "`+logRoot+`"}`)
		stored := r.Write("./"+logRoot+"/heartbeats/a.md", r.dated("{-2h} | working | before\n"))
		r.fleet(0, "hb", "a", "working", "after")
		testenv.MustSay(t, r.Read(stored), "before", "after")
		testenv.MustSay(t, r.fleet(0, "census"), "the run is in "+r.Path("./"+logRoot))
	}
}
