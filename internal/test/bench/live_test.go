package bench

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// liveMachine has both bundles installed, and stand-in clients in one real tmux server.
// Each client has a directory and a tmux session of its own.
type liveMachine struct {
	*testenv.Machine
	server  *testenv.Tmux
	clients int
}

func newLiveMachine(b *testing.B) *liveMachine {
	if runtime.GOOS != "linux" {
		b.Skip("the stand-in client needs /proc")
	}
	m := testenv.New(b).With("SHELL=/bin/bash")
	server := testenv.NewTmux(m)
	m.Output(".", testenv.Binary(b), "hooks", "install", "activity-marker", "session-events")
	return &liveMachine{Machine: m, server: server}
}

// start adds n clients, each of which has had its status for an hour.
func (m *liveMachine) start(n int, status claude.Status) {
	for range n {
		name := fmt.Sprint("cell", m.clients)
		m.server.Start(name, m.Mkdir("home/work/"+name), standin.Command(status))
		m.clients++
	}
	testenv.Eventually(m.T, "every client is up", func() bool { return len(m.sessions()) == m.clients })
}

func (m *liveMachine) sessions() []claude.Session {
	sessions, _ := claude.ReadSessions(m.Path("home/.claude"))
	return sessions
}

// adoption is "swarph adopt" on a machine where nothing has been adopted yet.
func (m *liveMachine) adoption(b *testing.B) process {
	adopt := swarph(b, m.Machine, "adopt", "--yes")
	adopt.reset = func() {
		testenv.Must(b, os.RemoveAll(m.Path("home/.config/swarph/cells")))
		testenv.Must(b, os.RemoveAll(m.Path("home/.swarph/watchdog")))
	}
	return adopt
}

// states counts the cells in each state, in the JSON of a pass or of "status".
func states(output string) map[string]int {
	counts := map[string]int{}
	for _, state := range gjson.Get(output, "cells.#.state").Array() {
		counts[state.Str]++
	}
	return counts
}

// grow brings the machine to a number of clients, and returns the median milliseconds of each command
// over them. Half are idle. The others are busy and silent, so that their verdicts need every probe.
func (m *liveMachine) grow(b *testing.B, clients int) map[string]float64 {
	const rounds = 11
	more := clients - m.clients
	m.start(more/2, claude.Idle)
	m.start(more/2, claude.Busy)

	adoptMS := medians(b, rounds, m.adoption(b))[0]

	// A real pass would ping the silent cells, and the next pass would have other work.
	pass := swarph(b, m.Machine, "watchdog", "--check", "--all", "--dry-run", "--json")
	pass.code = exitPinged
	status := swarph(b, m.Machine, "status", "--json")
	for _, p := range []process{pass, status} {
		output := p.output(b)
		if got := states(output); got["idle"] != clients/2 || got["stalled"] != clients/2 {
			b.Fatalf("%q found %v:\n%.3000s", p.args, got, output)
		}
	}
	// There is no client on PATH and no service, so doctor may well find fault.
	doctor := swarph(b, m.Machine, "doctor")
	doctor.code = m.Swarph(".", "doctor").Code
	testenv.MustSay(b, doctor.output(b), fmt.Sprint(clients))

	ms := medians(b, rounds, pass, status, doctor)
	return map[string]float64{"pass": ms[0], "status": ms[1], "doctor": ms[2], "adopt": adoptMS}
}

// exitPinged is the exit code of a pass that pings a cell, or would.
const exitPinged = 1

// BenchmarkLiveCells measures 60 cells and then 600. The two cannot take turns: every command reads
// the process table, so the larger machine's clients would add to the smaller one's time.
func BenchmarkLiveCells(b *testing.B) {
	m := newLiveMachine(b)
	few, many := scaled(60), scaled(600)
	fewMS := m.grow(b, few)
	manyMS := m.grow(b, many)
	for command, ms := range manyMS {
		report(b, ms, fmt.Sprintf("%s-%d-ms", command, many))
		budget(b, ms/fewMS[command], 12, fmt.Sprintf("%s-%d/%d", command, many, few))
	}
}
