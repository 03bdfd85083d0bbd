package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"swarph/internal/doctor"
	"swarph/internal/message"
	"swarph/internal/watchdog"
)

func (c *call) doctorCommand() *node {
	var f reportFlags
	cells := c.newWatchdog()
	return &node{
		Command: cli.Command{
			Name: "doctor", Usage: "check that the hook works and each cell is protected, and say how to mend what is not",
			Flags:  append(f.flags(), textFlag("notify-cmd", "send a test notice through this shell `COMMAND`", &cells.Commands.Notify)),
			Action: func(ctx *cli.Context) error { return c.doctor(ctx.Context, cells, f) },
		},
		about:   "It fires the installed hook at a throwaway cell, and runs your login shell to rehearse each cell's launch.\nIt starts no client, and changes nothing of yours. Exits 1 if anything is broken.",
		example: "swarph doctor\nswarph doctor --notify-cmd 'notify-send \"$SWARPH_MESSAGE\"'",
	}
}

func (c *call) doctor(ctx context.Context, cells *watchdog.Watchdog, f reportFlags) error {
	target, targetErr := c.target(f.settings)
	binary, binaryErr := c.binary()
	if err := cmp.Or(targetErr, binaryErr, c.ready(cells)); err != nil {
		return err
	}
	checks := doctor.Doctor{Target: target, Cells: cells, Service: c.serviceManager(), Binary: binary, Version: version}.Run(ctx)
	code := exitOK
	var table message.Table
	for _, check := range checks {
		if check.Status == doctor.Broken {
			code = exitFailed
		}
		if table = append(table, []string{string(check.Status), check.Name, check.Detail}); check.Fix != "" {
			table = append(table, []string{"", "", "fix: " + check.Fix})
		}
	}
	if f.json {
		return cmp.Or(c.printJSON(map[string][]doctor.Check{"checks": checks}), error(code))
	}
	_, err := fmt.Fprint(c.stdout, table)
	return cmp.Or(err, error(code))
}
