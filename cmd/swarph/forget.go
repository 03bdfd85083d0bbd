package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"swarph/hooks"
	"swarph/internal/watchdog/adopt"
)

func (c *call) forgetCommand() *node {
	var yes bool
	return &node{
		Command: cli.Command{
			Name: "forget", Usage: "remove a cell's registration, record and journal", Flags: []cli.Flag{yesFlag(&yes)},
			Action: func(ctx *cli.Context) error { return c.forget(ctx.Context, ctx.Args().First(), yes) },
		},
		args: "ROLE", takesRoles: true,
		about:   "Lists the files, and asks. It refuses a live cell, and never removes a conversation.",
		example: "swarph forget lab",
	}
}

func (c *call) forget(ctx context.Context, name string, yes bool) error {
	role, err := parseRole(name)
	if err = cmp.Or(err, c.needHome()); err != nil {
		return err
	}
	paths, err := adopt.Files(c.env, role)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return badCall{c.suggest(fmt.Errorf("nothing is stored for a cell %s", role), role)}
	}
	cell, _ := hooks.NewResolver(c.env).FromRole(role, "") // A cell that is broken can be forgotten too.
	if !yes {
		for _, path := range paths {
			c.say("Will remove %s", path)
		}
		if err := c.consent(fmt.Sprintf("Forget %s?", role), fmt.Sprintf("swarph forget %s --yes", role)); err != nil {
			return err
		}
	}
	if _, err := adopt.Forget(ctx, c.env, role); err != nil {
		return err
	}
	c.say("Forgot %s. Its conversations are untouched.", role)
	if cell.Source == hooks.SourceCellFile {
		c.say("%s stays, so the next session there will be %s again.", cell.File, role)
	}
	return nil
}
