package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
)

func (f *fleetCall) validateCommand() *node {
	var selfTest bool
	return &node{
		Command: cli.Command{
			Name:  "validate",
			Usage: "check every line of some heartbeat files",
			Flags: f.runFlags(switchFlag("self-test", "show that good lines pass and bad ones fail", &selfTest)),
			Action: func(ctx *cli.Context) error {
				if selfTest {
					return f.selfTest()
				}
				return f.validate(ctx.Args().Slice())
			},
		},
		args: "[PATH...]",
		about: "A PATH is a file, a directory of them or a run directory. With none, --config or\n" +
			"--log-root names the run. Exits 1 if a line is invalid, and 2 if there is no file.",
		example: "swarph fleet validate run/heartbeats",
	}
}

func (f *fleetCall) validate(paths []string) error {
	if f.config.given || f.logRoot.given {
		config, err := f.loadConfig()
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			paths = []string{config.Root.Heartbeats()}
		}
	}
	invalid := 0
	checked, err := fleet.Validate(paths, func(line fleet.InvalidLine) {
		invalid++
		f.say("%s:%d: %s", line.File, line.Line, line.Reason)
		f.say("    %.1000s", line.Text)
	})
	f.say("checked %d file(s); %d invalid line(s)", checked, invalid)
	if checked == 0 {
		return cmp.Or(err, errors.New("no heartbeat file to check; name a file or a directory"))
	}
	return cmp.Or(err, lookIf(invalid > 0))
}

func (f *fleetCall) selfTest() error {
	trials := heartbeat.SelfTest(time.Now())
	failures := 0
	for _, trial := range trials {
		mark := "ok"
		if !trial.Passed {
			mark = "FAIL"
			failures++
		}
		f.say("%-4s %s", mark, trial.Claim)
	}
	f.say("self-test: %d of %d checks hold", len(trials)-failures, len(trials))
	return lookIf(failures > 0)
}
