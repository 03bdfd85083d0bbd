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
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/rule"
)

const (
	watchInterval = 2 * time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

type statusFlags struct {
	format
	cells       *watchdog.Watchdog
	cell        optional
	watch, line bool
}

func (c *call) statusCommand() *node {
	f := &statusFlags{cells: c.newWatchdog()}
	const thresholdUsage = "a cell may be silent for this `TIME`, whatever the running watchdog allows"
	return &node{
		Command: cli.Command{
			Name:  "status",
			Usage: "show what each cell is doing, and the evidence",
			Flags: append(f.flags(),
				switchFlag("line", "print one short line, for tmux's status bar", &f.line),
				optionalFlag("cell", "the same as giving `ROLE`", &f.cell),
				spanFlag("threshold", thresholdUsage, &f.cells.Policy.Threshold),
				switchFlag("watch", "show it again every two seconds", &f.watch)),
			Action: func(ctx *cli.Context) error {
				f.cells.FollowWatchdog = !ctx.IsSet("threshold")
				return c.status(ctx.Context, f, ctx.Args().Slice())
			},
		},
		args:       "[ROLE]",
		takesRoles: true,
		about: "Lists every cell and every other session, and says which are not protected. With a ROLE, it\n" +
			"shows all of that cell's evidence and its recent events. It changes nothing.",
		example: "swarph status\nswarph status researcher\ntmux set -g status-right '#(swarph status --line)'",
	}
}

func (c *call) status(ctx context.Context, f *statusFlags, names []string) error {
	if f.line && (f.json || f.prometheus) {
		return badCall{errors.New("give only one of --line, --json and --prometheus")}
	}
	if err := cmp.Or(f.check(), c.ready(f.cells)); err != nil {
		return err
	}
	roles, err := c.statusRoles(f, names)
	if err != nil {
		return err
	}
	show := func() error { return c.showStatus(ctx, f, roles) }
	if !f.watch {
		return show()
	}
	running, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	return repeat(running, watchInterval, show)
}

// statusRoles returns the one role that was named, or none. A role that is not known is
// an error, unless it was given with --cell.
func (c *call) statusRoles(f *statusFlags, names []string) ([]cellyaml.Role, error) {
	if f.cell.given {
		names = append(names, f.cell.text)
	}
	if len(names) > 1 {
		return nil, badCall{errors.New("give ROLE or --cell, not both")}
	}
	roles, err := parseRoles(names)
	if err != nil || len(roles) == 0 {
		return nil, err
	}
	if f.cell.given {
		c.warnIfUnknown(roles...)
		return roles, nil
	}
	return roles, c.checkKnown(roles[0])
}

func (c *call) showStatus(ctx context.Context, f *statusFlags, roles []cellyaml.Role) error {
	if f.prometheus {
		reports, err := f.cells.Status(ctx, roles...)
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(c.stdout, metrics.Cells(reports, time.Now()))
		return err
	}

	view, err := c.look(ctx, f.cells, roles)
	switch {
	case err != nil && f.line:
		c.say("swarph: cannot look") // tmux shows nothing but stdout.
		return err
	case err != nil:
		return err
	case f.json:
		return c.printJSON(view.json())
	case f.watch && isTerminal(c.stdout):
		fmt.Fprint(c.stdout, clearScreen)
	}

	switch {
	case f.line:
		c.say("%s", view.line(c.needs(view)))
		return nil
	case len(roles) > 0:
		return c.printCell(view)
	}
	return c.printTable(view)
}

// overview is one look at some cells.
type overview struct {
	cells []watchdog.Report
	// strays are the sessions that are no cell's own. They are listed only if no cell was named.
	strays []watchdog.Stray
	// strayNotices says whether the notices about those are failing.
	strayNotices rule.NoticeFailure
	// serviceIsNew is set when the service is running, and has checked none of these cells.
	serviceIsNew bool
	now          time.Time
}

// look judges the named cells, or else every cell and every other session. It runs no login shell.
func (c *call) look(ctx context.Context, w *watchdog.Watchdog, roles []cellyaml.Role) (view overview, err error) {
	if len(roles) > 0 {
		view.cells, err = w.Status(ctx, roles...)
	} else {
		view.cells, view.strays, err = w.Overview(ctx)
		view.strayNotices = adopt.NoticeFailure(w.Machine.Env)
	}
	view.serviceIsNew = c.serviceIsNewTo(ctx, view.cells)
	view.now = time.Now()
	return view, err
}
