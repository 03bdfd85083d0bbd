// Package bench holds the benchmarks of "make bench". Each measures whole processes,
// reports a ratio of medians or a peak, and fails when that is over its budget.
// Where it can, it has the processes take turns, so that noise falls on all alike.
package bench

import (
	"flag"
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

var small = flag.Bool("small", false, "try the benchmarks at a tenth of their size; the figures then mean little")

// scaled is a number of cells, bytes or rounds, or a tenth of it under -small.
func scaled(n int) int {
	if *small {
		return max(n/10, 1)
	}
	return n
}

// process is one way to run a program.
type process struct {
	machine *testenv.Machine
	dir     string
	args    []string
	// stdin is the path of a file, or "".
	stdin string
	// code is the exit code that shows that the program worked.
	code int
	// reset, if set, undoes the last run. It is not timed.
	reset func()
}

// swarph is a run of the binary in a machine's root that exits 0.
func swarph(b *testing.B, m *testenv.Machine, args ...string) process {
	return process{machine: m, args: append([]string{testenv.Binary(b)}, args...)}
}

// command prepares the process, as the last arguments of a wrapper if one is given.
func (p process) command(b *testing.B, wrapper ...string) (cmd *exec.Cmd, done func()) {
	if p.reset != nil {
		p.reset()
	}
	args := slices.Concat(wrapper, p.args)
	cmd = exec.Command(args[0], args[1:]...)
	cmd.Dir = p.machine.Path(p.dir)
	cmd.Env = p.machine.Env
	if p.stdin == "" {
		return cmd, func() {}
	}
	stdin, err := os.Open(p.stdin)
	testenv.Must(b, err)
	cmd.Stdin = stdin
	return cmd, func() { _ = stdin.Close() }
}

// output runs the process once and returns what it printed, to check that it does the work.
func (p process) output(b *testing.B) string {
	cmd, done := p.command(b)
	defer done()
	got := testenv.Run(b, cmd)
	if got.Code != p.code {
		b.Fatalf("%q exited %d, not %d:\n%.3000s%.3000s", p.args, got.Code, p.code, got.Stdout, got.Stderr)
	}
	return got.Stdout
}

func (p process) time(b *testing.B) time.Duration { //nolint:unparam // inTurn uses the result.
	cmd, done := p.command(b)
	defer done()
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if cmd.ProcessState.ExitCode() != p.code {
		b.Fatalf("%q: %v, want exit %d", p.args, err, p.code)
	}
	return took
}

// subject is something whose one run can be timed.
type subject interface {
	time(*testing.B) time.Duration
}

// inTurn times each subject once a round. Each round starts with the next subject.
func inTurn[T subject](b *testing.B, rounds int, subjects []T) [][]time.Duration {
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

// medians runs the subjects in turn, and returns the median of each in milliseconds.
func medians[T subject](b *testing.B, rounds int, subjects ...T) []float64 {
	var ms []float64
	for _, times := range inTurn(b, scaled(rounds), subjects) {
		ms = append(ms, medianMS(times))
	}
	return ms
}

// peakMB is the highest resident size over a few runs.
func (p process) peakMB(b *testing.B) float64 {
	wrapper := helper(b, p.machine, "peak")
	var peak float64
	for range scaled(5) {
		cmd, done := p.command(b, wrapper)
		got := testenv.Run(b, cmd)
		done()
		if got.Code != p.code {
			b.Fatalf("%q exited %d, not %d", p.args, got.Code, p.code)
		}
		bytes, err := strconv.ParseFloat(strings.TrimSpace(got.Stdout), 64)
		testenv.Must(b, err)
		peak = max(peak, bytes/1e6)
	}
	return peak
}

// helper builds a program in testdata the way swarph is built.
func helper(b *testing.B, m *testenv.Machine, name string) string {
	build := exec.Command(testenv.Source("scripts/build.sh"), m.Path(name), "./internal/test/bench/testdata/"+name)
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	return m.Path(name)
}

// mustCount ends the benchmark unless a program's output has a text so many times.
func mustCount(b *testing.B, output, text string, want int) {
	b.Helper()
	if got := strings.Count(output, text); got != want {
		b.Fatalf("%q is there %d times, not %d:\n%.3000s", text, got, want, output)
	}
}

func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	b.Cleanup(func() {
		// The metrics of a benchmark that fails are not printed.
		if b.Failed() {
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
