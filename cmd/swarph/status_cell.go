package main

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/watchdog"
)

const (
	stripSlot    = 5 * time.Minute
	stripSlots   = 72
	recentEvents = 10
)

// printCell is the long view of one cell.
func (c *call) printCell(r watchdog.Report, now time.Time) error {
	fmt.Fprintf(c.stdout, "%s is %s\n\n", r.Cell.Role, c.paint(r.State))
	doing, protected := cmp.Or(r.Doing, "-"), "yes"
	if !r.ResetsAt.IsZero() {
		doing += " [resets " + moment(r.ResetsAt, now) + "]"
	}
	if r.Unprotected != "" {
		protected = "no: " + r.Unprotected
	}
	fmt.Fprint(c.stdout, message.Table{
		{"Doing", doing},
		{"Directory", cmp.Or(r.Cell.Dir, "-")},
		{"Cell file", cmp.Or(r.Cell.File, "-")},
		{"Marker", cmp.Or(r.Cell.Marker, "-")},
		{"Session", cmp.Or(r.SessionID, "-")},
		{"Protected", protected},
		{"Watchdog", flags(watchdog.Report{Held: r.Held, BreakerOpen: r.BreakerOpen}) + c.watchdogLine([]watchdog.Report{r}, now)},
	}, "\nEvidence\n")
	for _, line := range r.Evidence {
		c.say("  - %s", line)
	}

	var times []time.Time
	var events message.Table
	err := hooks.ReadJournal(c.env, r.Cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		if times = append(times, e.Time); len(events) < recentEvents {
			who := fmt.Sprint("pid ", e.PID)
			if e.AgentID != "" {
				who += ", subagent"
			}
			events = append(events, []string{"", age(e.Time, now) + " ago", cmp.Or(string(e.Event), "?"), e.Tool + e.APIError, strings.TrimPrefix(who, "pid 0")})
		}
		return len(events) < recentEvents || now.Sub(e.Time) < stripSlot*stripSlots
	})
	if len(events) > 0 {
		slices.Reverse(events)
		fmt.Fprintf(c.stdout, "\nActivity, 5 minutes a column\n  6h ago %s now\n\nRecent events\n%s", strip(times, now), events)
	}
	return err
}

// strip draws events, newest first, as bars that double in height. A dot is a
// silence, and a blank is a time before the journal begins.
func strip(times []time.Time, now time.Time) string {
	var counts [stripSlots]uint
	for _, t := range times {
		if slot := now.Sub(t) / stripSlot; !t.After(now) && slot < stripSlots {
			counts[slot]++
		}
	}
	bars, oldest := []rune("·▁▂▃▄▅▆▇█"), now.Sub(times[len(times)-1])/stripSlot
	var drawn strings.Builder
	for slot := time.Duration(stripSlots - 1); slot >= 0; slot-- {
		if slot > oldest {
			drawn.WriteByte(' ')
		} else {
			drawn.WriteRune(bars[min(bits.Len(counts[slot]), len(bars)-1)])
		}
	}
	return drawn.String()
}
