package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/hooks"
	"swarph/internal/message/span"
	"swarph/internal/watchdog/history"
	"swarph/internal/watchdog/store"
)

// maxIncidents is how many incidents the report lists without --verbose or --json.
const maxIncidents = 1000

type logFlags struct {
	since, file   string
	json, verbose bool
}

func (c *call) logCommand() *node {
	var f logFlags
	return &node{
		Command: cli.Command{
			Name:  "log",
			Usage: "show what needs you now, how each cell spent the night, and what the watchdog did",
			Flags: []cli.Flag{
				&cli.StringFlag{
					Name:        "since",
					Usage:       "go back this `TIME`, such as 90m or 7d",
					Value:       "12h",
					Destination: &f.since,
				},
				pathFlag("log", "read this `FILE`, such as a dry run's (default: ~/.swarph/watchdog.log)", &f.file),
				switchFlag("verbose", "list every event, with its pids, panes and evidence", &f.verbose),
				jsonFlag(&f.json),
			},
			Action: func(ctx *cli.Context) error { return c.showLog(ctx.Context, ctx.Args().Slice(), f) },
		},
		args:       "[ROLE...]",
		takesRoles: true,
		about:      "Times are local. Time that no pass of the watchdog saw is shown as unwatched.",
		example:    "swarph log\nswarph log api web --since 7d --verbose\nswarph log --log dry-run.log",
	}
}

// parseSince is span.Parse with days, as in 7d or 1d12h.
func parseSince(text string) (time.Duration, error) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		count, rest = "0", text
	}
	const dayBits = 14 // This allows 44 years, and cannot overflow a time.Duration.
	days, daysErr := strconv.ParseUint(count, 10, dayBits)
	since, err := span.Parse(cmp.Or(rest, "0"), true)
	since += time.Duration(days) * 24 * time.Hour
	if daysErr != nil || err != nil || since <= 0 {
		return 0, fmt.Errorf("--since %.40q: want a length of time, such as 90m, 12h or 7d", text)
	}
	return since, nil
}

func (c *call) showLog(ctx context.Context, names []string, f logFlags) error {
	since, err := parseSince(f.since)
	if err != nil {
		return badCall{err}
	}
	if err := c.needHome(); err != nil {
		return err
	}
	path := cmp.Or(f.file, store.DefaultLog(c.env))
	report, err := c.readLog(path, since, names, f)
	if err != nil {
		return err
	}
	if report.Unread > 0 {
		const warning = "warning: %s has %d line(s) that are damaged or from a newer swarph; the rest is read"
		c.report(fmt.Errorf(warning, path, report.Unread))
	}
	if f.json {
		return report.WriteJSON(c.stdout)
	}

	c.openWithNeeds(ctx, names)
	const next = "To see whether it is running: swarph doctor"
	switch {
	case report.Begins.IsZero():
		c.say("The watchdog has logged nothing in %s. %s", path, next)
	case len(report.Cells) == 0 && len(report.Incidents) == 0:
		c.say("The watchdog has logged nothing in the last %s. %s", f.since, next)
	default:
		return report.WriteText(c.stdout, history.Style{Zone: time.Local, Verbose: f.verbose})
	}
	return nil
}

// openWithNeeds says what needs the operator now, in the named cells or in all.
func (c *call) openWithNeeds(ctx context.Context, names []string) {
	cells := c.newWatchdog()
	roles, rolesErr := parseRoles(names)
	readyErr := c.ready(cells)
	view, err := c.look(ctx, cells, roles)
	if err = cmp.Or(rolesErr, readyErr, err); err != nil {
		c.report(fmt.Errorf("warning: what needs you now is not known: %w", err))
		return
	}
	c.printNeeds(c.needs(view))
}

func (c *call) readLog(path string, since time.Duration, names []string, f logFlags) (history.Report, error) {
	now := time.Now()
	query := history.Query{From: now.Add(-since), To: now, Only: names}
	// A registry that cannot be read does not keep the log from being read.
	query.Expected, _ = hooks.NewResolver(c.env).Registered()
	if !f.json && !f.verbose {
		query.MaxIncidents = maxIncidents
	}

	report, err := history.Read(store.Files{Env: c.env, Log: path}, query)
	// The default log is missing until the first pass. One that was named must be there.
	if f.file != "" && report.Begins.IsZero() {
		if _, err := os.Stat(path); err != nil {
			return report, err
		}
	}
	if errors.Is(err, history.ErrNoSuchCell) {
		return report, badCall{err}
	}
	return report, err
}
