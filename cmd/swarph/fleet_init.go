package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
)

func (f *fleetCall) initFleetCommand() *node {
	return &node{
		Command: cli.Command{
			Name:   "init",
			Usage:  "give this repository a fleet, and print what a lane must be told",
			Flags:  []cli.Flag{f.deadlineFlag()},
			Action: f.initFleet,
		},
		about: "Writes .fleet/fleet.config.json in the main worktree, unless a config is found already.\n" +
			"It overwrites nothing. Only the lines for a lane go to standard output.",
		example: "swarph fleet init\n" + `claude "You are lane api. $(swarph fleet init)"`,
	}
}

func (f *fleetCall) initFleet(ctx *cli.Context) error {
	if f.config.given || f.logRoot.given {
		return errors.New("init takes neither --config nor --log-root: lanes must find the fleet without them")
	}
	m := f.newMonitor(rundir.Config{})
	path, created, err := m.Init(ctx.Context, f.namedConfig())
	if err != nil {
		return withRefusalCode(err)
	}
	report := []string{"The fleet's config is " + path + ", which is unchanged."}
	if created {
		report = []string{"Wrote " + path + ".", forgeSummary(m.Config)}
	}
	report = append(report, "Heartbeats go to "+m.Config.Root.Heartbeats()+".")
	report = append(report, "Tell each lane its name, and this:", "")
	for _, line := range report {
		fmt.Fprintln(f.stderr, message.Line(line))
	}
	_, err = fmt.Fprint(f.stdout, m.Instructions())
	return err
}

func forgeSummary(config rundir.Config) string {
	if config.Forge == "" {
		return "Pull requests and issues will not be read: origin is on no GitHub host that gh can ask."
	}
	return "Pull requests and issues will be read from GitHub, so gh must be logged in."
}
