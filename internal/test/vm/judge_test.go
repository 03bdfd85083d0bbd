//go:build e2e

package vm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/test/vm/wire"
)

// outcome is all that may happen in a scene.
type outcome struct {
	// ended are the cells whose client must end, and started those that must get a new one.
	ended, started []string
}

// judge compares what the agent saw since a mark with an outcome.
func (g *guest) judge(from mark, want outcome) {
	g.Helper()
	var ended, started []string
	prompts := g.latest(from, wire.Request, wire.Working).Prompts
	for _, event := range g.since(from) {
		restarted := slices.Contains(want.started, event.Cell)
		switch event.Kind {
		case wire.ClientEnded:
			ended = append(ended, event.Cell)
		case wire.ClientStarted:
			started = append(started, event.Cell)
		case wire.Request:
			// Only the working cell takes turns, and it is given a prompt only when it comes back.
			if event.Cell != wire.Working || event.Prompts != prompts && !restarted {
				g.Errorf("a prompt that nobody wanted: %s", describe(event))
			}
		case wire.Notice:
			if !restarted || !strings.HasPrefix(event.Text, "respawned:") {
				g.Errorf("a false notice: %s", describe(event))
			}
		default:
		}
	}
	if !sameCells(ended, want.ended) {
		g.Errorf("the clients of %q ended; want %q", ended, want.ended)
	}
	if !sameCells(started, want.started) {
		g.Errorf("clients were started for %q; want %q", started, want.started)
	}
}

func sameCells(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// latest returns the last event of a kind and a cell before a mark.
func (g *guest) latest(before mark, kind wire.Kind, cell string) wire.Event {
	for _, event := range slices.Backward(g.since(0)[:before]) {
		if event.Kind == kind && event.Cell == cell {
			return event
		}
	}
	return wire.Event{}
}

// pid returns the pid of a cell's newest client.
func (g *guest) pid(cell string) int { return g.latest(g.now(), wire.ClientStarted, cell).PID }

// awaitIdle waits until a cell's newest client says in its session file that it is idle,
// and holds the conversation that began with the cell's first prompt.
func (g *guest) awaitIdle(cell string) {
	g.Helper()
	g.until(fmt.Sprintf(`cd /home/user/.claude
file=sessions/%d.json
[ $file -nt %s ] # An earlier boot may have had a client with this pid.
grep '"status": *"idle"' $file
id=$(sed -n 's/.*"sessionId": *"\([^"]*\)".*/\1/p' $file)
grep -q '%s' projects/*/"$id".jsonl`, g.pid(cell), wire.BootMark, wire.FirstPrompt(cell)))
}

// awaitReturn waits until cells have new clients, and are doing what they did before.
func (g *guest) awaitReturn(from mark, cells ...string) {
	g.Helper()
	for _, cell := range cells {
		_, started := g.await(from, wire.ClientStarted, cell)
		if cell == wire.Working {
			g.await(started, wire.Request, cell)
		} else {
			g.awaitIdle(cell)
		}
		g.say("%-14s %s", "back", cell)
		g.await(from, wire.Notice, cell)
	}
}

// settle gives the watchdog three passes in which to do something wrong, and then
// sees that the working cell is still at work.
func (g *guest) settle() {
	g.Helper()
	time.Sleep(2 * every)
	from := g.now()
	time.Sleep(every)
	g.await(from, wire.Request, wire.Working)
}
