package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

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

// newWatchdog returns a watchdog with the settings of config.yaml. Flags then override them.
func (c *call) newWatchdog() *watchdog.Watchdog {
	w := watchdog.New(c.env, c.environ)
	w.Version = version
	c.applyConfig(w, c.config)
	return w
}

// ready gives a watchdog what depends on where it is run.
func (c *call) ready(w *watchdog.Watchdog) error {
	w.Machine.WorkDir = workDir()
	w.Warn = c.report
	if !w.DryRun {
		w.Machine.Log = cmp.Or(w.Machine.Log, store.DefaultLog(c.env))
	}
	return c.needHome()
}

// readyWatchdog is a watchdog for a command that has no flags to change it.
func (c *call) readyWatchdog() (*watchdog.Watchdog, error) {
	w := c.newWatchdog()
	return w, c.ready(w)
}

// watchdogFlags is the command line. Most flags are fields of the watchdog itself.
type watchdogFlags struct {
	*watchdog.Watchdog
	check, all, json bool
	cells            cli.StringSlice
	notifyCmd        string

	installService, uninstallService, armRespawn bool
}

// settings are the flags that a service is given as they are.
func (f *watchdogFlags) settings() []cli.Flag {
	policy, overrides, commands := &f.Policy, &f.Machine.Overrides, &f.Commands
	return []cli.Flag{
		spanFlag("threshold", "a cell may be silent for this `TIME`", &policy.Threshold),
		spanFlag("cycle", "a ping or an interrupt may go unanswered for this `TIME`", &policy.Cycle),
		&cli.GenericFlag{
			Name:  "pane-activity-threshold",
			Usage: "leave a pane alone for this `TIME` after a person's last key",
			Value: &duration{value: &policy.PaneActivity, zeroOK: true},
		},
		spanFlag("tool-ceiling", "report a tool call that runs longer than this `TIME`", &policy.ToolCeiling),
		spanFlag("tool-limit", "interrupt a tool call after this `TIME`; off unless set", &policy.ToolLimit),
		switchFlag("no-interrupt", "never send Escape to a hung turn or a long tool call", &policy.NoInterrupt),
		spanFlag("deadline", "give up on a probe or one of your commands after this `TIME`", &f.Machine.Deadline),
		pathFlag("cursor", "the cursor `FILE`, for one cell", &overrides.Cursor),
		pathFlag("activity-marker", "the marker `FILE`, for one cell", &overrides.Marker),
		textFlag("tmux-session", "the tmux session's `NAME`, for one cell", &overrides.TmuxSession),
		textFlag("pending-cmd", "shell `COMMAND` that exits 0 if work is waiting and 1 if none is", &commands.Pending),
		textFlag("notify-cmd", "shell `COMMAND` that passes on $SWARPH_MESSAGE", &f.notifyCmd),
		textFlag("respawn-cmd", "shell `COMMAND` that starts the client, not the remembered one", &commands.Respawn),
		pathFlag("log", "append JSON lines to this `FILE` (default: ~/.swarph/watchdog.log)", &f.Machine.Log),
		jsonFlag(&f.json),
	}
}

func (f *watchdogFlags) flags() []cli.Flag {
	howToRun := []cli.Flag{
		switchFlag("check", "make one pass, as from cron", &f.check),
		spanFlag("every", "keep running, with a pass every `TIME`", &f.Every),
		&cli.StringSliceFlag{
			Name:        "cell",
			Usage:       "act on the cell with this `ROLE`; may be repeated",
			Destination: &f.cells,
		},
		switchFlag("all", "act on every registered cell", &f.all),
		switchFlag("no-respawn", "wake, ping and interrupt, but never stop or start a client", &f.Policy.NoRespawn),
		switchFlag("dry-run", "decide and print, but type nothing, stop nothing and record no action", &f.DryRun),
	}
	asService := []cli.Flag{
		switchFlag("install-service", "keep it running with these flags, under systemd or launchd", &f.installService),
		switchFlag("arm-respawn", "let the service respawn; without this it has --no-respawn", &f.armRespawn),
		switchFlag("yes", "with --install-service, drop the installed service's flags without asking", new(bool)),
		switchFlag("uninstall-service", "stop and remove the service", &f.uninstallService),
	}
	return slices.Concat(howToRun, f.settings(), asService)
}

func (c *call) watchdogCommand() *node {
	f := &watchdogFlags{Watchdog: c.newWatchdog()}
	return &node{
		Command: cli.Command{
			Name:   "watchdog",
			Usage:  "recover hung and dead cells, and leave working ones alone",
			Flags:  f.flags(),
			Action: func(ctx *cli.Context) error { return c.runWatchdog(ctx, f) },
		},
		about: "With neither --cell nor --all, it acts on this directory's cell.\n" +
			"A TIME is 90s, 30m or bare seconds.\n" +
			"--every prints only what has changed, unless it has --json.\n" +
			"Exit: 0 nothing to do, 1 woke or interrupted, 2 respawned (or would have), 3 could not tell,\n" +
			"4 bad call or failed action, 6 breaker open. With several cells, the highest.",
		example: "swarph watchdog --check --all --dry-run\n" +
			"swarph watchdog --every 1m --cell researcher --no-respawn\n" +
			"swarph watchdog --install-service --all",
		badCall:  exitCouldNotAct,
		failed:   exitCouldNotAct,
		children: []*node{c.holdCommand(), c.releaseCommand()},
	}
}

// chosenCells are the cells to act on. It is asked before each pass, so that a
// running watchdog takes up a cell that was registered since.
func (c *call) chosenCells(f *watchdogFlags) ([]cellyaml.Role, error) {
	named := f.cells.Value()
	switch {
	case f.all && len(named) > 0:
		return nil, errors.New("give --cell or --all, not both")
	case f.all:
		return hooks.NewResolver(c.env).Registered()
	case len(named) > 0:
		return parseRoles(named)
	}
	cell, err := c.currentCell()
	if err != nil {
		return nil, err
	}
	return []cellyaml.Role{cell.Role}, nil
}

// configure checks the flags against each other, and returns the cells they choose.
func (c *call) configure(f *watchdogFlags) ([]cellyaml.Role, error) {
	if log, err := os.Lstat(f.Machine.Log); err == nil && !log.Mode().IsRegular() {
		return nil, fmt.Errorf("--log %s: the log is rotated, so it must be a regular file", f.Machine.Log)
	}
	if err := c.ready(f.Watchdog); err != nil {
		return nil, err
	}
	roles, err := c.chosenCells(f)
	if err != nil {
		return nil, err
	}
	overridden := f.Machine.Overrides != (probe.Overrides{})
	if overridden && (f.all || len(roles) > 1) {
		return nil, errors.New("--cursor, --activity-marker and --tmux-session are for one cell")
	}
	if len(f.cells.Value()) > 0 && !overridden {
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
		return errors.New("--arm-respawn goes with --install-service; a plain run respawns unless it has --no-respawn")
	case !f.check && f.Every == 0:
		err := errors.New("give --check for one pass, or --every TIME to keep running")
		return message.WithHint(err, `see "swarph watchdog --help"`)
	}

	running, stop := untilAskedToEnd(ctx.Context)
	defer stop()
	watch := c.newWatch(f, ctx.IsSet)
	if f.Every == 0 {
		return watch.once(running)
	}
	return watch.keepRunning(running)
}
