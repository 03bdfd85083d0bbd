//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// firstBroken runs doctor, whose exit code must agree, and returns its first broken check and all that it printed.
func (c *cell) firstBroken() (check gjson.Result, printed string) {
	c.t.Helper()
	got := c.Swarph(".", "doctor", "--json")
	if check = gjson.Get(got.Stdout, `checks.#(status=="broken")`); check.Exists() != (got.Code == 1) {
		c.t.Fatalf("%+v", got)
	}
	return check, got.Stdout
}

func (c *cell) mustBeSound(says ...string) {
	c.t.Helper()
	check, printed := c.firstBroken()
	if testenv.MustSay(c.t, printed, says...); check.Exists() {
		c.t.Fatal(check)
	}
}

func TestDoctorFollowsACellIntoItsOwnConfigDirectory(t *testing.T) {
	c := newCell(t)
	c.Output("home/a", c.Path("swarph"), "init", "--register")
	settings := c.Path("home/work/settings.json")
	c.Write("home/work/.claude.json", c.Read("home/.claude.json"))
	c.pane = c.server.Start("a", "home/a", `. ~/.profile; cd ~/a; CLAUDE_CONFIG_DIR=~/work exec `+claudetest.Program(c.Machine))
	c.pane.WaitFor("❯\u00a0")

	var check gjson.Result
	testenv.Eventually(t, "doctor finds the session", func() bool { check, _ = c.firstBroken(); return check.Exists() })
	testenv.MustSay(t, check.Get("detail").Str, settings, "not bound")
	c.With("PATH="+c.Root).Output(".", "/bin/sh", "-c", check.Get("fix").Str)
	c.mustBeSound("1 have given it no cause to yet", "1 of 2 registered cell(s) are live")

	turn := func(text string) {
		time.Sleep(3 * time.Second) // The client reloads its settings a second or so after they change.
		asked := len(c.api.Requests())
		c.say(text)
		c.waitForRequests(asked + 1)
	}
	turn("one")
	testenv.Eventually(t, "the hook has run", func() bool { _, printed := c.firstBroken(); return strings.Contains(printed, "has run for 1 live") })

	// Only its effect gives this away: doctor does not know the key, for which the client drops the file.
	whole := c.Read(settings)
	c.Write(settings, strings.Replace(whole, "{", `{"spinnerTipsEnabled": "no",`, 1))
	turn("two")
	testenv.Eventually(t, "the turn is missed", func() bool { check, _ = c.firstBroken(); return check.Get("name").Str == "hook-ran" })
	c.check("--threshold", "1h")
	c.Write(settings, whole)
	c.mustBeSound()
}

func TestTheMorningReportOfARealNight(t *testing.T) {
	c := running(t, claudetest.Bash("true"), claudetest.Hang)
	c.Output("home/a", c.Path("swarph"), "init", "--register")
	c.waitForRequests(2)
	c.mustBeSound()
	report := func(flags ...string) gjson.Result {
		return gjson.Parse(c.Output(".", c.Path("swarph"), append([]string{"log", "a", "--json", "--since", "10m"}, flags...)...))
	}

	outlastThreshold()
	c.check("--dry-run", "--log", c.Path("dry.log"))
	if got := report("--log", "dry.log").Get(`events.#(event=="ruling")#.[action,outcome]|@ugly`).Raw; got != `[["ping","dry-run"]]` {
		t.Errorf("the dry run would have taken %s", got)
	}

	watchdog := c.Command(".", c.Path("swarph"), "watchdog", "--every", "1s", "--cell", "a", "--threshold", "3s", "--cycle", "3s")
	testenv.Must(t, watchdog.Start())
	recovered := func(times int) {
		testenv.Eventually(t, "the report shows the recovery", func() bool {
			return strings.Count(c.Output(".", c.Path("swarph"), "log"), " again") >= times
		})
	}
	recovered(1)
	c.waitFor(claude.Idle)
	c.kill()
	recovered(2)
	testenv.Must(t, watchdog.Process.Signal(syscall.SIGTERM))
	_ = watchdog.Wait()

	night := report()
	if got := night.Get(`events.#(event=="ruling")#.[state,action,outcome]|@ugly`).Raw; got != `[["stalled","ping","done"],["stalled","interrupt","done"],["dead","respawn","done"]]` {
		t.Errorf("the remedies were %s", got)
	}
	var total int64
	for _, seconds := range night.Get("cells.0.seconds.@values").Array() {
		total += seconds.Int()
	}
	if spent := night.Get("cells.0.seconds"); spent.Get("stalled").Int() < 3 || spent.Get("down").Int() < 1 || spent.Get("unwatched").Int() < 300 || total < 597 || total > 603 {
		t.Errorf("it spent %s", spent)
	}
	testenv.MustSay(t, c.Output(".", c.Path("swarph"), "log"), "1 interrupt, 1 ping, 1 respawn", "stalled for ", "respawn: done")
}
