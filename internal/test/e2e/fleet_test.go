//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// lane is lane a: a registered cell whose client runs in a worktree on its branch.
type lane struct{ *cell }

func newLane(t *testing.T, script ...claudetest.Step) lane {
	l := lane{newCell(t, script...)}
	l.Use("git")
	l.Write("home/.gitconfig", "[user]\nname = lane\nemail = lane@example.com\n")
	l.Output("home", "/bin/sh", "-ec", `rm -r a; git init -q --bare remote.git; git clone -q remote.git app; cd app
		git commit -q --allow-empty -m first; git worktree add -q -b lane/a ../a; echo unsaved >../a/work`)
	l.Output("home/a", l.Path("swarph"), "init", "--register")
	l.configure("0.05")
	l.fleet(0, "register", "a", "First [3f9c]")
	l.fleet(0, "assign", "a", "--issue", "3", "--branch", "lane/a")
	l.pane, l.client = l.start("a", append([]string{"first prompt"}, launchFlags...)...)
	l.waitForRequests(1)
	l.check("--threshold", "1h")
	return l
}

func (l lane) configure(staleMinutes string) {
	l.Write("home/fleet.config.json", `{"logRoot": "the run", "heartbeat": {"intervalMinutes": 0.03, "staleMinutes": `+staleMinutes+`},
		"lanes": [{"name": "a", "repo": "app"}]}`)
}

// tryFleet runs a command from cron's bare environment.
func (l lane) tryFleet(args ...string) testenv.Result {
	cmd := l.Command("home", testenv.Binary(l.t), append([]string{"fleet"}, args...)...)
	cmd.Env = []string{"HOME=" + l.Home, "PATH=" + l.Path("bin") + ":" + testenv.SystemPath, "SHELL=/bin/sh", "TMPDIR=" + l.Mkdir("cron"), "TMUX_TMPDIR=" + l.Temp}
	return testenv.Run(l.t, cmd)
}

func (l lane) fleet(code int, args ...string) string {
	l.t.Helper()
	got := l.tryFleet(args...)
	if got.Code != code {
		l.t.Fatalf("fleet %q: %+v\n%s", args, got, l.pane.Screen())
	}
	return got.Stdout + got.Stderr
}

func (l lane) waitForClass(name, class string) {
	l.t.Helper()
	var census string
	defer func() {
		if l.t.Failed() {
			l.t.Log(census)
		}
	}()
	testenv.Eventually(l.t, name+" is "+class, func() bool {
		time.Sleep(250 * time.Millisecond)
		census = l.tryFleet("census", "--json").Stdout
		return gjson.Get(census, `lanes.#(lane=="`+name+`").class`).Str == class
	})
}

func TestALaneGoesFromSilenceToItsSuccessorsFirstHeartbeat(t *testing.T) {
	l := newLane(t, claudetest.Hang)
	conversation := l.session().ID
	l.waitForClass("a", "HUNG-CANDIDATE")
	testenv.MustSay(t, l.fleet(0, "nudge"), "a  ping  sent")
	l.pane.WaitFor("heartbeat now")
	l.waitForClass("a", "HUNG")
	if again := l.fleet(0, "nudge"); again != "" || !l.client.Alive() {
		t.Fatalf("a second nudge acted: %s", again)
	}

	// The successor does what its brief says, so that must have reached it.
	l.api.Then(func(w http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(claudetest.Messages(r), "Heartbeat with: ")
		heartbeat, _, _ := strings.Cut(rest, " STATE")
		claudetest.Bash("PATH="+command.Word(l.Root)+":$PATH; "+heartbeat+` working "$(cat work)"`)(w, r)
	})
	testenv.MustSay(t, l.fleet(0, "replace", "a", "--stop", "--start"), "Started cell a-2 in "+l.Path("home/a"))
	testenv.Eventually(t, "the successor heartbeats", func() bool { return strings.HasSuffix(l.Read("home/the run/heartbeats/a.md"), "| working | unsaved\n") })
	l.configure("60")
	l.waitForClass("a-2", "ACTIVE")
	l.waitForClass("a", "RETIRED")
	testenv.MustSay(t, l.fleet(0, "replace", "a", "--stop", "--start"), "nothing is left to do")

	live := l.liveSessions()
	for _, s := range live {
		if l.client.Alive() || len(live) != 1 || s.ID == conversation || strings.Contains(l.lastRequest(), "first prompt") {
			t.Errorf("want one new client, on a new conversation: %+v", live)
		}
	}
	status := gjson.Get(l.Swarph(".", "status", "--json").Stdout, `cells.#(role=="a-2")`)
	if _, err := os.Stat(l.Path("home/.swarph/activity/a-2.jsonl")); err != nil || live[int(status.Get("pid").Int())].ID == "" {
		t.Errorf("the hook and the watchdog do not know it as a-2: %v, %s", err, status)
	}
}

func TestTheFleetSparesAWorkingLaneAndADraft(t *testing.T) {
	l := newLane(t, claudetest.Bash("echo $$ >tool; while ! test -e ~/done; do sleep 0.2; done"))
	l.tool()
	l.waitForClass("a", "MOVING")
	testenv.MustSay(t, l.fleet(0, "nudge"), "a  reminder  deferred")
	testenv.MustSay(t, l.fleet(1, "ping", "a"), "was not pinged")
	l.Write("home/done", "")
	l.waitForRequests(2)
	l.waitFor(claude.Idle)

	l.pane.Keys("half a thought")
	l.pane.WaitFor("❯\u00a0half a thought")
	l.waitForClass("a", "HUNG-CANDIDATE")
	testenv.MustSay(t, l.fleet(1, "nudge"), "draft")
	time.Sleep(time.Second) // A turn that ended in the ping's own second would answer it.
	l.fleet(0, "ping", "a", "--sent")
	l.waitForClass("a", "HUNG")
	testenv.MustSay(t, l.fleet(1, "replace", "a", "--stop", "--start"), "draft")
	if seen := l.pane.Screen() + strings.Join(l.api.Requests(), ""); !l.client.Alive() || strings.Contains(seen, "heartbeat") || !strings.Contains(seen, "half a thought") {
		t.Errorf("it was disturbed:\n%s", l.pane.Screen())
	}
}
