package main

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/message"
)

const (
	stripSlot    = 5 * time.Minute
	stripSlots   = 72
	recentEvents = 10
)

// printCell is the long view of an overview's only cell.
func (c *call) printCell(view overview) error {
	r := view.cells[0]
	facts := message.Table{
		{"Doing", cmp.Or(r.Doing, "-") + resets(r, view.now)},
		{"Directory", cmp.Or(r.Cell.Dir, "-")},
		{"Cell file", cmp.Or(r.Cell.File, "-")},
		{"Marker", cmp.Or(r.Cell.Marker, "-")},
		{"Session", cmp.Or(r.SessionID, "-")},
	}
	if r.Protected() {
		facts = append(facts, []string{"Protected", "yes"})
	}
	for _, obstacle := range r.Obstacles {
		facts = append(facts, []string{"Protected", "no: " + obstacle.Error()})
	}
	facts = append(facts, []string{"Watchdog", c.watchdogLine(view)})
	if failure := noticeFailure(view); failure != "" {
		facts = append(facts, []string{"Notices", failure})
	}

	fmt.Fprintf(c.stdout, "%s is %s\n\n%s\nEvidence\n", r.Cell.Role, c.paint(r.State), facts)
	for _, sentence := range r.Evidence {
		c.say("  - %s", sentence)
	}
	return c.printJournal(r.Cell.Role, view.now)
}

// printJournal draws a cell's activity, and lists its latest events.
func (c *call) printJournal(role cellyaml.Role, now time.Time) error {
	var times []time.Time
	var events message.Table
	err := hooks.ReadJournal(c.env, role, file.WholeLog, func(e hooks.Entry) bool {
		times = append(times, e.Time)
		if len(events) < recentEvents {
			events = append(events, eventRow(e, now))
		}
		return len(events) < recentEvents || now.Sub(e.Time) < stripSlot*stripSlots
	})
	if len(events) > 0 {
		slices.Reverse(events)
		fmt.Fprintf(c.stdout, "\nActivity, 5 minutes a column\n  6h ago %s now\n", strip(times, now))
		fmt.Fprintf(c.stdout, "\nRecent events\n%s", events)
	}
	return err
}

func eventRow(e hooks.Entry, now time.Time) []string {
	var who []string
	if e.PID != 0 {
		who = append(who, fmt.Sprint("pid ", e.PID))
	}
	if e.AgentID != "" {
		who = append(who, "subagent")
	}
	event := cmp.Or(string(e.Event), "?")
	return []string{"", age(e.Time, now) + " ago", event, e.Tool + e.APIError, strings.Join(who, ", ")}
}

// strip draws events, which come newest first, as bars. Each step in height is twice as
// many events. A dot is a silence, and a blank is a time before the journal begins.
func strip(times []time.Time, now time.Time) string {
	slotOf := func(t time.Time) int { return int(now.Sub(t) / stripSlot) }
	var counts [stripSlots]uint
	for _, t := range times {
		if !t.After(now) && slotOf(t) < stripSlots {
			counts[slotOf(t)]++
		}
	}
	bars := []rune("·▁▂▃▄▅▆▇█")
	oldest := slotOf(times[len(times)-1])
	var drawn strings.Builder
	for slot, count := range slices.Backward(counts[:]) {
		if slot > oldest {
			drawn.WriteByte(' ')
			continue
		}
		height := min(bits.Len(count), len(bars)-1)
		drawn.WriteRune(bars[height])
	}
	return drawn.String()
}
