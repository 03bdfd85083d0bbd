package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
)

// Under "fleet", 1 is a refusal or something to read, and 2 is any failure to run.
const exitLook exitCode = 1

// fleetCall is a call under "fleet", with the flags that several commands share.
type fleetCall struct {
	*call
	config, logRoot, stale optional
	deadline               time.Duration
}

func (c *call) fleetCommand() *node {
	f := &fleetCall{call: c, deadline: time.Minute}
	return &node{
		Command: cli.Command{Name: "fleet", Usage: "keep a fleet's heartbeats, and replace a lane only on evidence", Flags: f.runFlags()},
		about:   "Exit: 1 is a refusal or something to read; 2 is a bad call or a failure to run.",
		example: "swarph fleet census",
		failed:  exitBadCall,
		children: []*node{
			f.heartbeatCommand(), f.registerCommand(), f.assignCommand(), f.validateCommand(),
			f.censusCommand(), f.blockersCommand(), f.nudgeCommand(), f.pingCommand(), f.replaceCommand(),
		},
	}
}

func (f *fleetCall) runFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		optionalFlag("config", "the fleet's config `FILE` (default: $FLEET_CONFIG, ./fleet.config.json, ./.fleet/fleet.config.json)", &f.config),
		optionalFlag("log-root", "the run `DIR`, in place of the config's logRoot", &f.logRoot))
}

func (f *fleetCall) deadlineFlag() cli.Flag {
	return spanFlag("deadline", "give up on git, gh or your command after this `TIME`", &f.deadline)
}

func (f *fleetCall) staleFlag() cli.Flag {
	return optionalFlag("stale", "a lane is stale after this many `MINUTES` (default: the config's, or 25)", &f.stale)
}

func (f *fleetCall) loadConfig() (rundir.Config, error) {
	config, err := rundir.LoadConfig(cmp.Or(f.config.text, f.env("FLEET_CONFIG")), f.logRoot.text)
	if err == nil && f.stale.given {
		if config.Stale, err = rundir.ParseMinutes(f.stale.text); err != nil {
			err = fmt.Errorf("--stale: %w", err)
		}
	}
	return config, err
}

// onRun makes a command that reads the config and then acts on its run.
func (f *fleetCall) onRun(name, usage string, action func(*cli.Context, *fleet.Monitor) error, flags ...cli.Flag) cli.Command {
	return cli.Command{Name: name, Usage: usage, Flags: f.runFlags(flags...), Action: func(ctx *cli.Context) error {
		config, err := f.loadConfig()
		if err != nil {
			return err
		}
		m := &fleet.Monitor{Config: config, Environ: f.environ, Cells: f.newWatchdog(), Deadline: f.deadline}
		_ = f.ready(m.Cells) // Without a HOME there are no cells, which a fleet can do without.
		m.Cells.Policy.Threshold = config.Stale
		err = action(ctx, m)
		if _, refused := errors.AsType[fleet.RefusalError](err); refused {
			return failure{err, exitLook}
		}
		return err
	}}
}

// lookIf is the exit of a command that ran to its end.
func lookIf(somethingToRead bool) error {
	if somethingToRead {
		return exitLook
	}
	return nil
}

// orEmpty makes a list that JSON prints as [] and never as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func (f *fleetCall) heartbeatCommand() *node {
	beat := func(ctx *cli.Context, m *fleet.Monitor) error {
		args := ctx.Args().Slice()
		warning, err := m.Beat(args[0], heartbeat.Beat{Time: time.Now(), State: heartbeat.State(args[1]), Task: args[2], Note: strings.Join(args[3:], " ")})
		if warning != "" {
			f.warn(warning)
		}
		return err
	}
	return &node{
		Command: f.onRun("hb", "append a heartbeat", beat), args: "LANE STATE TASK [NOTE...]",
		about:   "STATE is " + heartbeat.StateNames + ".\nPut flags before the note: its words are never flags.",
		example: `swarph fleet hb api waiting "rate limiter" needs "PR #7"`,
	}
}

func (f *fleetCall) warn(text string) { f.report(errors.New("warning: " + text)) }

func (f *fleetCall) registerCommand() *node {
	register := func(ctx *cli.Context, m *fleet.Monitor) error {
		args := ctx.Args().Slice()
		path, warnings, err := m.Register(args[0], rundir.Session(args[1]), strings.Join(args[2:], " "))
		if err == nil {
			f.say("Registered %s; its heartbeats go to %s.", args[0], path)
		}
		for _, warning := range warnings {
			f.warn(warning)
		}
		return err
	}
	return &node{
		Command: f.onRun("register", "record a lane's session, and a start heartbeat", register), args: "LANE SESSION [NOTE...]",
		example: `swarph fleet register api "API lane [3f9c]"`,
	}
}

func (f *fleetCall) assignCommand() *node {
	var issue, branch optional
	assign := func(ctx *cli.Context, m *fleet.Monitor) error {
		if !issue.given || !branch.given {
			return errors.New("give both --issue and --branch")
		}
		err := m.Assign(ctx.Context, ctx.Args().First(), issue.text, branch.text)
		if err == nil {
			f.say("Assigned %s to %s.", branch.text, ctx.Args().First())
		}
		return err
	}
	return &node{
		Command: f.onRun("assign", "record a lane's issue and branch", assign,
			optionalFlag("issue", "the issue's `NUMBER` (required)", &issue), optionalFlag("branch", "the lane's `BRANCH` (required)", &branch)),
		args: "LANE", example: "swarph fleet assign api --issue 12 --branch api/rate-limit",
	}
}
