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
		Action rule.Action      `json:"action"`
		Notice rule.Notice      `json:"notice,omitempty"`
		DryRun bool             `json:"dry_run"`
		Error  string           `json:"error,omitempty"`
		Exit   watchdog.Outcome `json:"exit"`
	}
	rows := []resultJSON{}
	for _, r := range results {
		row := resultJSON{cellJSON: newCellJSON(r.Report, time.Now()), Action: cmp.Or(r.Action, "none"), Notice: r.Notice, DryRun: f.DryRun, Exit: r.Outcome()}
		if r.Err != nil {
			row.Error = r.Err.Error()
			c.report(fmt.Errorf("%s: %w", r.Cell.Role, r.Err))
		}
		if rows = append(rows, row); f.json {
			continue
		}
		action := "action: " + string(row.Action)
		if f.DryRun && r.Action != "" {
			action = "dry run, would " + string(r.Action)
		}
		c.say("%s: %s; %s; %s", r.Cell.Role, r.State, action, strings.Join(r.Evidence, "; "))
	}
	if f.json {
		return c.printJSON(map[string][]resultJSON{"cells": rows})
	}
	return nil
}
