package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/metrics"
	"swarph/internal/watchdog"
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
				optionalFlag("cell", "the same as giving `ROLE`", &f.cell),
				spanFlag("threshold", "a cell may be silent for this `TIME`, whatever the running watchdog allows", &f.Policy.Threshold),
				switchFlag("watch", "show it again every two seconds", &f.watch)),
			Action: func(ctx *cli.Context) error {
				f.FollowWatchdog = !ctx.IsSet("threshold")
				return c.status(ctx.Context, f, ctx.Args().Slice())
			},
		},
		args: "[ROLE]", takesRoles: true,
		about: "Lists every cell that is registered or has a journal, and says which are not protected. With a\n" +
			"ROLE, it shows all of that cell's evidence and its recent events. It changes nothing.",
		example: "swarph status\nswarph status researcher",
	}
}

func (c *call) status(ctx context.Context, f *statusFlags, names []string) error {
	if f.cell.given {
		if names = append(names, f.cell.text); len(names) > 1 {
			return badCall{errors.New("give ROLE or --cell, not both")}
		}
	}
	roles, err := parseRoles(names)
	if err = cmp.Or(err, f.check(), c.ready(f.Watchdog)); err != nil {
		return err
	}
	// --cell has always shown a role that is not known.
	if f.cell.given {
		c.warnIfUnknown(roles...)
	} else if roles != nil {
		if err := c.checkKnown(roles[0]); err != nil {
			return err
		}
	}
	// That runs login shells, which is too much for every two seconds.
	f.CheckCredentials = !f.watch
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
	Protected   bool          `json:"protected"`
	Unprotected string        `json:"unprotected,omitempty"`
	ResetsAt    time.Time     `json:"resets_at,omitzero"`
	Watched     bool          `json:"watched"`
	Armed       bool          `json:"armed"`
}

func newCellJSON(r watchdog.Report, now time.Time) cellJSON {
	return cellJSON{
		Role: r.Cell.Role, State: r.State.String(), AgeSeconds: secondsSince(r.Life.At, now), Doing: r.Doing, Evidence: r.Evidence,
		Dir: r.Cell.Dir, Marker: r.Cell.Marker, PID: r.PID, SessionID: r.SessionID, Guest: r.Guest,
		Held: r.Held, BreakerOpen: r.BreakerOpen, OtherDirs: r.OtherDirs, Checked: r.Watch.Checked.UTC(),
		Protected: r.Unprotected == "", Unprotected: r.Unprotected, ResetsAt: r.ResetsAt.UTC(), Watched: r.Watched, Armed: isArmed(r),
	}
}
