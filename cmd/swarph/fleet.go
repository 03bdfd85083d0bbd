package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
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
		Command: cli.Command{
			Name:  "fleet",
			Usage: "keep a fleet's heartbeats, and replace a lane only on evidence",
			Flags: f.runFlags(),
		},
		about:   "Exit: 1 is a refusal or something to read; 2 is a bad call or a failure to run.",
		example: "swarph fleet init\nswarph fleet census",
		failed:  exitBadCall,
		children: []*node{
			f.initFleetCommand(), f.registerCommand(), f.assignCommand(), f.heartbeatCommand(), f.validateCommand(),
			f.censusCommand(), f.blockersCommand(), f.nudgeCommand(), f.pingCommand(), f.replaceCommand(),
		},
	}
}

// runFlags adds the flags that choose a run to a command's own.
func (f *fleetCall) runFlags(own ...cli.Flag) []cli.Flag {
	const configUsage = "the fleet's config `FILE` (default: $FLEET_CONFIG, or the one that is found from here)"
	return append(own,
		optionalFlag("config", configUsage, &f.config),
		optionalFlag("log-root", "the run `DIR`, in place of the config's logRoot", &f.logRoot))
}

func (f *fleetCall) deadlineFlag() cli.Flag {
	return spanFlag("deadline", "give up on git, gh or your command after this `TIME`", &f.deadline)
}

func (f *fleetCall) staleFlag() cli.Flag {
	return optionalFlag("stale", "a lane is stale after this many `MINUTES` (default: the config's, or 25)", &f.stale)
}

// namedConfig is the config that the operator has named, or "".
func (f *fleetCall) namedConfig() string { return cmp.Or(f.config.text, f.env("FLEET_CONFIG")) }

func (f *fleetCall) loadConfig() (rundir.Config, error) {
	config, err := rundir.LoadConfig(f.namedConfig(), f.logRoot.text, f.env.Home())
	if err != nil || !f.stale.given {
		return config, err
	}
	config.Stale, err = rundir.ParseMinutes(f.stale.text)
	if err != nil {
		return config, fmt.Errorf("--stale: %w", err)
	}
	return config, nil
}

func (f *fleetCall) newMonitor(config rundir.Config) *fleet.Monitor {
	m := &fleet.Monitor{Config: config, Environ: f.environ, Cells: f.newWatchdog(), Deadline: f.deadline}
	_ = f.ready(m.Cells) // Without a HOME there are no cells, which a fleet can do without.
	return m
}

// onRun makes an action that reads the config and then acts on its run.
func (f *fleetCall) onRun(action func(*cli.Context, *fleet.Monitor) error) cli.ActionFunc {
	return func(ctx *cli.Context) error {
		config, err := f.loadConfig()
		if err != nil {
			return err
		}
		return withRefusalCode(action(ctx, f.newMonitor(config)))
	}
}

// withRefusalCode gives a refusal its own exit code.
func withRefusalCode(err error) error {
	if fleet.IsRefusal(err) {
		return failure{err, exitLook}
	}
	return err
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
