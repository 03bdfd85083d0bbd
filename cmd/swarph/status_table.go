package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// paint colours a state on a terminal, unless NO_COLOR says not to.
func (c *call) paint(state rule.State) string {
	if c.env("NO_COLOR") != "" || c.env("TERM") == "dumb" || !isTerminal(c.stdout) {
		return state.String()
	}
	const red, green, yellow, cyan = 31, 32, 33, 36
	colour := yellow
	switch state {
	case rule.Dead, rule.Stalled:
		colour = red
	case rule.Working, rule.InTool:
		colour = green
	case rule.Idle:
		colour = cyan
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, state)
}

func age(t, now time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return span.Format(now.Sub(t))
}

// flags are what a one-line summary must not leave out.
func flags(r watchdog.Report) (text string) {
	if r.Held {
		text += "[held] "
	}
	if r.BreakerOpen {
		text += "[breaker open] "
	}
	if r.Guest {
		text += "[guest] "
	}
	if len(r.OtherDirs) > 0 {
		text += "[in use from two directories: " + r.Cell.Dir + " and " + r.OtherDirs[0] + "] "
	}
	return text
}

func (c *call) printCells(reports []watchdog.Report, now time.Time) error {
	if len(reports) == 0 {
		c.say("No cells yet; " + howToRegister)
		return nil
	}
	table := message.Table{{"CELL", "STATE", "AGE", "DOING", "EVIDENCE"}}
	for _, r := range reports {
		evidence := flags(r) + r.Evidence[0]
		if !r.ResetsAt.IsZero() {
			evidence += " [resets " + moment(r.ResetsAt, now) + "]"
		}
		if r.Unprotected != "" {
			evidence += " [not protected]"
		}
		table = append(table, []string{string(r.Cell.Role), r.State.String(), age(r.Life.At, now), cmp.Or(r.Doing, "-"), evidence})
	}
	lines := table.Lines()
	for i, r := range reports {
		role, rest, _ := strings.Cut(lines[i+1], " ")
		lines[i+1] = role + " " + strings.Replace(rest, r.State.String(), c.paint(r.State), 1)
	}
	lines = append(lines, "")
	for _, r := range reports {
		if r.Unprotected != "" && r.Unprotected != r.Evidence[0] {
			lines = append(lines, message.Line(fmt.Sprintf("%s is not protected: %s", r.Cell.Role, r.Unprotected)))
		}
	}
	_, err := fmt.Fprintln(c.stdout, strings.Join(append(lines, message.Line(c.watchdogLine(reports, now))), "\n"))
	return err
}

// moment is a local time, with its date unless that is today.
func moment(t, now time.Time) string {
	if t = t.In(now.Location()); t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("at 15:04")
	}
	return t.Format("on Mon 2 Jan at 15:04")
}
