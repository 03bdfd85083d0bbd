package metrics_test

import (
	"regexp"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestPromtoolAcceptsTheMetricsAndTheAlertRules(t *testing.T) {
	promtool := testenv.Need(t, "promtool")
	w := standin.New(t, claude.Busy)
	w.Check("--threshold", "2h")
	swarph := func(args ...string) string { return w.Output(".", testenv.Binary(t), args...) }

	const run = "a \"run\"\\\n\xff"
	swarph("fleet", "register", "--log-root", run, "a", "session")
	w.Write(run+"/heartbeats/b\"} 1\n.md", "")
	cells := swarph("status", "--prometheus", "--threshold", "30m")
	lanes := swarph("fleet", "census", "--prometheus", "--log-root", run)
	testenv.MustSay(t, cells,
		`swarph_cell_state{role="a",state="stalled"} 1`,
		`swarph_cell_state{role="a",state="dead"} 0`,
		`swarph_cell_protected{role="a"} 1`,
		"swarph_watchdog_last_pass_timestamp_seconds 1")
	testenv.MustSay(t, lanes, `lane="a",class="ACTIVE"} 1`, `lane="b\"} 1\\n",class="NO-HEARTBEAT"} 1`)

	swarph("watchdog", "hold", "a")
	testenv.MustSay(t, swarph("status", "--prometheus"), `swarph_cell_protected{role="a"} 0`)

	noCells := testenv.New(t).Output(".", testenv.Binary(t), "status", "--prometheus")
	for _, page := range []string{cells + lanes, noCells} {
		check := w.Command(".", promtool, "check", "metrics")
		check.Stdin = strings.NewReader(page)
		if got := testenv.Run(t, check); got.Code != 0 {
			t.Errorf("%+v\n%s", got, page)
		}
	}

	w.Output(".", promtool, "test", "rules", testenv.Source("testdata/alerts_test.yml"))
	rules := w.Read(testenv.Source("docs/alerts.yml"))
	for _, metric := range regexp.MustCompile(`swarph_\w+`).FindAllString(rules, -1) {
		testenv.MustSay(t, cells+lanes, "# TYPE "+metric+" gauge")
	}
}
