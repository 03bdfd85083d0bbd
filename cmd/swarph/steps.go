package main

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"swarph/internal/command"
	"swarph/internal/message"
)

// step is one part of setup or uninstall. In a dry run it prints its plan and changes nothing.
type step struct {
	title string
	run   func(ctx context.Context, dryRun bool) error
}

// planFlags belong to a command that shows a plan and then asks.
type planFlags struct{ dryRun, yes bool }

func (f *planFlags) flags() []cli.Flag {
	return []cli.Flag{switchFlag("dry-run", "show the plan and change nothing", &f.dryRun), yesFlag(&f.yes)}
}

// runSteps prints each step under its title. It goes on past a step that fails, since the
// others are of use without it, and then returns exitFailed.
func (c *call) runSteps(ctx context.Context, steps []step, dryRun bool) error {
	var result error
	for _, s := range steps {
		c.say("== %s", s.title)
		if err := s.run(ctx, dryRun); err != nil {
			c.report(err)
			result = exitFailed
		}
		c.say("")
	}
	return result
}

// needTerminal is an error where a plan cannot be agreed to.
func (c *call) needTerminal() error {
	if isTerminal(c.stdin) {
		return nil
	}
	again := command.Join(slices.Concat([]string{"swarph"}, c.args, []string{"--yes"})...)
	return message.WithHint(errors.New("there is no terminal to ask at; nothing was written"), "to go ahead: "+again)
}
