package main

import (
	"cmp"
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

type logFlags struct {
	since, file string
	json        bool
}

func (c *call) logCommand() *node {
	var f logFlags
	return &node{
		Command: cli.Command{
			Name: "log", Usage: "show how each cell spent the night, and what the watchdog did",
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "since", Usage: "go back this `TIME`, such as 90m or 7d", Value: "12h", Destination: &f.since},
				pathFlag("log", "read this `FILE`, such as a dry run's (default: ~/.swarph/watchdog.log)", &f.file),
				jsonFlag(&f.json),
			},
			Action: func(ctx *cli.Context) error { return c.showLog(ctx.Args().Slice(), f) },
		},
		args: "[ROLE...]", takesRoles: true,
		about:   "Times are local. Time that no pass of the watchdog saw is shown as unwatched.",
		example: "swarph log\nswarph log api web --since 7d\nswarph log --log dry-run.log",
	}
}

// parseSince is span.Parse with days, as in 7d or 1d12h.
func parseSince(text string) (time.Duration, error) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		count, rest = "0", text
	}
	days, daysErr := strconv.ParseUint(count, 10, 14)
	since, err := span.Parse(cmp.Or(rest, "0"), true)
	if since += time.Duration(days) * 24 * time.Hour; daysErr != nil || err != nil || since <= 0 {
		return 0, fmt.Errorf("--since %.40q: want a length of time, such as 90m, 12h or 7d", text)
	}
	return since, nil
}

func (c *call) showLog(names []string, f logFlags) error {
	since, err := parseSince(f.since)
	if err != nil {
		return badCall{err}
	}
	if err := c.needHome(); err != nil {
		return err
	}
	files, now := store.Files{Env: c.env, Log: cmp.Or(f.file, store.DefaultLog(c.env))}, time.Now()
	// A registry that cannot be read does not keep the log from being read.
	registered, _ := hooks.NewResolver(c.env).Registered()
	report, err := history.Read(files, now.Add(-since), now, registered)
	if err != nil {
		return err
	}
	if _, err := os.Stat(files.Log); err != nil && f.file != "" && report.Begins.IsZero() {
		return err
	}
	if report, err = report.Only(names); err != nil {
		return badCall{err}
	}
	if report.Unread > 0 {
		c.report(fmt.Errorf("warning: %s has %d line(s) that are damaged or from a newer swarph; the rest is read", files.Log, report.Unread))
	}
	switch {
	case f.json:
		return c.printJSON(report.JSON())
	case report.Begins.IsZero():
		c.say("The watchdog has logged nothing in %s. To see whether it is running: swarph doctor", files.Log)
	case len(report.Cells) == 0:
		c.say("The watchdog has logged nothing in the last %s. To see whether it is running: swarph doctor", f.since)
	default:
		_, err = fmt.Fprint(c.stdout, report.Text(time.Local))
	}
	return err
}
