package main

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/metrics"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

const watchInterval = 2 * time.Second

type statusFlags struct {
	*watchdog.Watchdog
	format
	cell  optional
	watch bool
}

func (c *call) statusCommand() *node {
	f := &statusFlags{Watchdog: c.newWatchdog()}
	return &node{
		Command: cli.Command{
			Name: "status", Usage: "show what each cell is doing, and the evidence",
			Flags: append(f.flags(),
				optionalFlag("cell", "show all the evidence and recent events for this `ROLE`", &f.cell),
				spanFlag("threshold", "a cell may be silent for this `TIME`", &f.Policy.Threshold),
				switchFlag("watch", "show it again every two seconds", &f.watch)),
			Action: func(ctx *cli.Context) error { return c.status(ctx.Context, f) },
		},
		about:   "Lists every cell that is registered or has a journal. It changes nothing.",
		example: "swarph status --cell researcher",
	}
}

func (c *call) status(ctx context.Context, f *statusFlags) error {
	var roles []cellyaml.Role
	if f.cell.given {
		role, err := cellyaml.ParseRole(f.cell.text)
		if err != nil {
			return failure{err, exitBadCall}
		}
		roles = append(roles, role)
	}
	if err := cmp.Or(f.check(), c.ready(f.Watchdog)); err != nil {
		return err
	}
	show := func() error {
		reports, err := f.Status(ctx, roles...)
		switch now := time.Now(); {
		case err != nil:
			return err
		case f.prometheus:
			_, err = fmt.Fprint(c.stdout, metrics.Cells(reports, now))
			return err
		case f.json:
			cells := make([]cellJSON, len(reports))
			for i, r := range reports {
				cells[i] = newCellJSON(r, now)
			}
			return c.printJSON(map[string][]cellJSON{"cells": cells})
		case f.watch && isTerminal(c.stdout):
			fmt.Fprint(c.stdout, "\x1b[H\x1b[2J")
		}
		if roles != nil {
			return c.printCell(reports[0], time.Now())
		}
		return c.printCells(reports, time.Now())
	}
	if !f.watch {
		return show()
	}
	running, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	return repeat(running, watchInterval, show)
}

type cellJSON struct {
	Role        cellyaml.Role `json:"role"`
	State       string        `json:"state"`
	AgeSeconds  *int64        `json:"age_seconds"`
	Doing       string        `json:"doing"`
	Evidence    []string      `json:"evidence"`
	Dir         string        `json:"dir"`
	Marker      string        `json:"marker"`
	PID         int           `json:"pid,omitempty"`
	SessionID   string        `json:"session_id,omitempty"`
	Guest       bool          `json:"guest"`
	Held        bool          `json:"held"`
	BreakerOpen bool          `json:"breaker_open"`
	OtherDirs   []string      `json:"other_dirs,omitempty"`
	Checked     time.Time     `json:"checked,omitzero"`
}

func newCellJSON(r watchdog.Report, now time.Time) cellJSON {
	return cellJSON{
		Role: r.Cell.Role, State: r.State.String(), AgeSeconds: secondsSince(r.Life.At, now), Doing: r.Doing, Evidence: r.Evidence,
		Dir: r.Cell.Dir, Marker: r.Cell.Marker, PID: r.PID, SessionID: r.SessionID, Guest: r.Guest,
		Held: r.Held, BreakerOpen: r.BreakerOpen, OtherDirs: r.OtherDirs, Checked: r.Checked.UTC(),
	}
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

// flags are what a one-line summary must not leave out.
func flags(r watchdog.Report) (text string) {
	if r.Held {
		text += "[held] "
	}
	if r.BreakerOpen {
		text += "[breaker open] "
	}
	if r.Guest {
		text += "[guest; see --cell] "
	}
	if len(r.OtherDirs) > 0 {
		text += "[in use from two directories: " + r.Cell.Dir + " and " + r.OtherDirs[0] + "] "
	}
	return text
}

func (c *call) printCells(reports []watchdog.Report, now time.Time) error {
	if len(reports) == 0 {
		c.say(`No cells yet. Run "swarph init --register" in a cell's directory.`)
		return nil
	}
	table := message.Table{{"CELL", "STATE", "AGE", "DOING", "EVIDENCE"}}
	for _, r := range reports {
		table = append(table, []string{string(r.Cell.Role), r.State.String(), age(r.Life.At, now), cmp.Or(r.Doing, "-"), flags(r) + r.Evidence[0]})
	}
	lines := table.Lines()
	for i, r := range reports {
		role, rest, _ := strings.Cut(lines[i+1], " ")
		lines[i+1] = role + " " + strings.Replace(rest, r.State.String(), c.paint(r.State), 1)
	}
	_, err := fmt.Fprintln(c.stdout, strings.Join(lines, "\n"))
	return err
}
