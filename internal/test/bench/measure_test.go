// Package bench holds the benchmarks of "make bench". Each times whole processes,
// interleaved so that noise falls on all alike, reports ratios of medians, and
// fails when one is over its budget.
package bench

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// process is one way to run a program, and the exit code that shows it worked.
type process struct {
	machine *testenv.Machine
	dir     string
	args    []string
	stdin   string
	code    int
}

func (p process) command(b *testing.B, args []string) (cmd *exec.Cmd, done func()) {
	cmd = exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.machine.Path(p.dir), p.machine.Env
	if p.stdin == "" {
		return cmd, func() {}
	}
	stdin, err := os.Open(p.stdin)
	testenv.Must(b, err)
	cmd.Stdin = stdin
	return cmd, func() { _ = stdin.Close() }
}

func (p process) time(b *testing.B) time.Duration { //nolint:unparam // inTurn uses the result.
	cmd, done := p.command(b, p.args)
	defer done()
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if cmd.ProcessState.ExitCode() != p.code {
		b.Fatalf("%q: %v, want exit %d", p.args, err, p.code)
	}
	return took
}

// inTurn times each subject once a round, each round starting with the next.
func inTurn[T interface {
	time(*testing.B) time.Duration
}](b *testing.B, rounds int, subjects []T) [][]time.Duration {
	times := make([][]time.Duration, len(subjects))
	for round := range rounds {
		for turn := range subjects {
			i := (round + turn) % len(subjects)
			times[i] = append(times[i], subjects[i].time(b))
		}
	}
	return times
}

func medianMS(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// medians runs the processes in turn, and returns the median of each in milliseconds.
func medians(b *testing.B, rounds int, processes ...process) (ms []float64) {
	for _, times := range inTurn(b, rounds, processes) {
		ms = append(ms, medianMS(times))
	}
	return ms
}

// peakMB is the highest resident size over a few runs.
func (p process) peakMB(b *testing.B) (peak float64) {
	args := append([]string{helper(b, p.machine, "peak")}, p.args...)
	for range 5 {
		cmd, done := p.command(b, args)
		bytes, err := strconv.ParseFloat(strings.TrimSpace(testenv.Run(b, cmd).Stdout), 64)
		done()
		testenv.Must(b, err)
		peak = max(peak, bytes/1e6)
	}
	return peak
}

// helper builds a program in testdata the way swarph is built.
func helper(b *testing.B, m *testenv.Machine, name string) string {
	if out, err := exec.Command(testenv.Source("scripts/build.sh"), m.Path(name), "./internal/test/bench/testdata/"+name).CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	return m.Path(name)
}

func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	b.Cleanup(func() {
		if b.Failed() { // Its metrics are then not printed.
			b.Logf("%.3f %s", value, unit)
		}
	})
}

func budget(b *testing.B, value, most float64, unit string) {
	b.Helper()
	report(b, value, unit)
	if value > most {
		b.Errorf("%.2f %s is over the budget of %g", value, unit, most)
	}
}
