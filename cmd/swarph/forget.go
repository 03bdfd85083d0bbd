package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/watchdog/adopt"
)

func (c *call) forgetCommand() *node {
	var yes bool
	return &node{
		Command: cli.Command{
			Name:   "forget",
			Usage:  "remove a cell's registration, record and journal",
			Flags:  []cli.Flag{yesFlag(&yes)},
			Action: func(ctx *cli.Context) error { return c.forget(ctx.Context, ctx.Args().Slice(), yes) },
		},
		args:       "ROLE...",
		takesRoles: true,
		about:      "Lists the files, and asks. It ends no session, and never removes a conversation.",
		example:    "swarph forget api docs",
	}
}

func (c *call) forget(ctx context.Context, names []string, yes bool) error {
	cells, err := c.storedCells(names)
	if err != nil {
		return err
	}
	if !yes {
		if err := c.askToForget(cells); err != nil {
			return err
		}
	}
	byRole := map[cellyaml.Role]adopt.Stored{}
	var roles []cellyaml.Role
	for _, cell := range cells {
		byRole[cell.Role] = cell
		roles = append(roles, cell.Role)
	}
	return c.each(roles, exitFailed, func(role cellyaml.Role) error { return c.forgetCell(ctx, byRole[role]) })
}

// storedCells is an error unless something is stored for every name, so that a slip forgets none.
func (c *call) storedCells(names []string) ([]adopt.Stored, error) {
	roles, err := parseRoles(names)
	if err != nil {
		return nil, err
	}
	if err := c.needHome(); err != nil {
		return nil, err
	}
	cells, err := adopt.Lookup(c.env, c.newWatchdog().Machine.Inventory(), roles)
	for _, cell := range cells {
		if len(cell.Files) == 0 {
			return nil, badCall{c.suggest(fmt.Errorf("nothing is stored for a cell %s", cell.Role), cell.Role)}
		}
	}
	return cells, err
}

func (c *call) askToForget(cells []adopt.Stored) error {
	var names []string
	for _, cell := range cells {
		names = append(names, string(cell.Role))
		for _, path := range cell.Files {
			c.say("Will remove %s", path)
		}
		for _, s := range cell.Running {
			c.say("%s is running (pid %d), and will no longer be protected.", cell.Role, s.PID)
		}
	}
	return c.consent("Forget "+strings.Join(names, ", ")+"?", "swarph forget "+strings.Join(names, " ")+" --yes")
}

func (c *call) forgetCell(ctx context.Context, cell adopt.Stored) error {
	if err := adopt.Forget(ctx, c.env, cell); err != nil {
		return err
	}
	c.say("Forgot %s. Its conversations are untouched.", cell.Role)
	for _, s := range cell.Running {
		c.say("Its session (pid %d) keeps running, unprotected. To undo that: swarph adopt", s.PID)
	}
	if cell.CellFile != "" {
		c.say("%s stays, so the next session there will be %s again.", cell.CellFile, cell.Role)
	}
	return nil
}
