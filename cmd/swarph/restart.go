package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// idlePoll is how often --when-idle looks again.
const idlePoll = time.Second

type restartFlags struct {
	cells           selection
	force, whenIdle bool
	timeout         time.Duration
}

func (c *call) restartCommand() *node {
	f := &restartFlags{timeout: 6 * time.Hour}
	return &node{
		Command: cli.Command{
			Name: "restart", Usage: "give a cell a new client on the same conversation",
			Flags: []cli.Flag{
				f.cells.flag(), forceFlag(&f.force),
				switchFlag("when-idle", "wait for the turn to end", &f.whenIdle),
				spanFlag("timeout", "with --when-idle, give up after this `TIME`", &f.timeout),
			},
			Action: func(ctx *cli.Context) error {
				w := c.newWatchdog()
				roles, err := f.cells.knownRoles(c, ctx)
				switch err = cmp.Or(err, c.ready(w)); {
				case err != nil:
					return err
				case f.force && f.whenIdle:
					return badCall{errors.New("give --force or --when-idle, not both")}
				case ctx.IsSet("timeout") && !f.whenIdle:
					return badCall{errors.New("--timeout goes with --when-idle")}
				}
				return c.restart(ctx.Context, w, roles, f)
			},
		},
		args: "[ROLE...]", takesRoles: true,
		about:   "Use it after upgrading Claude Code. With --when-idle, each cell goes as soon as its own turn ends.",
		example: "swarph restart --all --when-idle",
	}
}

func (c *call) restart(ctx context.Context, w *watchdog.Watchdog, roles []cellyaml.Role, f *restartFlags) (result error) {
	for first, deadline := true, time.Now().Add(f.timeout); ; first = false {
		var busy []cellyaml.Role
		result = cmp.Or(result, c.each(roles, exitFailed, func(role cellyaml.Role) error {
			// A stopped cell is brought up only if it was named, and not stopped since.
			if (f.cells.all || !first) && isStopped(ctx, w, role) {
				c.say("%s is stopped, and stays so.", role)
				return nil
			}
			err := w.Restart(ctx, role, f.force)
			switch {
			case err == nil:
				c.say("Restarted %s.", role)
			case !f.whenIdle || !errors.Is(err, watchdog.ErrMidTurn):
			case time.Now().After(deadline):
				err = fmt.Errorf("it is still mid-turn after %s, and was not restarted", span.Format(f.timeout))
			default:
				if busy, err = append(busy, role), nil; first {
					c.say("%s is mid-turn; waiting for that to end.", role)
				}
			}
			return about("restart", role, err)
		}))
		if roles = busy; len(roles) == 0 {
			return result
		}
		time.Sleep(idlePoll)
	}
}

func isStopped(ctx context.Context, w *watchdog.Watchdog, role cellyaml.Role) bool {
	reports, err := w.Status(ctx, role)
	return err == nil && reports[0].State == rule.Stopped
}
