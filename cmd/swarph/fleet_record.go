package main

import (
	"errors"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
)

// The commands here are the ones with which a lane adds to the run's record.

func (f *fleetCall) heartbeatCommand() *node {
	return &node{
		Command: cli.Command{Name: "hb", Usage: "append a heartbeat", Flags: f.runFlags(), Action: f.onRun(f.beat)},
		args:    "LANE STATE TASK [NOTE...]",
		about:   "STATE is " + heartbeat.StateNames + ".\nPut flags before the note: its words are never flags.",
		example: `swarph fleet hb api waiting "rate limiter" needs "PR #7"`,
	}
}

func (f *fleetCall) beat(ctx *cli.Context, m *fleet.Monitor) error {
	args := ctx.Args()
	warning, err := m.Beat(args.First(), heartbeat.Beat{
		Time:  time.Now(),
		State: heartbeat.State(args.Get(1)),
		Task:  args.Get(2),
		Note:  noteFrom(args, 3),
	})
	if warning != "" {
		f.warn(warning)
	}
	return err
}

// noteFrom joins the arguments from a position on.
func noteFrom(args cli.Args, position int) string {
	return strings.Join(args.Slice()[min(position, args.Len()):], " ")
}

func (f *fleetCall) warn(text string) { f.report(errors.New("warning: " + text)) }

func (f *fleetCall) registerCommand() *node {
	return &node{
		Command: cli.Command{
			Name:   "register",
			Usage:  "record a lane's session, and a start heartbeat",
			Flags:  f.runFlags(),
			Action: f.onRun(f.register),
		},
		args:    "LANE [SESSION] [NOTE...]",
		about:   "SESSION is the lane's address. Without it, that is the id of the session that runs the command.",
		example: "swarph fleet register api\n" + `swarph fleet register api "API lane [3f9c]"`,
	}
}

func (f *fleetCall) register(ctx *cli.Context, m *fleet.Monitor) error {
	args := ctx.Args()
	session := args.Get(1)
	if args.Len() == 1 {
		session = f.env("CLAUDE_CODE_SESSION_ID") // The client sets this for its Bash tool.
		if session == "" {
			return errors.New("missing SESSION, which only the lane's own session may leave out")
		}
	}
	done, err := m.Register(args.First(), rundir.Session(session), noteFrom(args, 2))
	if err != nil {
		return err
	}
	f.say("Registered %s; its heartbeats go to %s.", args.First(), done.File)
	for _, warning := range done.Warnings {
		f.warn(warning)
	}
	return nil
}

func (f *fleetCall) assignCommand() *node {
	var issue string
	var branch optional
	assign := func(ctx *cli.Context, m *fleet.Monitor) error {
		if !branch.given {
			return errors.New("give the lane's branch with --branch")
		}
		lane := ctx.Args().First()
		if err := m.Assign(ctx.Context, lane, issue, branch.text); err != nil {
			return err
		}
		f.say("Assigned %s to %s.", branch.text, lane)
		return nil
	}
	return &node{
		Command: cli.Command{
			Name:  "assign",
			Usage: "record a lane's branch, and its issue if it has one",
			Flags: f.runFlags(
				optionalFlag("branch", "the lane's `BRANCH` (required)", &branch),
				textFlag("issue", "the issue's `NUMBER`", &issue)),
			Action: f.onRun(assign),
		},
		args:    "LANE",
		example: "swarph fleet assign api --branch api/rate-limit --issue 12",
	}
}
