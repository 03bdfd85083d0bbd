package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarph/internal/doctor"
	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// tableRow is a cell or another session, under the name that the table gives it.
type tableRow struct {
	watchdog.Report
	name, evidence string
	// exposure says why it is not protected, unless that is the operator's choice.
	exposure string
}

func (c *call) tableRows(view overview) (rows []tableRow) {
	for _, r := range view.cells {
		row := tableRow{Report: r, name: string(r.Cell.Role)}
		row.evidence = labels(r) + r.Evidence[0] + resets(r, view.now)
		if obstacle, exposed := doctor.Exposure(r); exposed {
			row.evidence += " [not protected]"
			if obstacle.Error() != r.Evidence[0] {
				row.exposure = obstacle.Error()
			}
		}
		rows = append(rows, row)
	}
	for _, stray := range view.strays {
		label := "[not adopted] "
		if stray.Second {
			label = "[second session] "
		}
		rows = append(rows, tableRow{
			Report:   stray.Report,
			name:     c.strayName(stray),
			evidence: label + stray.Evidence[0] + resets(stray.Report, view.now),
			exposure: stray.Unprotected,
		})
	}
	return rows
}

// strayName is a session's directory, or for a second session its cell and its pid.
func (c *call) strayName(stray watchdog.Stray) string {
	if stray.Second {
		return fmt.Sprintf("%s (pid %d)", stray.Cell.Role, stray.PID)
	}
	return c.short(stray.Dir)
}

func (c *call) printTable(view overview) error {
	rows := c.tableRows(view)
	if len(rows) == 0 {
		c.say("No cells yet; " + howToRegister)
		return nil
	}
	table := message.Table{{"CELL", "STATE", "AGE", "DOING", "EVIDENCE"}}
	for _, r := range rows {
		silence := age(r.Life.At, view.now)
		table = append(table, []string{r.name, r.State.String(), silence, cmp.Or(r.Doing, "-"), r.evidence})
	}
	lines := table.Lines()
	// Colour goes in last, since it has no width.
	for i, r := range rows {
		name := message.Line(r.name)
		rest := strings.TrimPrefix(lines[i+1], name)
		lines[i+1] = name + strings.Replace(rest, r.State.String(), c.paint(r.State), 1)
	}
	if _, err := fmt.Fprintf(c.stdout, "%s\n\n", strings.Join(lines, "\n")); err != nil {
		return err
	}

	for _, r := range rows {
		if r.exposure != "" {
			c.say("%s is not protected: %s", r.name, r.exposure)
		}
	}
	if failure := noticeFailure(view); failure != "" {
		c.say("Notices are %s", failure)
	}
	c.say("%s", c.watchdogLine(view))
	return nil
}

// labels are what a cell's row must not leave out, whatever its evidence says.
func labels(r watchdog.Report) (text string) {
	add := func(holds bool, label string) {
		if holds {
			text += "[" + label + "] "
		}
	}
	add(r.Held, "held")
	add(doctor.HasObstacle(r, rule.ObstacleReplaced), "replaced")
	add(doctor.HasObstacle(r, rule.ObstacleRespawnOff), "respawn: false")
	add(r.BreakerOpen, "breaker open")
	add(r.Guest, "guest")
	if len(r.OtherDirs) > 0 {
		add(true, "in use from two directories: "+r.Cell.Dir+" and "+r.OtherDirs[0])
	}
	return text
}

// resets says when a usage limit ends, in local time, with the date unless that is today.
func resets(r watchdog.Report, now time.Time) string {
	if r.ResetsAt.IsZero() {
		return ""
	}
	at := r.ResetsAt.In(now.Location())
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format(" [resets at 15:04]")
	}
	return at.Format(" [resets on Mon 2 Jan at 15:04]")
}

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
