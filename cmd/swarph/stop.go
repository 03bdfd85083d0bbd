package main

import (
	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
)

func forceFlag(value *bool) cli.Flag {
	return switchFlag("force", "even if it is mid-turn or holds a draft, which is then lost", value)
}

func (c *call) stopCommand() *node {
	var cells selection
	var force bool
	action := func(ctx *cli.Context) error {
		w, roles, err := cells.choose(c, ctx)
		if err != nil {
			return err
		}
		return c.each(roles, exitFailed, func(role cellyaml.Role) error {
			err := w.Stop(ctx.Context, role, force)
			switch {
			case err == nil:
				c.say("%s is stopped, and stays down until: swarph start %[1]s", role)
			case cells.passesOver(c, role, err):
				return nil
			}
			return ofCell(role, err)
		})
	}
	return &node{
		Command: cli.Command{
			Name:   "stop",
			Usage:  "end a cell's client, and keep it down",
			Flags:  []cli.Flag{cells.flag(), forceFlag(&force)},
			Action: action,
		},
		args:       "[ROLE...]",
		takesRoles: true,
		about: "It stays down, across a reboot too, until it is started. Its conversation is kept.\n" +
			"--all passes over those that are on hold or replaced.",
		example: "swarph stop api docs",
	}
}
