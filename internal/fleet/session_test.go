package fleet_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// sessionInWorktree has lane a pinged long ago, and a session in its worktree that is no cell.
// The session has been silent for an hour.
func sessionInWorktree(t *testing.T) (*fleetRun, *standin.Cell) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in client backdates its start, which only /proc can then vouch for")
	}
	r := hungLane(t)
	r.Env = append(r.Env, "SHELL=/bin/bash")
	r.sh("-3h", addWorktree+"mkdir tree/src")
	w := &standin.Cell{Machine: r.Machine, Server: testenv.NewTmux(r.Machine)}
	w.Server.Start("work", "tree", standin.Command(claude.Busy)+"; exec sleep 600")
	w.Client = w.WaitForClients(1)[0]
	return r, w
}

func (r *fleetRun) setThreshold(threshold string) {
	r.Write("home/.config/swarph/config.yaml", "watchdog:\n  threshold: "+threshold+"\n")
}

func (r *fleetRun) adopt() { r.Output(".", testenv.Binary(r.t), "adopt", "--yes") }

func TestASessionInALanesWorktreeIsSeenWhetherOrNotItIsACell(t *testing.T) {
	r, w := sessionInWorktree(t)
	r.setThreshold("2h")
	testenv.MustSay(t, r.mustBe("a", "MOVING").Get("artifacts.0.detail").Str, "the session with pid")
	r.mustNudge(0, "a reminder deferred")

	r.setThreshold("30m")
	testenv.MustSay(t, r.mustBe("a", "HUNG").Get("next.0").Str, "swarph adopt && swarph fleet replace a --stop")
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--session", "s", "--stopped"), "is not a cell")

	r.adopt()
	r.setThreshold("2h")
	testenv.MustSay(t, r.mustBe("a", "MOVING").Get("artifacts.0.detail").Str, "cell tree is working")
	if !w.Client.Alive() || len(w.Typed()) > 0 {
		t.Errorf("it was stopped, or given %q", w.Typed())
	}
}

func TestALaneWithTwoSessionsIsNeitherHungNorTypedInto(t *testing.T) {
	r, w := sessionInWorktree(t)
	r.adopt()
	w.Server.Start("second", "tree/src", standin.Command(claude.Idle))
	w.WaitForClients(2)
	testenv.MustSay(t, r.mustBe("a", "HUNG-CANDIDATE").Get("artifacts.0").Raw, "unread", "more than one session")
	testenv.Must(t, os.Remove(r.Path("run/monitor.jsonl")))
	testenv.MustSay(t, r.mustNudge(1, "a ping not sent"), "more than one session")
}

func TestALaneIsReplacedWhenItsCellHasAnotherName(t *testing.T) {
	t.Parallel()
	const aside = registry + "tree.yaml.replaced-by-a-2"
	failAtHandover := func(r *fleetRun) {
		r.Mkdir(aside + "/in-the-way")
		r.fleet(2, "replace", "a", "--stop", "--start")
		testenv.Must(r.t, os.RemoveAll(r.Path(aside)))
	}
	for name, interrupt := range map[string]func(*fleetRun){
		"in one run":               func(*fleetRun) {},
		"with the new file staged": failAtHandover,
		"with neither registered": func(r *fleetRun) {
			failAtHandover(r)
			testenv.Must(r.t, os.Rename(r.Path(registry+"tree.yaml"), r.Path(aside)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := sessionInWorktree(t)
			r.adopt()
			r.logStarts("tree")
			interrupt(r)
			for _, said := range []string{"Started cell a-2 in " + r.Path("tree"), "nothing is left to do"} {
				testenv.MustSay(t, r.fleet(0, "replace", "a", "--stop", "--start"), said)
			}
			r.mustBeRegistered("a-2.yaml tree.yaml.replaced-by-a-2")
			w.WaitForClients(1)
			if w.Client.Alive() || strings.Count(r.Read("home/started"), "\n") != 1 {
				t.Error(r.Read("home/started"))
			}
			// The cell that was replaced is no candidate for its successor's.
			detail := r.mustBe("a-2", "HUNG-CANDIDATE", "--stale", "0.0001").Get("artifacts.0.detail").Str
			testenv.MustSay(t, detail, "cell a-2 is ")
		})
	}
}

func TestAPredecessorsCellDoesNotShowThatItsSuccessorHasStopped(t *testing.T) {
	r, _ := sessionInWorktree(t)
	r.adopt()
	r.fleet(0, "replace", "a", "--stop", "--session", "on another machine")
	r.Write("run/registry.md", r.dated("| {-9h} | a | First |\n| {-1h} | a-2 | on another machine | succeeds=a |\n"))
	r.pingedACycleAgo("a-2")
	testenv.MustSay(t, r.fleet(1, "replace", "a-2", "--stop", "--session", "third"), "give --stopped")
	r.fleet(0, "replace", "a-2", "--stopped", "--session", "third")
}
