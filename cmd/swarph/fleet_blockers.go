package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
)

func (f *fleetCall) blockersCommand() *node {
	var repo string
	var asJSON bool
	lookUp := func(ctx *cli.Context, m *fleet.Monitor) error {
		lane, err := m.Blockers(ctx.Context, ctx.Args().First(), repo)
		if err != nil {
			return err
		}
		if err := f.printBlockers(lane, asJSON); err != nil {
			return err
		}
		return lookIf(slices.ContainsFunc(lane.Blockers, fleet.Blocker.Cleared))
	}
	return &node{
		Command: cli.Command{
			Name:  "blockers",
			Usage: "look up what a lane is waiting for",
			Flags: f.runFlags(
				textFlag("repo", "the `REPO` (name or owner/name) that a bare #7 belongs to", &repo),
				jsonFlag(&asJSON),
				f.deadlineFlag()),
			Action: f.onRun(lookUp),
		},
		args:    "LANE",
		about:   "Exits 1 when something has cleared.",
		example: "swarph fleet blockers api",
	}
}

type blockersJSON struct {
	Lane     rundir.Name     `json:"lane"`
	State    heartbeat.State `json:"state"`
	Blockers []fleet.Blocker `json:"blockers"`
}

func (f *fleetCall) printBlockers(lane *fleet.Lane, asJSON bool) error {
	if asJSON {
		return f.printJSON(blockersJSON{Lane: lane.Name, State: lane.State, Blockers: orEmpty(lane.Blockers)})
	}
	if len(lane.Blockers) == 0 {
		f.say("%s names no blocker; its state is %s.", lane.Name, cmp.Or(lane.State, "not on record"))
		return nil
	}
	var table message.Table
	for _, b := range lane.Blockers {
		table = append(table, []string{b.Reference, string(b.Status), b.Detail})
	}
	_, err := fmt.Fprint(f.stdout, table)
	return err
}
