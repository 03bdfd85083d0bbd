package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarph/internal/watchdog"
)

// The watchdog's exit codes, which are the Python swarph's. Of several, the highest counts.
const (
	exitWoke        exitCode = 1
	exitRespawned   exitCode = 2
	exitUnsure      exitCode = 3
	exitCouldNotAct exitCode = 4
	exitBreakerOpen exitCode = 6
)

func resultExit(r watchdog.Result) exitCode {
	switch {
	case r.Held && r.Err == nil:
		return exitOK
	case r.BreakerOpen || r.Action == watchdog.OpenBreaker:
		return exitBreakerOpen
	case r.Err != nil:
		return exitCouldNotAct
	case r.Unsure:
		return exitUnsure
	case r.Action == watchdog.Respawn || r.Notice == watchdog.NoticeWithheld:
		return exitRespawned
	case r.Action != "":
		return exitWoke
	}
	return exitOK
}

func highestExit(results []watchdog.Result) (highest exitCode) {
	for _, r := range results {
		highest = max(highest, resultExit(r))
	}
	return highest
}

func (c *call) printResults(results []watchdog.Result, dryRun, asJSON bool) error {
	type resultJSON struct {
		cellJSON
		Action watchdog.Action `json:"action"`
		Notice watchdog.Notice `json:"notice,omitempty"`
		DryRun bool            `json:"dry_run"`
		Error  string          `json:"error,omitempty"`
		Exit   int             `json:"exit"`
	}
	rows := []resultJSON{}
	for _, r := range results {
		row := resultJSON{cellJSON: newCellJSON(r.Report, time.Now()), Action: cmp.Or(r.Action, "none"), Notice: r.Notice, DryRun: dryRun, Exit: int(resultExit(r))}
		if r.Err != nil {
			row.Error = r.Err.Error()
			c.report(fmt.Errorf("%s: %w", r.Cell.Role, r.Err))
		}
		if rows = append(rows, row); asJSON {
			continue
		}
		action := "action: " + string(row.Action)
		if dryRun && r.Action != "" {
			action = "dry run, would " + string(r.Action)
		}
		c.say("%s: %s; %s; %s", r.Cell.Role, r.State, action, strings.Join(r.Evidence, "; "))
	}
	if asJSON {
		return c.printJSON(map[string][]resultJSON{"cells": rows})
	}
	return nil
}
