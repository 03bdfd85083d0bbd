package main

import (
	"cmp"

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
		w := c.newWatchdog()
		roles, err := cells.knownRoles(c, ctx)
		if err = cmp.Or(err, c.ready(w)); err != nil {
			return err
		}
		return c.each(roles, exitFailed, func(role cellyaml.Role) error {
			err := w.Stop(ctx.Context, role, force)
			if err == nil {
				c.say("%s is stopped, and stays down until: swarph start %[1]s", role)
			}
			return about("stop", role, err)
		})
	}
	return &node{
		Command: cli.Command{Name: "stop", Usage: "end a cell's client, and keep it down", Flags: []cli.Flag{cells.flag(), forceFlag(&force)}, Action: action},
		args:    "[ROLE...]", takesRoles: true,
		about:   "It stays down, across a reboot too, until it is started. Its conversation is kept.",
		example: "swarph stop api docs",
	}
}
