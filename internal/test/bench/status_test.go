package bench

import (
	"fmt"
	"strings"
	"testing"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

// statusRun is "swarph status" over registered cells with no live client. Each has a
// full journal of the hook's own lines, and the record that a pass leaves.
func statusRun(b *testing.B, cells int) process {
	hook := hookRun(b)
	hook.time(b)
	m := hook.machine
	sample := m.Read("home/.swarph/activity/cell.jsonl")
	for i := range cells {
		role := fmt.Sprint("cell", i)
		dir := m.Mkdir("home/work/" + role)
		cellFile := m.Path("home/.config/swarph/cells/" + role + ".yaml")
		testenv.Must(b, cellyaml.Create(cellFile, cellyaml.Role(role), dir))
		line := strings.NewReplacer(
			hook.dir+"/cell.yaml", cellFile,
			hook.dir, dir,
			"/cell-claude", "/"+role+"-claude",
		).Replace(sample)
		m.Write("home/.swarph/activity/"+role+".jsonl", strings.Repeat(line, file.RotateAt/len(line)))
		m.Write("tmp/"+role+"-claude-active.txt", "")
	}
	swarph(b, m, "watchdog", "--check", "--all").output(b)
	status := swarph(b, m, "status")
	mustCount(b, status.output(b), " working ", cells+1)
	return status
}

func BenchmarkStatus(b *testing.B) {
	hundred, thousand := statusRun(b, scaled(100)), statusRun(b, scaled(1000))
	ms := medians(b, 41, hookRun(b), hundred, thousand)
	report(b, ms[2], "1000-cells-ms")
	budget(b, ms[2]/ms[0], 100, "1000-cells/hook")
	budget(b, ms[2]/ms[1], 12, "1000-cells/100-cells")
	budget(b, thousand.peakMB(b), 50, "1000-cells-MB")
}
