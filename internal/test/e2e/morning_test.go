//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

func TestTheMorningReportOfARealNight(t *testing.T) {
	c := running(t, claudetest.Bash("true"), claudetest.Hang)
	swarph := func(args ...string) string { return c.Output("home/a", c.Path("swarph"), args...) }
	rulings := func(report gjson.Result) string {
		return report.Get(`events.#(event=="ruling")#.[state,action,outcome]|@ugly`).Raw
	}
	swarph("init", "--register")
	c.waitForRequests(2)

	c.outlastHang()
	c.check("--dry-run", "--log", c.Path("dry.log"))
	dryRun := gjson.Parse(swarph("log", "a", "--json", "--log", c.Path("dry.log")))
	if got := rulings(dryRun); got != `[["stalled","ping","dry-run"]]` {
		t.Errorf("the dry run would have taken %s", got)
	}

	args := []string{"watchdog", "--every", "1s", "--cell", "a", "--threshold", "3s", "--cycle", "3s"}
	watchdog := c.Command(".", c.Path("swarph"), args...)
	testenv.Must(t, watchdog.Start())
	waitForRecoveries := func(n int) {
		testenv.Eventually(t, "the report shows the recovery", func() bool {
			return strings.Count(swarph("log"), " again") >= n
		})
	}
	waitForRecoveries(1)
	c.waitFor(claude.Idle)
	c.kill()
	waitForRecoveries(2)
	testenv.MustSay(t, swarph("doctor"), "Protected: 1 of 2 cells would be recovered tonight")
	testenv.MustSay(t, swarph("log"),
		"Nothing needs you now.\n", "1 interrupt, 1 ping, 1 respawn", "ping, interrupt; ", "respawn; ")

	testenv.Must(t, watchdog.Process.Signal(syscall.SIGTERM))
	_ = watchdog.Wait()
	testenv.MustSay(t, c.Swarph(".", "doctor").Stdout, "Not protected", "no watchdog is checking a")
	testenv.MustSay(t, swarph("status", "--line"), "! watchdog not running")

	night := gjson.Parse(swarph("log", "a", "--json", "--since", "10m"))
	const want = `[["stalled","ping","done"],["stalled","interrupt","done"],["dead","respawn","done"]]`
	if got := rulings(night); got != want {
		t.Errorf("the remedies were %s", got)
	}
	spent := night.Get("cells.0.seconds")
	var total int64
	for _, seconds := range spent.Get("@values").Array() {
		total += seconds.Int()
	}
	addsUp := total >= 597 && total <= 603 // Each column is rounded.
	if !addsUp || spent.Get("stalled").Int() < 3 || spent.Get("down").Int() < 1 || spent.Get("unwatched").Int() < 60 {
		t.Errorf("it spent %s", spent)
	}
}
