package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/watchdog"
)

// holdVerb is hold or release.
type holdVerb struct {
	name, usage string
	// done is printed after the role.
	done  string
	apply func(*watchdog.Watchdog, context.Context, cellyaml.Role) error
}

func (c *call) holdCommand() *node {
	return c.holdVerbCommand(holdVerb{
		name:  "hold",
		usage: "leave cells alone, running or not",
		done:  "is on hold.",
		apply: (*watchdog.Watchdog).Hold,
	})
}

func (c *call) releaseCommand() *node {
	return c.holdVerbCommand(holdVerb{
		name:  "release",
		usage: "end a hold, and reset the breaker",
		done:  "is released.",
		apply: (*watchdog.Watchdog).Release,
	})
}

// holdVerbCommand only warns of an unknown role, since a cell can be put on hold before
// it is made.
func (c *call) holdVerbCommand(verb holdVerb) *node {
	var cells selection
	action := func(ctx *cli.Context) error {
		roles, err := cells.roles(c, ctx)
		if err != nil {
			return err
		}
		w, err := c.readyWatchdog()
		if err != nil {
			return err
		}
		return c.each(roles, exitCouldNotAct, func(role cellyaml.Role) error {
			if err := verb.apply(w, ctx.Context, role); err != nil {
				return err
			}
			c.say("%s %s", role, verb.done)
			c.warnIfUnknown(role)
			return nil
		})
	}
	return &node{
		Command:    cli.Command{Name: verb.name, Usage: verb.usage, Flags: []cli.Flag{cells.flag()}, Action: action},
		args:       "[ROLE...]",
		takesRoles: true,
		example:    "swarph watchdog " + verb.name + " researcher",
	}
}
