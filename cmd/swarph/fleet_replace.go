package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
)

func (f *fleetCall) replaceCommand() *node {
	var req fleet.ReplaceRequest
	var session optional
	replace := func(ctx *cli.Context, m *fleet.Monitor) error {
		switch {
		case !session.given && !req.Start:
			return errors.New("give the successor's address with --session, or have it started with --start")
		case req.Stop && req.Stopped:
			return errors.New("give --stop or --stopped, not both")
		}
		req.Lane = ctx.Args().First()
		req.Session = rundir.Session(session.text)
		done, err := m.Replace(ctx.Context, req)
		if err != nil {
			return err
		}
		if req.DryRun {
			f.printPlannedReplacement(done)
		} else {
			f.printReplacement(req.Lane, done)
		}
		return nil
	}
	return &node{
		Command: cli.Command{
			Name:  "replace",
			Usage: "give a HUNG lane a successor",
			Flags: f.runFlags(
				optionalFlag("session", "the successor's session `NAME` (required, unless it is started)", &session),
				switchFlag("start", "also start the successor, as a cell in the lane's worktree", &req.Start),
				switchFlag("stop", "stop the lane's cell if it is still running", &req.Stop),
				switchFlag("stopped", "vouch that a lane with no cell here has stopped", &req.Stopped),
				switchFlag("dry-run", "print what would be written, and stop nothing", &req.DryRun),
				textFlag("announce-cmd", "shell `COMMAND` that passes on $SWARPH_MESSAGE", &req.Announce),
				f.staleFlag(),
				f.deadlineFlag()),
			Action: f.onRun(replace),
		},
		args: "LANE",
		about: "Writes the ruling, the brief, the registry row and the announcement.\n" +
			"If it is interrupted, run it again.",
		example: "swarph fleet replace api --stop --start\n" +
			`swarph fleet replace api --session "API lane 2 [8b1e]" --stopped`,
	}
}

func (f *fleetCall) printPlannedReplacement(plan fleet.Replacement) {
	// The brief ends with the ruling.
	for _, part := range []string{cmp.Or(plan.Brief, plan.Ruling), plan.Row, plan.Announcement} {
		fmt.Fprintln(f.stdout, message.Text(part))
	}
	if plan.StartedIn != "" {
		f.say("Cell %s would be started in %s.", plan.Successor, plan.StartedIn)
	}
	f.say("Dry run: nothing was stopped or written.")
}

func (f *fleetCall) printReplacement(lane string, done fleet.Replacement) {
	if done.Ruling != "" {
		fmt.Fprintln(f.stdout, message.Text(done.Ruling))
	}
	if done.StartedIn != "" {
		f.say("Started cell %s in %s, on its brief. To watch: swarph attach %[1]s", done.Successor, done.StartedIn)
	}
	switch {
	case done.Announcement != "":
		f.say("%s", done.Announcement)
	case done.StartedIn == "":
		f.say("%s has already been replaced by %s; nothing is left to do.", lane, done.Successor)
	}
}
