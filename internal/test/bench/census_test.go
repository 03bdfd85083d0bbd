package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/test/testenv"
)

// censusRun is a census of lanes with 2,000 lines each, and wc -l on the same
// files. The lines go through every state, and every tenth lane is stale.
func censusRun(b *testing.B, lanes int) (census, wc process) {
	m := testenv.New(b)
	states := []heartbeat.State{heartbeat.Working, heartbeat.Working, heartbeat.Waiting, heartbeat.Blocked, heartbeat.Working, heartbeat.Delivered, heartbeat.Start}
	var registry strings.Builder
	wc = process{machine: m, args: []string{testenv.Need(b, "wc"), "-l"}}
	for lane := range lanes {
		end := time.Now().Add(-time.Duration(lane%10/9) * time.Hour)
		var file strings.Builder
		for i := range 2000 {
			fmt.Fprintln(&file, heartbeat.Beat{
				Time: end.Add(time.Duration(i-1999) * 15 * time.Minute), State: states[(lane+i)%len(states)],
				Task: fmt.Sprint("rate limiter, step ", i), Note: fmt.Sprintf("tests: %d pass in src/api; needs review of PR #%d", lane+i, i/7+1),
			})
		}
		wc.args = append(wc.args, m.Write(fmt.Sprintf("run/heartbeats/lane%d.md", lane), file.String()))
		fmt.Fprintf(&registry, "| 2026-01-01T00:00:00Z | lane%d | session [%[1]d] |\n", lane)
	}
	m.Write("run/registry.md", registry.String())
	census = process{machine: m, args: []string{testenv.Binary(b), "fleet", "census", "--log-root", "run"}, code: 1}
	if got := m.Swarph(".", census.args[1:]...).Stdout; !strings.HasPrefix(got, fmt.Sprintf("lanes read=%d of %[1]d", lanes)) || strings.Contains(got, "is not a heartbeat") {
		b.Fatalf("%.500s", got)
	}
	return census, wc
}

func BenchmarkCensus(b *testing.B) {
	tenth, _ := censusRun(b, 100)
	full, wc := censusRun(b, 1000)
	ms := medians(b, 21, wc, tenth, full)
	report(b, ms[2], "1000-lanes-ms")
	budget(b, ms[2]/ms[0], 6, "1000-lanes/wc")
	budget(b, ms[2]/ms[1], 12, "1000-lanes/100-lanes")
	budget(b, full.peakMB(b), 40, "1000-lanes-MB")
}
