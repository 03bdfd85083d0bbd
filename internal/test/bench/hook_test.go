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
	session := m.With(
		"CLAUDE_PROJECT_DIR="+dir,
		"CLAUDE_PID=4242",
		"CLAUDE_CODE_ENTRYPOINT=cli",
		"TMUX=/tmp/tmux-1000/default,77,0",
		"TMUX_PANE=%3",
	)
	hook := swarph(b, session, "hooks", "touch-activity")
	hook.dir = dir
	hook.stdin = testenv.Source("testdata/payloads/PreToolUse.json")
	return hook
}

// register makes cell0, cell1 and so on, as "swarph init --register" does, and gives each a policy.
func register(b *testing.B, m *testenv.Machine, cells int) {
	const policy = `watchdog:
  command: direnv exec . claude --permission-mode acceptEdits
  threshold: 45m
  tool_ceiling: 3h # the test suite is slow
  pending_cmd: 'inbox count --for "$SWARPH_ROLE"'
  respawn: false
`
	for i := range cells {
		m.Output(m.Mkdir(fmt.Sprint("home/work/cell", i)), testenv.Binary(b), "init", "--register")
		path := fmt.Sprintf("home/.config/swarph/cells/cell%d.yaml", i)
		m.Write(path, fmt.Sprintf("%stmux_session: work%d\n%s", m.Read(path), i, policy))
	}
}

func BenchmarkHook(b *testing.B) {
	hook := hookRun(b)
	m := hook.machine
	m.Output(".", testenv.Binary(b), "hooks", "install", "activity-marker")

	floor := hook
	floor.args = []string{helper(b, m, "floor"), m.Write("touched", "")}
	script := hook
	script.args = []string{"/bin/sh", "-c", m.Path("home/.swarph/hooks/activity-marker.sh")}
	large := hook
	large.stdin = m.Write("large.json", `{"hook_event_name":"PreToolUse","tool_input":"`+strings.Repeat("x", 50e6)+`"}`)
	end := hook
	end.args = []string{testenv.Binary(b), "hooks", "record-session"}
	end.stdin = m.Write("end.json", `{"session_id":"s","hook_event_name":"SessionEnd","reason":"other"}`)

	fallback := hookRun(b)
	fallback.machine = fallback.machine.With("CLAUDE_PROJECT_DIR=" + fallback.machine.Mkdir("home/work/no/cell"))
	register(b, fallback.machine, 50)

	ms := medians(b, 1500, floor, hook, script, fallback, end)
	testenv.MustSay(b, m.Read("home/.swarph/activity/cell.jsonl"), `"tool_name":"Bash"`, `"reason":"other"`)
	testenv.MustSay(b, fallback.machine.Read("home/.swarph/activity/lab.jsonl"), `"tool_name":"Bash"`)
	report(b, ms[0], "floor-ms")
	budget(b, ms[1]/ms[0], 1.7, "hook/floor")
	report(b, ms[2]/ms[0], "script/floor")
	report(b, ms[3]/ms[0], "fallback50/floor")
	budget(b, ms[4]/ms[0], 1.7, "session-end/floor")
	budget(b, hook.peakMB(b), 8, "hook-MB")
	budget(b, large.peakMB(b), 8, "hook-50MB-payload-MB")
	binary, err := os.Stat(testenv.Binary(b))
	testenv.Must(b, err)
	budget(b, float64(binary.Size())/1e6, 9, "binary-MB")
}

// registeredRun is the hook in the first of some registered cells, or in a subdirectory of it.
func registeredRun(b *testing.B, cells int, subdirectory string) process {
	hook := hookRun(b)
	m := hook.machine
	register(b, m, cells)
	hook.dir = m.Mkdir("home/work/cell0/" + subdirectory)
	hook.machine = m.With("CLAUDE_PROJECT_DIR=" + hook.dir)
	hook.time(b)
	testenv.MustSay(b, m.Read("home/.swarph/activity/cell0.jsonl"), "cells/cell0.yaml")
	return hook
}

func BenchmarkRegisteredHook(b *testing.B) {
	alone, among30 := registeredRun(b, 1, ""), registeredRun(b, 30, "")
	ms := medians(b, 1500, alone, among30, registeredRun(b, 30, "sub"), hookRun(b))
	budget(b, ms[1]/ms[0], 1.3, "30-cells/1-cell")
	report(b, ms[1]/ms[3], "30-cells/cell.yaml")
	report(b, ms[2]/ms[0], "subdirectory/1-cell")
}
