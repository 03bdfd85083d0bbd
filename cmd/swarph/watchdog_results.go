package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

func (c *call) printResults(results []watchdog.Result, f *watchdogFlags) error {
	type resultJSON struct {
		cellJSON
		Time   time.Time        `json:"time"`
		Action rule.Action      `json:"action"`
		Notice rule.Notice      `json:"notice,omitempty"`
		DryRun bool             `json:"dry_run"`
		Error  string           `json:"error,omitempty"`
		Exit   watchdog.Outcome `json:"exit"`
	}
	rows, now, stamp := []resultJSON{}, time.Now(), ""
	if f.Every > 0 {
		stamp = now.Format(time.DateTime) + " "
	}
	for _, r := range results {
		row := resultJSON{cellJSON: newCellJSON(r.Report, now), Time: now.UTC(), Action: cmp.Or(r.Action, "none"), Notice: r.Notice, DryRun: f.DryRun, Exit: r.Outcome()}
		if r.Err != nil {
			row.Error = r.Err.Error()
			c.report(fmt.Errorf("%s%s: %w", stamp, r.Cell.Role, r.Err))
		}
		if rows = append(rows, row); f.json {
			continue
		}
		action := "action: " + string(row.Action)
		if f.DryRun && r.Action != "" {
			action = "dry run, would " + string(r.Action)
		}
		c.say("%s%s: %s; %s; %s", stamp, r.Cell.Role, r.State, action, strings.Join(r.Evidence, "; "))
	}
	if f.json {
		return c.printJSON(map[string][]resultJSON{"cells": rows})
	}
	return nil
}
