package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
	"swarph/internal/message/span"
)

func (f *fleetCall) blockersCommand() *node {
	var repo string
	var asJSON bool
	lookUp := func(ctx *cli.Context, m *fleet.Monitor) error {
		lane, err := m.Blockers(ctx.Context, ctx.Args().First(), repo)
		switch {
		case err != nil:
			return err
		case asJSON:
			err = f.printJSON(struct {
				Lane     rundir.Name     `json:"lane"`
				State    heartbeat.State `json:"state"`
				Blockers []fleet.Blocker `json:"blockers"`
			}{lane.Name, lane.State, orEmpty(lane.Blockers)})
		case len(lane.Blockers) == 0:
			f.say("%s names no blocker; its state is %s.", lane.Name, cmp.Or(lane.State, "not on record"))
		default:
			var table message.Table
			for _, b := range lane.Blockers {
				table = append(table, []string{b.Reference, string(b.Status), b.Detail})
			}
			fmt.Fprint(f.stdout, table)
		}
		return cmp.Or(err, lookIf(slices.ContainsFunc(lane.Blockers, fleet.Blocker.Cleared)))
	}
	return &node{
		Command: f.onRun("blockers", "look up what a lane is waiting for", lookUp,
			textFlag("repo", "the `REPO` (name or owner/name) that a bare #7 belongs to", &repo), jsonFlag(&asJSON), f.deadlineFlag()),
		args: "LANE", about: "Exits 1 when something has cleared.", example: "swarph fleet blockers api",
	}
}

func viaFlag(via *optional) cli.Flag {
	return optionalFlag("via", "deliver with this shell `COMMAND`, which gets $SWARPH_LANE, $SWARPH_SESSION and $SWARPH_MESSAGE", via)
}

func (f *fleetCall) nudgeCommand() *node {
	var via optional
	var dryRun, asJSON bool
	nudge := func(ctx *cli.Context, m *fleet.Monitor) error {
		nudges, err := m.Nudge(ctx.Context, fleet.Delivery{Command: via.text}, dryRun)
		var table message.Table
		for _, n := range nudges {
			table = append(table, []string{string(n.Lane), string(n.Kind), string(n.Outcome), cmp.Or(n.Reason, n.Message)})
		}
		switch {
		case err != nil && nudges == nil:
		case asJSON:
			err = errors.Join(err, f.printJSON(struct {
				Messages []fleet.Nudge `json:"messages"`
			}{orEmpty(nudges)}))
		case nudges != nil:
			fmt.Fprint(f.stdout, table)
		case isTerminal(f.stdout): // cron would mail this.
			f.say("No message is due.")
		}
		return cmp.Or(err, lookIf(slices.ContainsFunc(nudges, func(n fleet.Nudge) bool { return n.Outcome == fleet.NotSent })))
	}
	return &node{
		Command: f.onRun("nudge", "take a census, and send each ping, reminder and cleared blocker that is due, once", nudge,
			viaFlag(&via), switchFlag("dry-run", "say what is due, and send nothing", &dryRun), jsonFlag(&asJSON), f.staleFlag(), f.deadlineFlag()),
		about:   "Without --via, a message is typed into the cell of the same name, if that is idle or stalled.\nIt never replaces a lane. Exits 1 when a message could not be sent.",
		example: "swarph fleet nudge --dry-run",
	}
}

func (f *fleetCall) pingCommand() *node {
	var via optional
	var sent bool
	ping := func(ctx *cli.Context, m *fleet.Monitor) error {
		if sent && via.given {
			return errors.New("give --via or --sent, not both")
		}
		ping, err := m.Ping(ctx.Context, ctx.Args().First(), fleet.Delivery{Command: via.text, Sent: sent})
		if err == nil {
			f.say("Pinged %s at %s, by %s. Take the census again in %s.", ping.Lane, heartbeat.Stamp(ping.Time), ping.Via, span.Format(m.Config.Cycle))
		}
		return err
	}
	return &node{
		Command: f.onRun("ping", `say "heartbeat now" to a lane, once for each silence`, ping,
			viaFlag(&via),
			switchFlag("sent", "only record it: you have sent it another way", &sent), f.deadlineFlag()),
		args: "LANE", about: "With neither flag, it is typed into the cell of the same name, if that is safe.",
		example: "swarph fleet ping api --sent",
	}
}

func (f *fleetCall) replaceCommand() *node {
	var req fleet.ReplaceRequest
	var session optional
	replace := func(ctx *cli.Context, m *fleet.Monitor) error {
		switch req.Lane, req.Session = ctx.Args().First(), rundir.Session(session.text); {
		case !session.given && !req.Start:
			return errors.New("give the successor's address with --session, or have it started with --start")
		case req.Stop && req.Stopped:
			return errors.New("give --stop or --stopped, not both")
		}
		done, err := m.Replace(ctx.Context, req)
		if err == nil {
			f.printReplacement(req, done)
		}
		return err
	}
	return &node{
		Command: f.onRun("replace", "give a HUNG lane a successor", replace,
			optionalFlag("session", "the successor's session `NAME` (required, unless it is started)", &session),
			switchFlag("start", "also start the successor, as a registered cell in the lane's worktree", &req.Start),
			switchFlag("stop", "stop the lane's cell if it is still running", &req.Stop),
			switchFlag("stopped", "vouch that a lane with no cell here has stopped", &req.Stopped),
			switchFlag("dry-run", "print what would be written, and stop nothing", &req.DryRun),
			textFlag("announce-cmd", "shell `COMMAND` that passes $SWARPH_MESSAGE to the router", &req.Announce), f.staleFlag(), f.deadlineFlag()),
		args: "LANE", about: "Writes the ruling, the brief, the registry row and the announcement.\nIf it is interrupted, run it again.",
		example: "swarph fleet replace api --stop --start\n" + `swarph fleet replace api --session "API lane 2 [8b1e]" --stopped`,
	}
}

func (f *fleetCall) printReplacement(req fleet.ReplaceRequest, done fleet.Replacement) {
	if req.DryRun {
		fmt.Fprint(f.stdout, message.Text(cmp.Or(done.Brief, done.Ruling)+"\n"+done.Row+"\n"+done.Announcement+"\n"))
		if done.StartedIn != "" {
			f.say("Cell %s would be started in %s.", done.Successor, done.StartedIn)
		}
		f.say("Dry run: nothing was stopped or written.")
		return
	}
	fmt.Fprint(f.stdout, message.Text(strings.TrimLeft(done.Ruling+"\n", "\n")))
	if done.StartedIn != "" {
		f.say("Started cell %s in %s, on its brief. To watch: swarph attach %[1]s", done.Successor, done.StartedIn)
	}
	if done.Announcement != "" {
		f.say("%s", done.Announcement)
	} else if done.StartedIn == "" {
		f.say("%s has already been replaced by %s; nothing is left to do.", req.Lane, done.Successor)
	}
}
