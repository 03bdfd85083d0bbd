package bench

import (
	"fmt"
	"strings"
	"testing"

	"swarph/cellyaml"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// statusRun is "swarph status" over registered cells, each with a full journal of
// the hook's own lines and the state that a watchdog pass leaves.
func statusRun(b *testing.B, cells int) process {
	hook := hookRun(b)
	hook.time(b)
	m := hook.machine
	line := m.Read("home/.swarph/activity/cell.jsonl")
	for i := range cells {
		role := fmt.Sprint("cell", i)
		path := m.Path("home/.config/swarph/cells/" + role + ".yaml")
		testenv.Must(b, cellyaml.Create(path, cellyaml.Role(role), m.Mkdir("home/work/"+role)))
		own := strings.NewReplacer(hook.dir+"/cell.yaml", path, hook.dir, m.Path("home/work/"+role), "/cell-claude", "/"+role+"-claude").Replace(line)
		m.Write("home/.swarph/activity/"+role+".jsonl", strings.Repeat(own, file.RotateAt/len(own)))
		m.Write("tmp/"+role+"-claude-active.txt", "")
	}
	m.Output(".", testenv.Binary(b), "watchdog", "--check", "--all")
	if got := strings.Count(m.Output(".", testenv.Binary(b), "status"), " working "); got != cells+1 {
		b.Fatalf("%d cells are working, of %d", got, cells+1)
	}
	return process{machine: m, args: []string{testenv.Binary(b), "status"}}
}

func BenchmarkStatus(b *testing.B) {
	hundred, thousand := statusRun(b, 100), statusRun(b, 1000)
	ms := medians(b, 41, hookRun(b), hundred, thousand)
	report(b, ms[2], "1000-cells-ms")
	budget(b, ms[2]/ms[0], 100, "1000-cells/hook")
	budget(b, ms[2]/ms[1], 12, "1000-cells/100-cells")
	budget(b, thousand.peakMB(b), 50, "1000-cells-MB")
}

// liveRun is "swarph status" over cells that each have a busy stand-in client, in a
// session of one real tmux server.
func liveRun(b *testing.B, cells int) process {
	m := testenv.New(b)
	server := testenv.NewTmux(m)
	for i := range cells {
		role := fmt.Sprint("cell", i)
		m.Output(m.Mkdir(role), testenv.Binary(b), "init", "--register")
		server.Start(role, role, standin.Command(claude.Busy))
	}
	// The stand-in has been silent for an hour, so each verdict needs every probe.
	testenv.Eventually(b, "every client is seen", func() bool {
		return strings.Count(m.Output(".", testenv.Binary(b), "status"), " stalled ") == cells
	})
	m.Swarph(".", "watchdog", "--check", "--all", "--dry-run")
	m.Read("home/.swarph/watchdog/cell0.json")
	return process{machine: m, args: []string{testenv.Binary(b), "status"}}
}

func BenchmarkLiveStatus(b *testing.B) {
	ms := medians(b, 41, hookRun(b), liveRun(b, 10), liveRun(b, 100))
	report(b, ms[2], "100-live-ms")
	report(b, ms[2]/ms[0], "100-live/hook")
	budget(b, ms[2]/ms[1], 12, "100-live/10-live")
}
