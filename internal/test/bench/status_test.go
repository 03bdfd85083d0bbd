package bench

import (
	"fmt"
	"strings"
	"testing"

	"swarph/cellyaml"
	"swarph/internal/file"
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
