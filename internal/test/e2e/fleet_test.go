//go:build e2e

package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// fleetMachine is a machine with one repository, ~/app, on which "fleet init" has been run.
type fleetMachine struct {
	*testenv.Machine
	t      *testing.T
	server *testenv.Tmux
	// instructions are what "fleet init" printed.
	instructions string
}

const fleetConfig = "home/app/.fleet/fleet.config.json"

// newFleet gives each lane a branch of its own name, in the worktree ~/app-LANE.
func newFleet(t *testing.T, lanes ...string) *fleetMachine {
	t.Parallel()
	m := testenv.New(t).With("SHELL=/bin/bash")
	f := &fleetMachine{Machine: m, t: t, server: testenv.NewTmux(m)}
	m.Use("git")
	m.Write("home/.gitconfig", "[user]\nname = lane\nemail = lane@example.com\n")
	m.Output(m.Mkdir("home/app"), "/bin/sh", "-ec", "git init -q; git commit -q --allow-empty -m first")
	f.instructions = m.Output("home/app", testenv.Binary(t), "fleet", "init")
	for _, lane := range lanes {
		m.Output("home/app", "git", "worktree", "add", "-q", "-b", lane, "../app-"+lane)
		claudetest.Trust(m, "home/app", "home/app-"+lane)
	}
	m.Output(".", testenv.Binary(t), "hooks", "install", "activity-marker", "session-events")

	// The only departure from the defaults is that minutes become seconds.
	m.Write("home/.config/swarph/config.yaml", "watchdog:\n  threshold: 3s\n")
	f.setMinutes("intervalMinutes", "0.03")
	f.setMinutes("staleMinutes", "0.05")
	m.Script("bin/swarph", "exec "+command.Word(testenv.Binary(t))+` "$@"`)
	m.Write("home/.profile", "export PATH="+command.Word(m.Path("bin"))+":"+testenv.SystemPath+"\n")
	return f
}

func (f *fleetMachine) setMinutes(key, minutes string) {
	value := regexp.MustCompile(`("` + key + `": )[\d.]+`)
	f.Write(fleetConfig, value.ReplaceAllString(f.Read(fleetConfig), "${1}"+minutes))
}

// realLane is a lane's real client, with an API of its own.
type realLane struct {
	api  *claudetest.API
	pane testenv.Pane
}

// startLane starts a client that does as the instructions say, and then follows a script.
func (f *fleetMachine) startLane(name string, script ...claudetest.Step) realLane {
	f.t.Helper()
	follow := func(w http.ResponseWriter, r *http.Request) {
		commands := regexp.MustCompile(`swarph fleet [a-z]+ LANE[\w -]*`).FindAllString(claudetest.Messages(r), 3)
		fillIn := strings.NewReplacer("LANE", name, "BRANCH", name, "STATE TASK", "working the-task")
		claudetest.Bash(fillIn.Replace(strings.Join(commands, " && ")))(w, r)
	}
	api := claudetest.NewAPI(f.t, append([]claudetest.Step{follow}, script...)...)
	client := append([]string{claudetest.Program(f.Machine), "You are lane " + name + ". " + f.instructions},
		launchFlags...)
	line := ". ~/.profile; export " + command.Join(api.Env()...) + "; " + command.Join(client...) + "; exec bash --norc"
	lane := realLane{api: api, pane: f.server.Start(name, "home/app-"+name, line)}
	testenv.Eventually(f.t, name+" has followed its instructions", func() bool { return len(api.Requests()) >= 2 })
	testenv.MustSay(f.t, api.Requests()[1], "Registered "+name, "Assigned "+name+" to "+name)
	return lane
}

// try runs swarph in the main worktree, from cron's bare environment.
func (f *fleetMachine) try(args ...string) testenv.Result {
	cmd := f.Command("home/app", testenv.Binary(f.t), args...)
	cmd.Env = []string{
		"HOME=" + f.Home,
		"PATH=" + f.Path("bin") + ":" + testenv.SystemPath,
		"SHELL=/bin/sh",
		"TMPDIR=" + f.Mkdir("cron"),
		"TMUX_TMPDIR=" + f.Temp,
	}
	return testenv.Run(f.t, cmd)
}

// fleet runs a command under "fleet" that must exit with a code, and returns all that it printed.
func (f *fleetMachine) fleet(code int, args ...string) string {
	f.t.Helper()
	got := f.try(append([]string{"fleet"}, args...)...)
	if got.Code != code {
		f.t.Fatalf("fleet %q: %+v", args, got)
	}
	return got.Stdout + got.Stderr
}

func (f *fleetMachine) lane(name string) gjson.Result {
	return gjson.Get(f.try("fleet", "census", "--json").Stdout, `lanes.#(lane=="`+name+`")`)
}

func (f *fleetMachine) waitForClass(name, class string) (lane gjson.Result) {
	f.t.Helper()
	defer func() {
		if lane.Get("class").Str != class {
			f.t.Log(lane)
		}
	}()
	testenv.Eventually(f.t, name+" is "+class, func() bool {
		time.Sleep(250 * time.Millisecond)
		lane = f.lane(name)
		return lane.Get("class").Str == class
	})
	return lane
}

// sessionIn returns the one live session in a directory.
func (f *fleetMachine) sessionIn(dir string) claude.Session {
	f.t.Helper()
	var live []claude.Session
	sessions, _ := claude.ReadSessions(f.Path("home/.claude"))
	for _, s := range sessions {
		if s.Cwd == f.Path(dir) && s.Process().Alive() {
			live = append(live, s)
		}
	}
	if len(live) != 1 {
		f.t.Fatalf("want one session in %s: %+v", dir, live)
	}
	return live[0]
}

// longCall is a Bash call that changes nothing in the worktree, and lasts until ~/done exists.
func longCall() claudetest.Step {
	return claudetest.Bash("touch ~/calling; for i in $(seq 3000); do test -e ~/done && break; sleep 0.2; done")
}

func TestAFleetGoesFromNothingToASuccessorAndSparesALaneThatOnlyLooksSilent(t *testing.T) {
	f := newFleet(t, "api", "ui")
	ui := f.startLane("ui", longCall())
	api := f.startLane("api", claudetest.Bash("echo unsaved >work"), claudetest.Hang)
	testenv.Eventually(t, "both lanes are under way", func() bool {
		return file.Exists(f.Path("home/calling")) && len(api.api.Requests()) == 3
	})
	hung, working := f.sessionIn("home/app-api"), f.sessionIn("home/app-ui")
	address := f.lane("ui").Get("session").Str
	if address != working.ID {
		t.Errorf("ui registered as %s, and is %s", address, working.ID)
	}

	// Neither session has been adopted, and both are seen.
	testenv.MustSay(t, f.waitForClass("ui", "MOVING").Get("artifacts.0.detail").Str, "the session with pid")
	testenv.MustSay(t, f.waitForClass("api", "HUNG-CANDIDATE").Get("next.0").Str, "swarph adopt && ")
	f.Output("home", testenv.Binary(t), "adopt", "--yes")
	testenv.MustSay(t, f.waitForClass("ui", "MOVING").Get("artifacts.0.detail").Str, "cell app-ui is ")

	f.fleet(0, "ping", "ui", "--sent")
	testenv.MustSay(t, f.fleet(0, "nudge"), "api  ping      sent", "ui   reminder  deferred")
	api.pane.WaitFor("heartbeat now")
	testenv.MustSay(t, f.waitForClass("api", "HUNG").Get("next.0").Str, "replace api --stop --start")
	testenv.MustSay(t, f.fleet(1, "replace", "ui", "--stop", "--start"), "lane ui is MOVING, not HUNG")

	// The successor does what its brief says, so that must have reached it.
	f.Write("home/.profile", f.Read("home/.profile")+"export "+command.Join(api.api.Env()...)+"\n")
	api.api.Then(func(w http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(claudetest.Messages(r), "Heartbeat with: ")
		heartbeat, _, _ := strings.Cut(rest, " STATE")
		claudetest.Bash(heartbeat+` working "$(cat work)"`)(w, r)
	})
	replace := []string{"replace", "api", "--stop", "--start"}
	testenv.MustSay(t, f.fleet(0, replace...), "Started cell api-2 in "+f.Path("home/app-api"))
	testenv.Eventually(t, "the successor heartbeats", func() bool {
		return strings.HasSuffix(f.Read("home/app/.fleet/run/heartbeats/api.md"), "| working | unsaved\n")
	})
	testenv.MustSay(t, f.fleet(0, replace...), "nothing is left to do")

	successor := f.sessionIn("home/app-api")
	if hung.Process().Alive() || successor.ID == hung.ID {
		t.Errorf("want a new client, on a new conversation: %+v", successor)
	}
	status := gjson.Get(f.try("status", "--json").Stdout, `cells.#(role=="api-2")`)
	if int(status.Get("pid").Int()) != successor.PID || !file.Exists(f.Path("home/.swarph/activity/api-2.jsonl")) {
		t.Errorf("the hook and the watchdog do not know it as api-2: %s", status)
	}
	if !working.Process().Alive() || len(ui.api.Requests()) != 2 || strings.Contains(ui.pane.Screen(), "write one") {
		t.Errorf("ui was disturbed:\n%s", ui.pane.Screen())
	}
	f.setMinutes("staleMinutes", "60")
	f.waitForClass("api-2", "ACTIVE")
	f.waitForClass("api", "RETIRED")
}

func TestTheFleetSparesAWorkingLaneAndADraft(t *testing.T) {
	f := newFleet(t, "ui")
	ui := f.startLane("ui", longCall())
	testenv.Eventually(t, "the call has begun", func() bool { return file.Exists(f.Path("home/calling")) })
	f.Output("home", testenv.Binary(t), "adopt", "--yes")
	f.waitForClass("ui", "MOVING")
	testenv.MustSay(t, f.fleet(1, "ping", "ui"), "was not pinged")
	f.Write("home/done", "")
	testenv.Eventually(t, "the turn is over", func() bool { return f.sessionIn("home/app-ui").Status == claude.Idle })

	ui.pane.Keys("half a thought")
	ui.pane.WaitFor("❯\u00a0half a thought")
	f.waitForClass("ui", "HUNG-CANDIDATE")
	testenv.MustSay(t, f.fleet(1, "nudge"), "draft")
	time.Sleep(time.Second) // A turn that ended in the ping's own second would answer it.
	f.fleet(0, "ping", "ui", "--sent")
	f.waitForClass("ui", "HUNG")
	testenv.MustSay(t, f.fleet(1, "replace", "ui", "--stop", "--start"), "draft")

	f.sessionIn("home/app-ui")
	draftIsAlone := regexp.MustCompile("❯\u00a0half a thought *\n").MatchString(ui.pane.Screen())
	if len(ui.api.Requests()) != 3 || !draftIsAlone {
		t.Errorf("it was disturbed:\n%s", ui.pane.Screen())
	}
}
