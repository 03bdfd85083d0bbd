package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
)

func (c *call) validateCommand() *node {
	return &node{
		Command: cli.Command{
			Name: "validate", Usage: "check every line of some heartbeat files", Action: c.validate,
			Flags: runFlags(switchFlag("self-test", "show that the gate rejects and accepts what it must", nil)),
		},
		args: "[PATH...]",
		about: "A PATH is a file, a directory of them or a run directory. With none, --config or\n" +
			"--log-root names the run. Exits 1 if a line is invalid, and 2 if there is no file.",
		example: "swarph fleet validate run/heartbeats",
	}
}

func (c *call) validate(ctx *cli.Context) error {
	if ctx.Bool("self-test") {
		return c.selfTest()
	}
	paths := ctx.Args().Slice()
	if ctx.IsSet("config") || ctx.IsSet("log-root") {
		config, err := loadConfig(ctx, c)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			paths = []string{config.Root.Heartbeats()}
		}
	}
	files, failed := heartbeatFiles(paths)
	gate, checked, invalid := heartbeat.Gate{Now: time.Now()}, 0, 0
	for _, file := range files {
		_, err := gate.Scan(file, func(number int, text []byte, line *heartbeat.Line) {
			if line.Fault != "" {
				invalid++
				c.say("%s:%d: %s", file, number, line.Reason())
				c.say("    %.1000s", text)
			}
		})
		if failed = errors.Join(failed, err); err == nil {
			checked++
		}
	}
	c.say("checked %d file(s); %d invalid line(s)", checked, invalid)
	switch {
	case failed != nil:
		return failed
	case checked == 0:
		return errors.New("no heartbeat file to check; name a file or a directory")
	case invalid > 0:
		return exitLook
	}
	return nil
}

func heartbeatFiles(paths []string) (files []string, failed error) {
	isDir := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	for _, path := range paths {
		if inRun := filepath.Join(path, "heartbeats"); isDir(inRun) {
			path = inRun
		}
		if !isDir(path) {
			files = append(files, path)
			continue
		}
		found, err := rundir.HeartbeatFiles(path)
		files, failed = append(files, found...), errors.Join(failed, err)
	}
	return files, failed
}

func (c *call) selfTest() error {
	trials, failures := heartbeat.SelfTest(time.Now()), 0
	for _, trial := range trials {
		mark := "ok"
		if !trial.Passed {
			mark, failures = "FAIL", failures+1
		}
		c.say("%-4s %s", mark, trial.Claim)
	}
	if c.say("self-test: %d of %d checks hold", len(trials)-failures, len(trials)); failures > 0 {
		return exitLook
	}
	return nil
}
