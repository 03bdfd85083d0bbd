package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/message"
	"swarph/internal/watchdog"
)

func (c *call) newWatchdog() *watchdog.Watchdog {
	return &watchdog.Watchdog{Env: c.env, Environ: c.environ, Policy: watchdog.DefaultPolicy(), Deadline: 20 * time.Second}
}

// ready gives a watchdog what depends on where it is run.
func (c *call) ready(w *watchdog.Watchdog) error {
	w.WorkDir = workDir()
	if !w.DryRun {
		w.Log = cmp.Or(w.Log, watchdog.DefaultLog(c.env))
	}
	return c.needHome()
}

func (c *call) watchdogCommand() *node {
	w, every := c.newWatchdog(), new(time.Duration)
	text := func(name, usage string, value *string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, Destination: value}
	}
	flags := []cli.Flag{
		switchFlag("check", "make one pass, as from cron", nil),
		spanFlag("every", "keep running, with a pass every `TIME`", every),
		&cli.StringSliceFlag{Name: "cell", Usage: "act on the cell with this `ROLE`; may be repeated"},
		switchFlag("all", "act on every registered cell", nil),
		spanFlag("threshold", "a cell may be silent for this `TIME`", &w.Policy.Threshold),
		spanFlag("cycle", "a ping may go unanswered for this `TIME`", &w.Policy.Cycle),
		&cli.GenericFlag{Name: "pane-activity-threshold", Usage: "leave a pane alone for this `TIME` after a person's last key", Value: &duration{&w.Policy.PaneActivity, true}},
		spanFlag("tool-ceiling", "report a tool call that runs longer than this `TIME`", &w.Policy.ToolCeiling),
		spanFlag("deadline", "give up on a probe or one of your commands after this `TIME`", &w.Deadline),
		switchFlag("no-respawn", "wake and ping, but never stop or start a client", nil),
		switchFlag("dry-run", "decide and print, but type nothing, stop nothing and record no action", nil),
		text("cursor", "the cursor `FILE`, for one cell", &w.Overrides.Cursor),
		text("activity-marker", "the marker `FILE`, for one cell", &w.Overrides.Marker),
		text("tmux-session", "the tmux session's `NAME`, for one cell", &w.Overrides.TmuxSession),
		text("pending-cmd", "shell `COMMAND` that exits 0 if work is waiting and 1 if none is", &w.Commands.Pending),
		text("notify-cmd", "shell `COMMAND` that passes on $SWARPH_MESSAGE", &w.Commands.Notify),
		text("respawn-cmd", "shell `COMMAND` that starts the client, in place of the remembered one", &w.Commands.Respawn),
		text("log", "append JSON lines to this `FILE` (default: ~/.swarph/watchdog.log)", &w.Log),
		jsonFlag(nil),
		switchFlag("install-service", "keep it running with these flags, as a systemd user unit or a launchd agent", nil),
		switchFlag("arm-respawn", "let the service respawn; without this it is written with --no-respawn", nil),
		switchFlag("uninstall-service", "stop and remove the service", nil),
	}
	return &node{
		Command: cli.Command{
			Name: "watchdog", Usage: "recover hung and dead cells, and leave working ones alone", Flags: flags,
			Action: func(ctx *cli.Context) error { return c.runWatchdog(ctx, w, *every) },
		},
		about: "With neither --cell nor --all, it acts on this directory's cell. A TIME is 90s, 30m or bare seconds.\n" +
			"Exit: 0 nothing to do, 1 woke, 2 respawned (or would have), 3 could not tell,\n" +
			"4 bad call or failed action, 6 breaker open. With several cells, the highest.",
		example: "swarph watchdog --check --all --dry-run\nswarph watchdog --every 1m --cell researcher --no-respawn\nswarph watchdog --install-service --all",
		badCall: exitCouldNotAct, failed: exitCouldNotAct,
		retired: map[string]string{"gateway": "swarph has no HTTP client; ask your inbox with --pending-cmd (docs/watchdog.md has a recipe)"},
		children: []*node{
			c.controlCommand("hold", "leave a cell alone, say after stopping it on purpose", "%s is on hold.", (*watchdog.Watchdog).Hold),
			c.controlCommand("release", "end a hold, and reset the breaker", "%s is released.", (*watchdog.Watchdog).Release),
		},
	}
}

func (c *call) controlCommand(name, usage, done string, change func(*watchdog.Watchdog, context.Context, cellyaml.Role) error) *node {
	action := func(ctx *cli.Context) error {
		w := c.newWatchdog()
		role, err := cellyaml.ParseRole(ctx.Args().First())
		if err = cmp.Or(err, c.ready(w)); err != nil {
			return err
		}
		if err := change(w, ctx.Context, role); err != nil {
			return err
		}
		c.say(done, role)
		c.warnIfUnknown(role)
		return nil
	}
	return &node{Command: cli.Command{Name: name, Usage: usage, Action: action}, args: "ROLE", example: "swarph watchdog " + name + " researcher"}
}

func (c *call) warnIfUnknown(roles ...cellyaml.Role) {
	known, _ := hooks.NewResolver(c.env).Known()
	for _, role := range roles {
		if !slices.Contains(known, role) {
			c.report(fmt.Errorf("warning: no cell %s is registered or has a journal", role))
		}
	}
}

// chosenCells are the cells to act on. It is asked before each pass, so that a
// running watchdog takes up a cell that was registered since.
func (c *call) chosenCells(ctx *cli.Context) (roles []cellyaml.Role, err error) {
	switch named := ctx.StringSlice("cell"); {
	case ctx.Bool("all") && len(named) > 0:
		return nil, errors.New("give --cell or --all, not both")
	case ctx.Bool("all"):
		return hooks.NewResolver(c.env).Registered()
	case len(named) == 0:
		cell, err := c.currentCell()
		return []cellyaml.Role{cell.Role}, err
	default:
		for _, name := range named {
			role, err := cellyaml.ParseRole(name)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(roles, role) {
				roles = append(roles, role)
			}
		}
		return roles, nil
	}
}

// configure checks the flags against each other, and returns the cells they choose.
func (c *call) configure(ctx *cli.Context, w *watchdog.Watchdog) ([]cellyaml.Role, error) {
	w.DryRun, w.Policy.NoRespawn = ctx.Bool("dry-run"), ctx.Bool("no-respawn")
	roles, err := c.chosenCells(ctx)
	if err = cmp.Or(c.ready(w), err); err != nil {
		return nil, err
	}
	for _, path := range []*string{&w.Overrides.Marker, &w.Overrides.Cursor, &w.Log} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(w.WorkDir, *path)
		}
	}
	overridden := w.Overrides != watchdog.Overrides{}
	switch log, err := os.Lstat(w.Log); {
	case overridden && (ctx.Bool("all") || len(roles) > 1):
		return nil, errors.New("--cursor, --activity-marker and --tmux-session are for one cell")
	case ctx.IsSet("log") && err == nil && !log.Mode().IsRegular():
		return nil, fmt.Errorf("--log %s: the log is rotated, so it must be a regular file", w.Log)
	case ctx.IsSet("cell") && !overridden:
		c.warnIfUnknown(roles...)
	}
	return roles, nil
}

func (c *call) runWatchdog(ctx *cli.Context, w *watchdog.Watchdog, every time.Duration) error {
	if ctx.Bool("uninstall-service") {
		return c.uninstallService(ctx)
	}
	roles, err := c.configure(ctx, w)
	switch {
	case err != nil:
		return err
	case ctx.Bool("install-service"):
		return c.installService(ctx, w, roles)
	case ctx.Bool("arm-respawn"):
		return errors.New("--arm-respawn goes with --install-service; a plain run respawns unless it is given --no-respawn")
	case !ctx.Bool("check") && every == 0:
		return message.WithHint(errors.New("give --check for one pass, or --every TIME to keep running"), `see "swarph watchdog --help"`)
	case len(roles) == 0 && every == 0:
		return message.WithHint(errors.New("no cell is registered"), `run "swarph init --register" in each cell's directory`)
	}

	running, stop := signal.NotifyContext(ctx.Context, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if every == 0 {
		results := w.Check(running, roles)
		return cmp.Or(c.printResults(results, w.DryRun, ctx.Bool("json")), error(highestExit(results)))
	}
	return repeat(running, every, func() error {
		if roles, err := c.chosenCells(ctx); err != nil {
			c.report(err)
		} else if results := w.Check(running, roles); running.Err() == nil {
			return c.printResults(results, w.DryRun, ctx.Bool("json"))
		}
		return nil
	})
}
