package fleet_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

const registry = "home/.config/swarph/cells/"

// localLane has lane a silent for two hours, and a cell with this status for one.
func localLane(t *testing.T, status claude.Status) (*fleetRun, *standin.Cell) {
	w := standin.New(t, status)
	r := runOn(t, w.With("FLEET_CONFIG=fleet.json"))
	r.Write("fleet.json", `{"logRoot":"run"}`)
	r.Write("run/heartbeats/a.md", r.dated("{-2h} | working | the parser\n"))
	return r, w
}

// hungCell is ready to be replaced. Its command adds a line to ~/started.
func hungCell(t *testing.T) (*fleetRun, *standin.Cell) {
	r, w := localLane(t, claude.Busy)
	r.logStarts("a")
	r.pingedACycleAgo("a")
	return r, w
}

// logStarts gives a cell some keys of its own, with a command that adds a line to ~/started.
func (r *fleetRun) logStarts(role string) {
	client := r.Script("client", `echo "$PWD $*" >>~/started; exec `+standin.Command(claude.Busy))
	path := registry + role + ".yaml"
	r.Write(path, r.Read(path)+"activity_marker_path: ~/mine\nwatchdog:\n  command: "+client+"\n  respawn: false\n")
}

func (r *fleetRun) mustBeRegistered(want string) {
	r.t.Helper()
	paths, _ := filepath.Glob(r.Path(registry + "*"))
	got := strings.ReplaceAll(strings.Join(paths, " "), r.Path(registry)+"/", "")
	if got != want {
		r.t.Errorf("the registry has %s, not %s", got, want)
	}
}

// The cell has been silent for an hour, which is more than the fleet's 25 minutes.
func TestACellIsJudgedByItsOwnThresholdAndNotTheFleets(t *testing.T) {
	t.Parallel()
	const twoHours = "watchdog:\n  threshold: 2h\n"
	for name, allowTwoHours := range map[string]func(*fleetRun, *standin.Cell){
		"in its own file": func(r *fleetRun, _ *standin.Cell) {
			r.Write(registry+"a.yaml", r.Read(registry+"a.yaml")+twoHours)
		},
		"in config.yaml": func(r *fleetRun, _ *standin.Cell) { r.Write("home/.config/swarph/config.yaml", twoHours) },
		"by the flag of its watchdog": func(_ *fleetRun, w *standin.Cell) {
			w.Expect("working none 0", "--threshold", "2h")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := localLane(t, claude.Busy)
			allowTwoHours(r, w)
			r.mustBe("a", "MOVING")
			r.mustNudge(0, "a reminder deferred")
			testenv.MustSay(t, r.fleet(1, "ping", "a"), "working")
			if _, err := os.Stat(r.Path("run/monitor.jsonl")); err == nil || len(w.Typed()) > 0 {
				t.Errorf("recorded (%v), or typed %q", err, w.Typed())
			}
		})
	}
}

func TestTheFleetsPingLeavesTheWatchdogItsOwn(t *testing.T) {
	r, w := localLane(t, claude.Busy)
	r.mustNudge(0, "a ping would send", "--dry-run")
	r.mustNudge(0, "a ping sent")
	r.mustNudge(0, "")
	w.Expect("stalled ping 1")
	testenv.Eventually(t, "both are typed", func() bool { return len(w.Typed()) == 2 })
}

func TestADraftIsNeitherTypedOverNorStopped(t *testing.T) {
	r, w := localLane(t, claude.Idle)
	w.Server.Run("send-keys", "-t", "a:", "-l", "half a thought")
	w.Server.Pane("a:").WaitFor("half a thought")
	testenv.MustSay(t, r.mustNudge(1, "a ping not sent", "--dry-run"), "draft")
	testenv.MustSay(t, r.mustNudge(1, "a ping not sent"), "draft")
	r.pingedACycleAgo("a")
	before := r.Snapshot("run")
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--session", "s", "--stop"), "draft")
	if diff := cmp.Diff(before, r.Snapshot("run")); diff != "" || !w.Client.Alive() {
		t.Errorf("it was stopped, or ruled on:\n%s", diff)
	}
}

func TestTheSuccessorTakesOverItsPredecessorsCell(t *testing.T) {
	r, w := hungCell(t)
	r.Output(r.Mkdir("other"), testenv.Binary(t), "init", "--register", "a-2")
	before, old := r.Snapshot("run", registry), r.Read(registry+"a.yaml")
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--start"), "give --stop")
	plan := r.fleet(0, "replace", "a", "--stop", "--start", "--dry-run")
	testenv.MustSay(t, plan, "Cell a-3 would be started in "+r.Path("a"))
	if diff := cmp.Diff(before, r.Snapshot("run", registry)); diff != "" || !w.Client.Alive() {
		t.Fatalf("a refusal or a dry run acted:\n%s", diff)
	}

	done := r.fleet(0, "replace", "a", "--stop", "--start")
	testenv.MustSay(t, done, "Started cell a-3", "is replaced by a-3 (cell a-3)")
	testenv.MustSay(t, r.fleet(0, "replace", "a", "--stop", "--start"), "nothing is left to do")
	r.mustBeRegistered("a-2.yaml a-3.yaml a.yaml.replaced-by-a-3")
	want := "schema_version: v1\nname: a-3\nrole: a-3\ncwd: " + r.Path("a") + "\n" +
		"watchdog:\n    command: " + r.Path("client") + "\n    respawn: false\n"
	if diff := cmp.Diff(want+old, r.Read(registry+"a-3.yaml")+r.Read(registry+"a.yaml.replaced-by-a-3")); diff != "" {
		t.Error(diff)
	}
	started := r.Read("home/started")
	testenv.MustSay(t, started, r.Path("a")+" -- ", r.Path("run/briefs/a-3.md"))
	w.WaitForClients(1)
	if w.Client.Alive() || strings.Count(started, "\n") != 1 || strings.Contains(started, "--resume") {
		t.Errorf("want one new client, on a new conversation: %s", started)
	}
}

func TestAnInterruptedStartIsCompleted(t *testing.T) {
	t.Parallel()
	const aside = registry + "a.yaml.replaced-by-a-2"
	for name, interrupt := range map[string]func(*fleetRun){
		"before the handover": func(r *fleetRun) { r.fleet(0, "replace", "a", "--stop", "--session", "cell a-2") },
		"with the new file staged": func(r *fleetRun) {
			r.Mkdir(aside + "/in-the-way")
			testenv.MustSay(r.t, r.fleet(2, "replace", "a", "--stop", "--start"), "run the same command again")
			testenv.Must(r.t, os.RemoveAll(r.Path(aside)))
			r.mustBeRegistered("a-2.yaml.new a.yaml")
		},
		"with neither registered": func(r *fleetRun) {
			r.Mkdir(aside + "/in-the-way")
			r.fleet(2, "replace", "a", "--stop", "--start")
			testenv.Must(r.t, os.RemoveAll(r.Path(aside)))
			testenv.Must(r.t, os.Rename(r.Path(registry+"a.yaml"), r.Path(aside)))
		},
		"after the start": func(r *fleetRun) {
			r.fleet(-1, "replace", "a", "--stop", "--start", "--announce-cmd", "kill -9 $PPID")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := hungCell(t)
			interrupt(r)
			r.fleet(0, "replace", "a", "--stop", "--start")
			r.mustBeRegistered("a-2.yaml a.yaml.replaced-by-a-2")
			w.WaitForClients(1)
			if w.Client.Alive() || strings.Count(r.Read("home/started"), "\n") != 1 {
				t.Error(r.Read("home/started"))
			}
			// It is on its predecessor's tmux server, and not on the default one.
			w.Server.Run("has-session", "-t", "=a-2")
		})
	}
}

func TestAPredecessorIsSparedIfItsSuccessorCouldNotStart(t *testing.T) {
	t.Parallel()
	for why, stage := range map[string]func(*fleetRun){
		"would make the successor cell a too": func(r *fleetRun) { r.Write("a/cell.yaml", "role: a\n") },
		"anyone may write to the file": func(r *fleetRun) {
			testenv.Must(r.t, os.Chmod(r.Path(registry+"a.yaml"), 0o666))
		},
	} {
		t.Run(why, func(t *testing.T) {
			r, w := hungCell(t)
			stage(r)
			before := r.Snapshot("run", registry)
			testenv.MustSay(t, r.fleet(1, "replace", "a", "--stop", "--start"), why)
			if diff := cmp.Diff(before, r.Snapshot("run", registry)); diff != "" || !w.Client.Alive() {
				t.Errorf("it was stopped, or ruled on:\n%s", diff)
			}
		})
	}
}

func TestASuccessorNeedsAWorktreeOfItsOwnAndIsNeverStartedTwice(t *testing.T) {
	r := hungLane(t)
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--stopped", "--start"), "its worktree was not found")
	r.sh("-3h", addWorktree)
	r.Output("tree", testenv.Binary(t), "init", "--register", "other")
	testenv.MustSay(t, r.fleet(1, "replace", "a", "--stopped", "--start"), r.Path("tree")+" is cell other")

	r.fleet(0, "replace", "a", "--stopped", "--session", "by hand")
	r.fleet(0, "hb", "a-2", "start", "the brief")
	again := r.fleet(0, "replace", "a", "--stopped", "--session", "by hand", "--start")
	testenv.MustSay(t, again, "nothing is left to do")
	r.mustBeRegistered("other.yaml")
}

func TestAnIdleCellIsToldWhatCleared(t *testing.T) {
	r, w := localLane(t, claude.Idle)
	r.withForge()
	r.Write("fleet.json", `{"logRoot":"run","forge":{"owner":"acme"}}`)
	r.fleet(0, "hb", "a", "blocked", "review", "app#8")
	r.mustNudge(0, "a unblocked sent")
	testenv.Eventually(t, "it is typed", func() bool { return len(w.Typed()) == 1 })
	want := "what you wait for has cleared (acme/app#8 merged at 2026-01-01T00:00:00Z); heartbeat, and carry on"
	if !strings.HasSuffix(w.Typed()[0], want) {
		t.Error(w.Typed())
	}
}

func TestALaneThatWasNoCellGetsAPlainClientInItsWorktree(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in client backdates its start, which only /proc can then vouch for")
	}
	r := hungLane(t)
	r.sh("-3h", addWorktree)
	server := testenv.NewTmux(r.Machine)
	r.Script("bin/claude", `echo "$PWD $*" >>~/started; exec `+standin.Command(claude.Busy))
	r.Write("home/.profile", "PATH="+r.Path("bin")+":"+testenv.SystemPath+"\n")
	r.Env = append(r.Env, "SHELL=/bin/bash", "TMUX="+server.Socket+",1,0")
	for _, said := range []string{"Started cell a-2 in " + r.Path("tree"), "nothing is left to do"} {
		testenv.MustSay(t, r.fleet(0, "replace", "a", "--stopped", "--start"), said)
	}
	r.mustBeRegistered("a-2.yaml")
	server.Run("has-session", "-t", "=a-2")
	started := r.Read("home/started")
	if strings.Count(started, "\n") != 1 || !strings.HasPrefix(started, r.Path("tree")+" You are lane a-2") {
		t.Error(started)
	}
}

// namesakeElsewhere has an idle cell a, and a silent lane a whose repository that cell is not in.
func namesakeElsewhere(t *testing.T) (*fleetRun, *standin.Cell) {
	r, w := localLane(t, claude.Idle)
	r.cloneApp()
	r.sh("-3h", addWorktree)
	r.Write("fleet.json", `{"logRoot": "run", "repoRoot": "repos", "defaultRepo": "app"}`)
	r.fleet(0, "assign", "a", "--branch", "lane/a")
	return r, w
}

func TestAnotherProjectsCellIsNeitherTypedIntoNorStopped(t *testing.T) {
	r, w := namesakeElsewhere(t)
	testenv.MustSay(t, r.mustNudge(1, "a ping not sent"), "is not in its repository", "swarph fleet register a")
	r.pingedACycleAgo("a")
	r.fleet(1, "replace", "a", "--stop", "--session", "s")
	if !w.Client.Alive() || len(w.Typed()) > 0 {
		t.Errorf("it was stopped, or given %q", w.Typed())
	}
	r.Write("run/registry.md", r.dated("| {-9h} | a | cell a |\n"))
	r.mustBe("a", "HUNG")
}

func TestALateStartLeavesAnotherProjectsCellAlone(t *testing.T) {
	r, w := namesakeElsewhere(t)
	r.pingedACycleAgo("a")
	withNoCells := runOn(t, r.With("HOME="+r.Mkdir("another-home")))
	withNoCells.fleet(0, "replace", "a", "--stopped", "--session", "cell a-2")

	// The cell is live, so taking it for the predecessor would be a refusal that asks for --stop.
	plan := r.fleet(0, "replace", "a", "--start", "--dry-run")
	testenv.MustSay(t, plan, "would be started in "+r.Path("tree"))
	if !w.Client.Alive() {
		t.Error("it was stopped")
	}
}
