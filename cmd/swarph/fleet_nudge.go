package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/message"
	"swarph/internal/message/span"
)

func viaFlag(via *optional) cli.Flag {
	const usage = "deliver with this shell `COMMAND`, which gets $SWARPH_LANE, $SWARPH_SESSION and $SWARPH_MESSAGE"
	return optionalFlag("via", usage, via)
}

func (f *fleetCall) nudgeCommand() *node {
	var via optional
	var dryRun, asJSON bool
	nudge := func(ctx *cli.Context, m *fleet.Monitor) error {
		nudges, err := m.Nudge(ctx.Context, fleet.Delivery{Command: via.text}, dryRun)
		// What was sent before a failure is still reported.
		if err == nil || len(nudges) > 0 {
			err = errors.Join(err, f.printNudges(nudges, asJSON))
		}
		if err != nil {
			return err
		}
		return lookIf(slices.ContainsFunc(nudges, func(n fleet.Nudge) bool { return n.Outcome == fleet.NotSent }))
	}
	return &node{
		Command: cli.Command{
			Name:  "nudge",
			Usage: "take a census, and send each ping, reminder and cleared blocker that is due, once",
			Flags: f.runFlags(
				viaFlag(&via),
				switchFlag("dry-run", "say what is due, and send nothing", &dryRun),
				jsonFlag(&asJSON),
				f.staleFlag(),
				f.deadlineFlag()),
			Action: f.onRun(nudge),
		},
		about: "Without --via, a message is typed into the lane's cell, if that is idle or stalled.\n" +
			"It never replaces a lane. Exits 1 when a message could not be sent.",
		example: "swarph fleet nudge --dry-run",
	}
}

type nudgesJSON struct {
	Messages []fleet.Nudge `json:"messages"`
}

func (f *fleetCall) printNudges(nudges []fleet.Nudge, asJSON bool) error {
	if asJSON {
		return f.printJSON(nudgesJSON{Messages: orEmpty(nudges)})
	}
	if len(nudges) == 0 {
		if isTerminal(f.stdout) { // Cron would mail this line.
			f.say("No message is due.")
		}
		return nil
	}
	var table message.Table
	for _, n := range nudges {
		table = append(table, []string{string(n.Lane), string(n.Kind), string(n.Outcome), cmp.Or(n.Reason, n.Message)})
	}
	_, err := fmt.Fprint(f.stdout, table)
	return err
}

func (f *fleetCall) pingCommand() *node {
	var via optional
	var sent bool
	ping := func(ctx *cli.Context, m *fleet.Monitor) error {
		if sent && via.given {
			return errors.New("give --via or --sent, not both")
		}
		ping, err := m.Ping(ctx.Context, ctx.Args().First(), fleet.Delivery{Command: via.text, Sent: sent})
		if err != nil {
			return err
		}
		f.say("Pinged %s at %s, by %s. Take the census again in %s.",
			ping.Lane, heartbeat.Stamp(ping.Time), ping.Via, span.Format(m.Config.Cycle))
		return nil
	}
	return &node{
		Command: cli.Command{
			Name:  "ping",
			Usage: `say "heartbeat now" to a lane, once for each silence`,
			Flags: f.runFlags(
				viaFlag(&via),
				switchFlag("sent", "only record it: you have sent it another way", &sent),
				f.deadlineFlag()),
			Action: f.onRun(ping),
		},
		args:    "LANE",
		about:   "With neither flag, it is typed into the lane's cell, if that is safe.",
		example: "swarph fleet ping api --sent",
	}
}
