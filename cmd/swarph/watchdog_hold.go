package main

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/watchdog"
)

// controlCommand is hold or release. An unknown role is only a warning, since a cell can
// be put on hold before it is made.
func (c *call) controlCommand(name, usage, done string, change func(*watchdog.Watchdog, context.Context, cellyaml.Role) error) *node {
	var cells selection
	action := func(ctx *cli.Context) error {
		w := c.newWatchdog()
		roles, err := cells.roles(c, ctx)
		if err = cmp.Or(err, c.ready(w)); err != nil {
			return err
		}
		return c.each(roles, exitCouldNotAct, func(role cellyaml.Role) error {
			if err := change(w, ctx.Context, role); err != nil {
				return err
			}
			c.say(done, role)
			c.warnIfUnknown(role)
			return nil
		})
	}
	return &node{
		Command: cli.Command{Name: name, Usage: usage, Flags: []cli.Flag{cells.flag()}, Action: action},
		args:    "[ROLE...]", takesRoles: true,
		example: "swarph watchdog " + name + " researcher",
	}
}
