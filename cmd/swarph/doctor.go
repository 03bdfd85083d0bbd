package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"swarph/internal/doctor"
	"swarph/internal/message"
)

func (c *call) doctorCommand() *node {
	var f reportFlags
	return &node{
		Command: cli.Command{
			Name: "doctor", Usage: "check that the marker works, and say how to mend what does not",
			Flags: f.flags(), Action: func(ctx *cli.Context) error { return c.doctor(ctx.Context, f) },
		},
		about:   "It fires the installed hook at a throwaway cell, and changes nothing of yours.\nExits 1 if anything is broken.",
		example: "swarph doctor --json",
	}
}

func (c *call) doctor(ctx context.Context, f reportFlags) error {
	cells := c.newWatchdog()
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
