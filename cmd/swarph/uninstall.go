package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/watchdog/spec"
)

// uninstall is one run of "swarph uninstall".
type uninstall struct {
	*call
	planFlags
	purge bool
}

func (c *call) uninstallSwarphCommand() *node {
	u := &uninstall{call: c}
	purge := switchFlag("purge", "also remove the cells' files, config.yaml, the logs and the backups", &u.purge)
	return &node{
		Command: cli.Command{
			Name:   "uninstall",
			Usage:  "remove the service and the hooks, and leave every session running",
			Flags:  append(u.flags(), purge),
			Action: func(ctx *cli.Context) error { return u.run(ctx.Context) },
		},
		about:   "It shows the plan, asks once, and says what it has kept.",
		example: "swarph uninstall\nswarph uninstall --purge --yes",
	}
}

func (u *uninstall) run(ctx context.Context) error {
	if err := u.needHome(); err != nil {
		return err
	}
	// With --yes there is nobody to read a plan, and each step says what it did.
	if u.dryRun || !u.yes {
		err := u.remove(ctx, true)
		if u.dryRun {
			u.say("Dry run: nothing was removed.")
			return err
		}
		if err := u.needTerminal(); err != nil {
			return err
		}
		if err := u.confirm("Go ahead?"); err != nil {
			return err
		}
	}
	if err := u.remove(ctx, false); err != nil {
		return err
	}
	u.say("No session was stopped.")
	if binary, err := u.lastingBinary(); err == nil {
		u.say("The program itself is still there. To remove it: rm %s", command.Word(binary))
	}
	return nil
}

func (u *uninstall) remove(ctx context.Context, dryRun bool) error {
	err := u.runSteps(ctx, []step{{"Watchdog", u.stopWatchdog}, {"Hooks", u.unbindEverything}}, dryRun)
	files := step{"Files", u.listKept}
	switch {
	case u.purge && err != nil:
		// A hook that is still bound needs its script, and a watchdog needs its records.
		u.report(errors.New("no file is purged until the steps above have succeeded"))
	case u.purge:
		files.run = u.purgeFiles
	}
	return cmp.Or(err, u.runSteps(ctx, []step{files}, dryRun))
}

// stopWatchdog removes the service. A watchdog that the operator runs in another way is
// theirs to end, and it would go on acting on cells, so one that is running is an error.
func (u *uninstall) stopWatchdog(ctx context.Context, dryRun bool) error {
	servicePID := u.serviceManager().State(ctx, u.environ).PID
	if err := u.removeService(ctx, dryRun); err != nil {
		return err
	}
	return u.checkNoOtherWatchdog(ctx, servicePID)
}

func (u *uninstall) listKept(context.Context, bool) error {
	places := []struct{ dir, holds string }{
		{filepath.Dir(spec.ConfigPath(u.env)), "config.yaml and the cells' files"},
		{u.env.StateDir(), "the logs, what swarph knows of each cell, the hooks' scripts and backups of your settings"},
	}
	anyKept := false
	for _, place := range places {
		if file.Exists(place.dir) {
			u.say("%s is kept, with %s.", u.short(place.dir), place.holds)
			anyKept = true
		}
	}
	if anyKept {
		u.say("To remove them too: swarph uninstall --purge")
	} else {
		u.say("There are no files of swarph's.")
	}
	return nil
}
