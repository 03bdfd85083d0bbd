package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/test/testenv"
)

// heartbeats is a lane's file of 2,000 lines, which go through every state. Every tenth lane is stale.
func heartbeats(lane int) string {
	const lines = 2000
	cycle := []heartbeat.State{
		heartbeat.Working, heartbeat.Working, heartbeat.Waiting, heartbeat.Blocked,
		heartbeat.Working, heartbeat.Delivered, heartbeat.Start,
	}
	last := time.Now()
	if lane%10 == 9 {
		last = last.Add(-time.Hour)
	}
	var text strings.Builder
	for i := range lines {
		fmt.Fprintln(&text, heartbeat.Beat{
			Time:  last.Add(-time.Duration(lines-1-i) * 15 * time.Minute),
			State: cycle[(lane+i)%len(cycle)],
			Task:  fmt.Sprint("rate limiter, step ", i),
			Note:  fmt.Sprintf("tests: %d pass in src/api; needs review of PR #%d", lane+i, i/7+1),
		})
	}
	return text.String()
}

// censusRun is a census of some lanes, and wc -l on the same heartbeat files.
func censusRun(b *testing.B, lanes int) (census, wc process) {
	m := testenv.New(b)
	var registry strings.Builder
	wc = process{machine: m, args: []string{testenv.Need(b, "wc"), "-l"}}
	for lane := range lanes {
		wc.args = append(wc.args, m.Write(fmt.Sprintf("run/heartbeats/lane%d.md", lane), heartbeats(lane)))
		fmt.Fprintf(&registry, "| 2026-01-01T00:00:00Z | lane%d | session [%[1]d] |\n", lane)
	}
	m.Write("run/registry.md", registry.String())
	census = swarph(b, m, "fleet", "census", "--log-root", "run")
	census.code = 1
	output := census.output(b)
	mustCount(b, output, fmt.Sprintf("lanes read=%d of %[1]d", lanes), 1)
	mustCount(b, output, "is not a heartbeat", 0)
	return census, wc
}

func BenchmarkCensus(b *testing.B) {
	tenth, _ := censusRun(b, scaled(100))
	full, wc := censusRun(b, scaled(1000))
	ms := medians(b, 21, wc, tenth, full)
	report(b, ms[2], "1000-lanes-ms")
	budget(b, ms[2]/ms[0], 6, "1000-lanes/wc")
	budget(b, ms[2]/ms[1], 12, "1000-lanes/100-lanes")
	budget(b, full.peakMB(b), 40, "1000-lanes-MB")
}

// successionRun is a census of a run in which most lanes have been replaced. A third
// of them are in short lines of succession that the registry states, a third in short
// ones that only their names show, and a third in one long line.
func successionRun(b *testing.B, lanes int) process {
	const line = 5
	m := testenv.New(b)
	stamp := heartbeat.Stamp(time.Now())
	var registry, config strings.Builder
	nameOf := func(first string, n int) string {
		if n == 1 {
			return first
		}
		return fmt.Sprint(first, "-", n)
	}
	add := func(first string, n int, stated bool) {
		name := nameOf(first, n)
		if n == 1 {
			fmt.Fprintf(&config, `{"name": %q},`, name)
		}
		var note string
		if n > 1 && stated {
			note = "succeeds=" + nameOf(first, n-1)
		} else {
			m.Write("run/heartbeats/"+name+".md", stamp+" | working | rate limiter\n")
		}
		fmt.Fprintf(&registry, "| %s | %s | session [%[2]s] | %s |\n", stamp, name, note)
	}
	for i := range lanes / 3 {
		add(fmt.Sprint("stated", i/line), 1+i%line, true)
		add(fmt.Sprint("named", i/line), 1+i%line, false)
		add("long", 1+i, true)
	}
	m.Write("run/registry.md", registry.String())
	m.Write("fleet.config.json", `{"logRoot": "run", "lanes": [`+strings.TrimSuffix(config.String(), ",")+`]}`)
	live := 2*lanes/3/line + 1
	return checkedCensus(b, m, 0, map[string]int{" ACTIVE ": live, " RETIRED ": lanes - live})
}

// worktreeRun is a census of stale successors, each with a branch on the remote and a
// worktree. Nothing has moved, so every artifact is read.
func worktreeRun(b *testing.B, lanes int) process {
	m := testenv.New(b).With("GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
	m.Use("git")
	m.Write("home/.gitconfig", "[user]\nname = lane\nemail = lane@example.com\n")
	var config, registry, queue strings.Builder
	script := `git init -q --bare remote.git
git clone -q remote.git app
cd app
echo one >file
git add file
git commit -qm first
`
	for i := range lanes {
		name := fmt.Sprint("lane", i)
		script += fmt.Sprintf("git worktree add -q -b %s ../trees/%[1]s\n", name)
		fmt.Fprintf(&config, `{"name": %q, "repo": "app"},`, name)
		fmt.Fprintf(&registry, "| 2026-01-01T00:00:00Z | %s | [%[1]s] |\n", name)
		fmt.Fprintf(&registry, "| 2026-01-02T00:00:00Z | %[1]s-2 | [%[1]s-2] | succeeds=%[1]s |\n", name)
		fmt.Fprintf(&queue, "| 2026-01-01T00:00:00Z | #%d | %s | %[2]s |\n", i+1, name)
		m.Write("run/heartbeats/"+name+".md", "2026-01-03T00:00:00Z | working | rate limiter\n")
	}
	m.Output(".", "/bin/sh", "-ec", script+"git push -q --all origin")
	m.Write("run/registry.md", registry.String())
	m.Write("run/queue.md", "## Assignments\n"+queue.String())
	m.Write("fleet.config.json", `{"logRoot": "run", "lanes": [`+strings.TrimSuffix(config.String(), ",")+`]}`)
	counts := map[string]int{"branch: still": lanes, "worktree: still": lanes, " RETIRED ": lanes}
	return checkedCensus(b, m, 1, counts)
}

// checkedCensus is a census that prints each text so many times.
func checkedCensus(b *testing.B, m *testenv.Machine, code int, counts map[string]int) process {
	census := swarph(b, m, "fleet", "census")
	census.code = code
	output := census.output(b)
	for text, want := range counts {
		mustCount(b, output, text, want)
	}
	return census
}

func BenchmarkCensusOfSuccessors(b *testing.B) {
	ms := medians(b, 21, successionRun(b, scaled(600)), successionRun(b, scaled(6000)))
	report(b, ms[1], "6000-lanes-ms")
	budget(b, ms[1]/ms[0], 12, "6000-lanes/600-lanes")
}

func BenchmarkCensusOfWorktrees(b *testing.B) {
	ms := medians(b, 11, worktreeRun(b, scaled(20)), worktreeRun(b, scaled(200)))
	report(b, ms[1], "200-worktrees-ms")
	budget(b, ms[1]/ms[0], 12, "200-worktrees/20-worktrees")
}
