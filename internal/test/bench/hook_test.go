package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

// hookRun is the hook in a cell as "swarph init" makes it, with a real payload.
func hookRun(b *testing.B) process {
	m := testenv.New(b)
	dir := m.Mkdir("home/work/cell")
	m.Output(dir, testenv.Binary(b), "init")
	return process{
		machine: m.With("CLAUDE_PROJECT_DIR="+dir, "CLAUDE_PID=4242", "CLAUDE_CODE_ENTRYPOINT=cli", "TMUX=/tmp/tmux-1000/default,77,0", "TMUX_PANE=%3"),
		dir:     dir,
		args:    []string{testenv.Binary(b), "hooks", "touch-activity"},
		stdin:   testenv.Source("testdata/payloads/PreToolUse.json"),
	}
}

func BenchmarkHook(b *testing.B) {
	hook := hookRun(b)
	m := hook.machine
	floor, script, large := hook, hook, hook
	floor.args = []string{helper(b, m, "floor"), m.Write("touched", "")}
	m.Output(".", testenv.Binary(b), "hooks", "install", "activity-marker")
	script.args = []string{"/bin/sh", "-c", m.Path("home/.swarph/hooks/activity-marker.sh")}
	large.stdin = m.Write("large.json", `{"hook_event_name":"PreToolUse","tool_input":"`+strings.Repeat("x", 50e6)+`"}`)

	fallback := hookRun(b)
	fallback.machine = fallback.machine.With("CLAUDE_PROJECT_DIR=" + fallback.machine.Mkdir("home/work/no/cell"))
	for i := range 50 {
		fallback.machine.Output(fallback.machine.Mkdir(fmt.Sprint("home/cell", i)), testenv.Binary(b), "init", "--register")
	}

	ms := medians(b, 1500, floor, hook, script, fallback)
	for machine, role := range map[*testenv.Machine]string{m: "cell", fallback.machine: "lab"} {
		if !strings.Contains(machine.Read("home/.swarph/activity/"+role+".jsonl"), `"tool_name":"Bash"`) {
			b.Fatalf("the hook did not journal for %s", role)
		}
	}
	report(b, ms[0], "floor-ms")
	budget(b, ms[1]/ms[0], 1.7, "hook/floor")
	report(b, ms[2]/ms[0], "script/floor")
	report(b, ms[3]/ms[0], "fallback50/floor")
	budget(b, hook.peakMB(b), 8, "hook-MB")
	budget(b, large.peakMB(b), 8, "hook-50MB-payload-MB")
	binary, err := os.Stat(testenv.Binary(b))
	testenv.Must(b, err)
	budget(b, float64(binary.Size())/1e6, 7.5, "binary-MB")
}

// registeredRun is the hook in the first of some registered cells, each with a policy.
func registeredRun(b *testing.B, cells int, start string) process {
	const policy = `watchdog:
  command: direnv exec . claude --permission-mode acceptEdits
  threshold: 45m
  tool_ceiling: 3h # the test suite is slow
  pending_cmd: 'inbox count --for "$SWARPH_ROLE"'
  respawn: false
`
	hook := hookRun(b)
	m := hook.machine
	for i := range cells {
		m.Output(m.Mkdir(fmt.Sprint("home/work/cell", i)), testenv.Binary(b), "init", "--register")
		path := fmt.Sprintf("home/.config/swarph/cells/cell%d.yaml", i)
		m.Write(path, m.Read(path)+fmt.Sprintf("tmux_session: work%d\n", i)+policy)
	}
	hook.dir = m.Mkdir("home/work/cell0/" + start)
	hook.machine = m.With("CLAUDE_PROJECT_DIR=" + hook.dir)
	hook.time(b)
	testenv.MustSay(b, m.Read("home/.swarph/activity/cell0.jsonl"), "cells/cell0.yaml")
	return hook
}

func BenchmarkRegisteredHook(b *testing.B) {
	ms := medians(b, 1500, registeredRun(b, 1, ""), registeredRun(b, 30, ""), registeredRun(b, 30, "sub"), hookRun(b))
	budget(b, ms[1]/ms[0], 1.3, "30-cells/1-cell")
	report(b, ms[1]/ms[3], "30-cells/cell.yaml")
	report(b, ms[2]/ms[0], "subdirectory/1-cell")
}
