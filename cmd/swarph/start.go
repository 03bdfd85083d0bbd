package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/watchdog"
)

func (c *call) startCommand() *node {
	var cells selection
	var options watchdog.StartOptions
	action := func(ctx *cli.Context) error {
		w, roles, err := cells.choose(c, ctx)
		if err != nil {
			return err
		}
		if ctx.IsSet("prompt") && strings.TrimSpace(options.Prompt) == "" {
			return badCall{errors.New("--prompt is empty")}
		}
		return c.each(roles, exitFailed, func(role cellyaml.Role) error {
			err := w.Start(ctx.Context, role, options)
			switch {
			case err == nil:
				c.say("Started %s. To look: swarph attach %[1]s", role)
			case cells.passesOver(c, role, err):
				return nil
			case errors.Is(err, watchdog.ErrRunning):
				err = message.WithHint(err, "to give it a new client: swarph restart "+string(role))
			}
			return ofCell(role, err)
		})
	}
	return &node{
		Command: cli.Command{
			Name: "start", Usage: "resume a cell's conversation in tmux", Action: action,
			Flags: []cli.Flag{
				cells.flag(),
				switchFlag("fresh", "begin a new conversation; the old one is kept", &options.Fresh),
				textFlag("prompt", "start a turn with this `TEXT`", &options.Prompt),
				switchFlag("force", "start it even though it would not come back as itself", &options.Force),
			},
		},
		args: "[ROLE...]", takesRoles: true,
		about: "It comes back as it was launched, and starts no turn. A cell that has never run starts with\n" +
			"its command, or else claude. --all passes over those that are running, on hold or replaced.",
		example: "swarph start researcher\nswarph start api --fresh --prompt 'Read TODO.md and carry on'",
	}
}
