package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// idlePoll is how often --when-idle looks again.
const idlePoll = time.Second

// restart is one run of "swarph restart".
type restart struct {
	*call
	cells           selection
	force, whenIdle bool
	timeout         time.Duration
}

func (c *call) restartCommand() *node {
	r := &restart{call: c, timeout: 6 * time.Hour}
	return &node{
		Command: cli.Command{
			Name:  "restart",
			Usage: "give a cell a new client on the same conversation",
			Flags: []cli.Flag{
				r.cells.flag(),
				forceFlag(&r.force),
				switchFlag("when-idle", "wait for the turn to end", &r.whenIdle),
				spanFlag("timeout", "with --when-idle, give up after this `TIME`", &r.timeout),
			},
			Action: r.run,
		},
		args:       "[ROLE...]",
		takesRoles: true,
		about: "Use it after upgrading Claude Code. With --when-idle, each cell goes as soon as its own turn ends.\n" +
			"--all passes over those that are stopped, on hold or replaced.",
		example: "swarph restart --all --when-idle",
	}
}

func (r *restart) run(ctx *cli.Context) error {
	w, roles, err := r.cells.choose(r.call, ctx)
	switch {
	case err != nil:
		return err
	case r.force && r.whenIdle:
		return badCall{errors.New("give --force or --when-idle, not both")}
	case ctx.IsSet("timeout") && !r.whenIdle:
		return badCall{errors.New("--timeout goes with --when-idle")}
	}

	deadline := time.Now().Add(r.timeout)
	busy, result := r.tryEach(ctx.Context, w, roles)
	for _, role := range busy {
		r.say("%s is mid-turn; waiting for that to end.", role)
	}
	for len(busy) > 0 && time.Now().Before(deadline) {
		time.Sleep(idlePoll)
		busy, err = r.tryEach(ctx.Context, w, r.dropStopped(ctx.Context, w, busy))
		result = cmp.Or(result, err)
	}
	for _, role := range busy {
		r.report(fmt.Errorf("%s: it is still mid-turn after %s, and was not restarted", role, span.Format(r.timeout)))
		result = exitFailed
	}
	return result
}

// tryEach restarts the cells that it can, and returns those that --when-idle has to wait for.
func (r *restart) tryEach(ctx context.Context, w *watchdog.Watchdog, roles []cellyaml.Role) ([]cellyaml.Role, error) {
	var busy []cellyaml.Role
	result := r.each(roles, exitFailed, func(role cellyaml.Role) error {
		err := w.Restart(ctx, role, r.force)
		midTurn := errors.Is(err, watchdog.ErrMidTurn)
		switch {
		case err == nil:
			r.say("Restarted %s.", role)
		case r.cells.passesOver(r.call, role, err):
			return nil
		case midTurn && r.whenIdle:
			busy = append(busy, role)
			return nil
		case midTurn:
			err = message.WithHint(err, fmt.Sprintf("to wait for it: swarph restart %s --when-idle", role))
		}
		return ofCell(role, err)
	})
	return busy, result
}

// dropStopped leaves out the cells that a person has ended while restart was waiting for them.
func (r *restart) dropStopped(ctx context.Context, w *watchdog.Watchdog, roles []cellyaml.Role) []cellyaml.Role {
	return slices.DeleteFunc(roles, func(role cellyaml.Role) bool {
		reports, err := w.Status(ctx, role)
		stopped := err == nil && reports[0].State == rule.Stopped
		if stopped {
			r.say("%s is stopped, and stays so.", role)
		}
		return stopped
	})
}
