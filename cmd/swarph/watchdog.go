package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/message"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/store"
)

// The watchdog's exit codes are watchdog.Outcome's, and it has one for a bad call.
const exitCouldNotAct = exitCode(watchdog.CouldNotAct)

func (c *call) newWatchdog() *watchdog.Watchdog { return watchdog.New(c.env, c.environ) }

// ready gives a watchdog what depends on where it is run.
func (c *call) ready(w *watchdog.Watchdog) error {
	w.WorkDir, w.Warn = workDir(), c.report
	if !w.DryRun {
		w.Log = cmp.Or(w.Log, store.DefaultLog(c.env))
	}
	return c.needHome()
}

// watchdogFlags are the flags that are not the watchdog's own fields.
type watchdogFlags struct {
	*watchdog.Watchdog
	check, all, json bool
	cells            cli.StringSlice

	installService, uninstallService, armRespawn bool
}

// settings are the flags that a service is given as they are.
func (f *watchdogFlags) settings() []cli.Flag {
	return []cli.Flag{
		spanFlag("threshold", "a cell may be silent for this `TIME`", &f.Policy.Threshold),
		spanFlag("cycle", "a ping or an interrupt may go unanswered for this `TIME`", &f.Policy.Cycle),
		&cli.GenericFlag{Name: "pane-activity-threshold", Usage: "leave a pane alone for this `TIME` after a person's last key", Value: &duration{&f.Policy.PaneActivity, true}},
		spanFlag("tool-ceiling", "report a tool call that runs longer than this `TIME`", &f.Policy.ToolCeiling),
		spanFlag("tool-limit", "interrupt a tool call that runs longer than this `TIME` (default: never)", &f.Policy.ToolLimit),
		switchFlag("no-interrupt", "never send Escape to a hung turn or a long tool call", &f.Policy.NoInterrupt),
		spanFlag("deadline", "give up on a probe or one of your commands after this `TIME`", &f.Deadline),
		pathFlag("cursor", "the cursor `FILE`, for one cell", &f.Overrides.Cursor),
		pathFlag("activity-marker", "the marker `FILE`, for one cell", &f.Overrides.Marker),
		textFlag("tmux-session", "the tmux session's `NAME`, for one cell", &f.Overrides.TmuxSession),
		textFlag("pending-cmd", "shell `COMMAND` that exits 0 if work is waiting and 1 if none is", &f.Commands.Pending),
		textFlag("notify-cmd", "shell `COMMAND` that passes on $SWARPH_MESSAGE", &f.Commands.Notify),
		textFlag("respawn-cmd", "shell `COMMAND` that starts the client, in place of the remembered one", &f.Commands.Respawn),
		pathFlag("log", "append JSON lines to this `FILE` (default: ~/.swarph/watchdog.log)", &f.Log),
		jsonFlag(&f.json),
	}
}

func (c *call) watchdogCommand() *node {
	f := &watchdogFlags{Watchdog: c.newWatchdog()}
	flags := slices.Concat([]cli.Flag{
		switchFlag("check", "make one pass, as from cron", &f.check),
		spanFlag("every", "keep running, with a pass every `TIME`", &f.Every),
		&cli.StringSliceFlag{Name: "cell", Usage: "act on the cell with this `ROLE`; may be repeated", Destination: &f.cells},
		switchFlag("all", "act on every registered cell", &f.all),
		switchFlag("no-respawn", "wake, ping and interrupt, but never stop or start a client", &f.Policy.NoRespawn),
		switchFlag("dry-run", "decide and print, but type nothing, stop nothing and record no action", &f.DryRun),
	}, f.settings(), []cli.Flag{
		switchFlag("install-service", "keep it running with these flags, as a systemd user unit or a launchd agent", &f.installService),
		switchFlag("arm-respawn", "let the service respawn; without this it is written with --no-respawn", &f.armRespawn),
		switchFlag("uninstall-service", "stop and remove the service", &f.uninstallService),
	})
	return &node{
		Command: cli.Command{
			Name: "watchdog", Usage: "recover hung and dead cells, and leave working ones alone", Flags: flags,
			Action: func(ctx *cli.Context) error { return c.runWatchdog(ctx, f) },
		},
		about: "With neither --cell nor --all, it acts on this directory's cell. A TIME is 90s, 30m or bare seconds.\n" +
			"Exit: 0 nothing to do, 1 woke or interrupted, 2 respawned (or would have), 3 could not tell,\n" +
			"4 bad call or failed action, 6 breaker open. With several cells, the highest.",
		example: "swarph watchdog --check --all --dry-run\nswarph watchdog --every 1m --cell researcher --no-respawn\nswarph watchdog --install-service --all",
		badCall: exitCouldNotAct, failed: exitCouldNotAct,
		children: []*node{
			c.controlCommand("hold", "leave cells alone, running or not", "%s is on hold.", (*watchdog.Watchdog).Hold),
			c.controlCommand("release", "end a hold, and reset the breaker", "%s is released.", (*watchdog.Watchdog).Release),
		},
	}
}

// chosenCells are the cells to act on. It is asked before each pass, so that a
// running watchdog takes up a cell that was registered since.
func (c *call) chosenCells(f *watchdogFlags) (roles []cellyaml.Role, err error) {
	switch named := f.cells.Value(); {
	case f.all && len(named) > 0:
		return nil, errors.New("give --cell or --all, not both")
	case f.all:
		return hooks.NewResolver(c.env).Registered()
	case len(named) == 0:
		cell, err := c.currentCell()
		return []cellyaml.Role{cell.Role}, err
	}
	return parseRoles(f.cells.Value())
}

// configure checks the flags against each other, and returns the cells they choose.
func (c *call) configure(f *watchdogFlags) ([]cellyaml.Role, error) {
	log, logErr := os.Lstat(f.Log)
	roles, err := c.chosenCells(f)
	switch overridden := f.Overrides != (probe.Overrides{}); {
	case c.ready(f.Watchdog) != nil || err != nil:
		return nil, cmp.Or(c.needHome(), err)
	case overridden && (f.all || len(roles) > 1):
		return nil, errors.New("--cursor, --activity-marker and --tmux-session are for one cell")
	case logErr == nil && !log.Mode().IsRegular():
		return nil, fmt.Errorf("--log %s: the log is rotated, so it must be a regular file", f.Log)
	case len(f.cells.Value()) > 0 && !overridden:
		c.warnIfUnknown(roles...)
	}
	return roles, nil
}

func (c *call) runWatchdog(ctx *cli.Context, f *watchdogFlags) error {
	if f.uninstallService {
		return c.uninstallService(ctx.Context, f)
	}
	roles, err := c.configure(f)
	switch {
	case err != nil:
		return err
	case f.installService:
		return c.installService(ctx, f, roles)
	case f.armRespawn:
		return errors.New("--arm-respawn goes with --install-service; a plain run respawns unless it is given --no-respawn")
	case !f.check && f.Every == 0:
		return message.WithHint(errors.New("give --check for one pass, or --every TIME to keep running"), `see "swarph watchdog --help"`)
	case len(roles) == 0 && f.Every == 0:
		return errNoCells()
	}

	running, stop := signal.NotifyContext(ctx.Context, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if f.Every == 0 {
		results := f.Check(running, roles)
		return cmp.Or(c.printResults(results, f), error(exitCode(watchdog.Worst(results))))
	}
	follow := c.upgrades()
	return repeat(running, f.Every, func() error {
		follow(running)
		if roles, err := c.chosenCells(f); err != nil {
			c.report(err)
		} else if results := f.Check(running, roles); running.Err() == nil {
			return c.printResults(results, f)
		}
		return nil
	})
}
