package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/doctor"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

func isArmed(r watchdog.Report) bool { return r.Watched && !r.Watch.Policy.NoRespawn }

func isWatched(r watchdog.Report) bool { return r.Watched }

// serviceIsNewTo reports whether the service is running, and has checked none of some cells. It asks
// the service manager only when no record shows a watchdog.
func (c *call) serviceIsNewTo(ctx context.Context, cells []watchdog.Report) bool {
	manager := c.serviceManager()
	installed, _ := manager.Installed()
	if !installed || slices.ContainsFunc(cells, isWatched) {
		return false
	}
	state := manager.State(ctx, c.environ)
	wasChecked := func(r watchdog.Report) bool { return r.Watch.Process.PID == state.PID }
	return state.Running && !slices.ContainsFunc(cells, wasChecked)
}

// watchdogLine says whether the cells are being watched, and whether a dead one would be respawned.
func (c *call) watchdogLine(view overview) string {
	var last, lastDry rule.Watch
	var armed, unarmed, unwatched []string
	for _, r := range view.cells {
		role := string(r.Cell.Role)
		switch {
		case isArmed(r):
			armed = append(armed, role)
		case r.Watched:
			unarmed = append(unarmed, role)
		case r.Cell.File != "":
			unwatched = append(unwatched, role)
		}
		if r.Watched && r.Watch.Checked.After(last.Checked) {
			last = r.Watch
		}
		if r.DryWatch.Checked.After(lastDry.Checked) {
			lastDry = r.DryWatch
		}
	}
	switch {
	case view.serviceIsNew && len(view.cells) == 1:
		return "The watchdog's service is running, and has not checked " + string(view.cells[0].Cell.Role) + " yet."
	case view.serviceIsNew:
		return "The watchdog's service is running, and has checked no cell yet."
	case len(armed)+len(unarmed) == 0:
		return c.noWatchdogLine(lastDry, view.now)
	}

	line := "A watchdog is running (last pass " + age(last.Checked, view.now) + " ago)"
	if last.Every == 0 {
		line = "A watchdog made a single pass " + age(last.Checked, view.now) + " ago, as cron does"
	}
	switch {
	case len(unarmed) == 0:
		line += ", and is armed."
	case len(armed) == 0:
		line += ", but is not armed: it will respawn nothing."
	default:
		line += ", and is armed, but not for " + strings.Join(unarmed, ", ") + "."
	}
	if len(unwatched) > 0 {
		line += " It is not watching " + strings.Join(unwatched, ", ") + "."
	}
	return line
}

func (c *call) noWatchdogLine(lastDry rule.Watch, now time.Time) string {
	line := "No watchdog is running"
	if !lastDry.Checked.IsZero() && !lastDry.Overdue(now) {
		line += "; a dry run looked " + age(lastDry.Checked, now) + " ago"
	}
	manager := c.serviceManager()
	if installed, _ := manager.Installed(); installed {
		return line + ". Its service is installed; to start that: " + manager.Restart()
	}
	return line + ". To start one: swarph setup"
}

// noticeFailure says how long notices have been failing and why, or is "" if they are not.
func noticeFailure(view overview) string {
	failure := doctor.FailingNotices(view.cells, view.strayNotices)
	since := age(failure.Since, view.now)
	switch {
	case failure.Cause == "":
		return ""
	case failure.Waiting:
		return fmt.Sprintf("failing, and have been for %s: %s", since, failure.Cause)
	}
	return fmt.Sprintf("not held up, but a way to send them failed %s ago: %s", since, failure.Cause)
}
