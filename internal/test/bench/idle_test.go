package bench

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/service"
	"swarph/internal/test/testenv"
)

// BenchmarkIdleWatchdog runs a watchdog over ten idle cells, at the service's interval and in real
// time. It leaves out the first pass, which meets every cell, and measures the next five.
func BenchmarkIdleWatchdog(b *testing.B) {
	const cells, passes = 10, 5
	interval, err := time.ParseDuration(strings.TrimPrefix(service.DefaultEvery, "--every="))
	testenv.Must(b, err)
	interval = time.Duration(scaled(int(interval)))

	m := newLiveMachine(b)
	m.start(cells, claude.Idle)
	m.adoption(b).output(b)
	watchdog, _ := swarph(b, m.Machine, "watchdog", "--all", "--every", interval.String()).command(b)
	testenv.Must(b, watchdog.Start())
	defer func() {
		_ = watchdog.Process.Signal(syscall.SIGTERM)
		_ = watchdog.Wait()
	}()
	pid := watchdog.Process.Pid

	time.Sleep(interval / 2)
	before := cpuTime(m.Machine, pid)
	time.Sleep(passes * interval)
	used := cpuTime(m.Machine, pid) - before

	if output := swarph(b, m.Machine, "status", "--json").output(b); states(output)["idle"] != cells || used == 0 {
		b.Fatalf("the watchdog used %v, and status says:\n%.3000s", used, output)
	}
	report(b, used.Seconds()/passes*1000, "CPU-ms/pass")
	if !*small {
		budget(b, used.Seconds()/(passes*interval).Hours(), 15, "CPU-s/hour")
	}
	budget(b, peakResidentMB(m.Machine, pid), 30, "MB")
}

// cpuTime is the user and system time of a process, and of the programs that it has run to their end.
func cpuTime(m *testenv.Machine, pid int) time.Duration {
	const tick = 10 * time.Millisecond
	stat := m.Read(fmt.Sprintf("/proc/%d/stat", pid))
	afterName := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	var total time.Duration
	// These are utime, stime, cutime and cstime: fields 14 to 17 in proc(5).
	for _, field := range afterName[11:15] {
		ticks, err := strconv.Atoi(field)
		testenv.Must(m.T, err)
		total += time.Duration(ticks) * tick
	}
	return total
}

func peakResidentMB(m *testenv.Machine, pid int) float64 {
	_, rest, _ := strings.Cut(m.Read(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
	var kibibytes float64
	_, err := fmt.Sscan(rest, &kibibytes)
	testenv.Must(m.T, err)
	return kibibytes * 1024 / 1e6
}
