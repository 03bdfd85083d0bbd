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
	"swarph/internal/message"
	"swarph/internal/message/span"
)

// Under "fleet", 1 is a refusal or something to read, and 2 is any failure to run.
const exitLook exitCode = 1

// fleetAction is the action of a command that works on a run.
type fleetAction func(*cli.Context, *fleet.Monitor) error

func runFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		textFlag("config", "the fleet's config `FILE` (default: $FLEET_CONFIG, ./fleet.config.json, ./.fleet/fleet.config.json)", nil),
		textFlag("log-root", "the run `DIR`, in place of the config's logRoot", nil))
}

func loadConfig(ctx *cli.Context, c *call) (rundir.Config, error) {
	return rundir.LoadConfig(cmp.Or(ctx.String("config"), c.env("FLEET_CONFIG")), ctx.String("log-root"))
}

// onRun makes a command that reads the config and then acts on its run.
func (c *call) onRun(name, usage string, action fleetAction, flags ...cli.Flag) cli.Command {
	return cli.Command{Name: name, Usage: usage, Flags: runFlags(flags...), Action: func(ctx *cli.Context) error {
		config, err := loadConfig(ctx, c)
		if err != nil {
			return err
		}
		m := &fleet.Monitor{Config: config, Environ: c.environ, Cells: c.newWatchdog(), Offline: ctx.Bool("offline"), Deadline: time.Minute}
		if given, ok := ctx.Generic("deadline").(*duration); ok && *given.value > 0 {
			m.Deadline = *given.value
		}
		if ctx.IsSet("stale") {
			if m.Config.Stale, err = rundir.Minutes(ctx.Float64("stale")); err != nil {
				return fmt.Errorf("--stale: %w", err)
			}
		}
		_ = c.ready(m.Cells) // Without a HOME there are no cells, which a fleet can do without.
		m.Cells.Policy.Threshold = m.Config.Stale
		err = action(ctx, m)
		if _, refused := errors.AsType[fleet.RefusalError](err); refused {
			return failure{err, exitLook}
		}
		return err
	}}
}

func deadlineFlag() cli.Flag {
	return spanFlag("deadline", "give up on git, gh or your command after this `TIME` (default: 1m)", new(time.Duration))
}

func staleFlag() cli.Flag {
	return &cli.Float64Flag{Name: "stale", Usage: "a lane is stale after this many `MINUTES`", DefaultText: "the config's, or 25"}
}

func (c *call) fleetCommand() *node {
	return &node{
		Command: cli.Command{Name: "fleet", Usage: "keep a fleet's heartbeats, and replace a lane only on evidence", Flags: runFlags()},
		about:   "Exit: 1 is a refusal or something to read; 2 is a bad call or a failure to run.",
		example: "swarph fleet census",
		failed:  exitBadCall,
		children: []*node{
			{
				Command: c.onRun("hb", "append a heartbeat", c.heartbeat), args: "LANE STATE TASK [NOTE...]",
				about:   "STATE is " + heartbeat.StateNames + ".\nPut flags before the note: its words are never flags.",
				example: `swarph fleet hb api waiting "rate limiter" needs "PR #7"`,
			},
			{
				Command: c.onRun("register", "record a lane's session, and a start heartbeat", c.register), args: "LANE SESSION [NOTE...]",
				example: `swarph fleet register api "API lane [3f9c]"`,
			},
			{
				Command: c.onRun("assign", "record a lane's issue and branch", c.assign,
					textFlag("issue", "the issue's `NUMBER` (required)", nil), textFlag("branch", "the lane's `BRANCH` (required)", nil)),
				args: "LANE", example: "swarph fleet assign api --issue 12 --branch api/rate-limit",
			},
			c.validateCommand(), c.censusCommand(),
			{
				Command: c.onRun("blockers", "look up what a lane is waiting for", c.blockers,
					textFlag("repo", "the `REPO` (name or owner/name) that a bare #7 belongs to", nil), jsonFlag(nil), deadlineFlag()),
				args: "LANE", about: "Exits 1 when something has cleared.", example: "swarph fleet blockers api",
			},
			{
				Command: c.onRun("ping", `say "heartbeat now" to a lane, once for each silence`, c.ping,
					textFlag("via", "deliver it with this shell `COMMAND`, which gets $SWARPH_LANE, $SWARPH_SESSION and $SWARPH_MESSAGE", nil),
					switchFlag("sent", "only record it: you have sent it another way", nil), deadlineFlag()),
				args: "LANE", about: "With neither flag, it is typed into the cell of the same name, if that is safe.",
				example: "swarph fleet ping api --sent",
			},
			{
				Command: c.onRun("replace", "give a HUNG lane a successor", c.replace,
					textFlag("session", "the successor's session `NAME` (required)", nil),
					switchFlag("stop", "stop the lane's cell if it is still running", nil),
					switchFlag("stopped", "vouch that a lane with no cell here has stopped", nil),
					switchFlag("dry-run", "print what would be written, and stop nothing", nil),
					textFlag("announce-cmd", "shell `COMMAND` that passes $SWARPH_MESSAGE to the router", nil), staleFlag(), deadlineFlag()),
				args: "LANE", about: "Writes the ruling, the brief, the registry row and the announcement.\nIf it is interrupted, run it again.",
				example: `swarph fleet replace api --session "API lane 2 [8b1e]" --stop`,
			},
		},
	}
}

func (c *call) heartbeat(ctx *cli.Context, m *fleet.Monitor) error {
	args := ctx.Args().Slice()
	lane, err := m.Beat(args[0], heartbeat.Beat{Time: time.Now(), State: heartbeat.State(args[1]), Task: args[2], Note: strings.Join(args[3:], " ")})
	if err == nil {
		c.warnIfRetired(lane)
	}
	return err
}

func (c *call) warnIfRetired(lane *rundir.Lane) {
	if lane.Retired != "" {
		c.report(fmt.Errorf("warning: lane %s is retired: %s", lane.Name, lane.Retired))
	}
}

func (c *call) register(ctx *cli.Context, m *fleet.Monitor) error {
	args := ctx.Args().Slice()
	lane, err := m.Register(args[0], rundir.Session(args[1]), strings.Join(args[2:], " "))
	if err == nil {
		c.say("Registered %s; its heartbeats go to %s.", lane.Name, lane.File)
		c.warnIfRetired(lane)
	}
	return err
}

func (c *call) assign(ctx *cli.Context, m *fleet.Monitor) error {
	if !ctx.IsSet("issue") || !ctx.IsSet("branch") {
		return errors.New("give both --issue and --branch")
	}
	err := m.Assign(ctx.Context, ctx.Args().First(), ctx.String("issue"), ctx.String("branch"))
	if err == nil {
		c.say("Assigned %s to %s.", ctx.String("branch"), ctx.Args().First())
	}
	return err
}

func (c *call) blockers(ctx *cli.Context, m *fleet.Monitor) error {
	lane, err := m.Blockers(ctx.Context, ctx.Args().First(), ctx.String("repo"))
	if err != nil {
		return err
	}
	code := exitOK
	var table message.Table
	for _, b := range lane.Blockers {
		if table = append(table, []string{b.Reference, string(b.Status), b.Detail}); b.Status == fleet.Cleared {
			code = exitLook
		}
	}
	switch {
	case ctx.Bool("json"):
		err = c.printJSON(struct {
			Lane     rundir.Name     `json:"lane"`
			State    heartbeat.State `json:"state"`
			Blockers []fleet.Blocker `json:"blockers"`
		}{lane.Name, lane.State, orEmpty(lane.Blockers)})
	case table == nil:
		c.say("%s names no blocker; its state is %s.", lane.Name, cmp.Or(lane.State, "not on record"))
	default:
		fmt.Fprint(c.stdout, table)
	}
	return cmp.Or(err, error(code))
}

// orEmpty makes a list that JSON prints as [] and never as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func (c *call) ping(ctx *cli.Context, m *fleet.Monitor) error {
	by := fleet.Delivery{Command: ctx.String("via"), Sent: ctx.Bool("sent")}
	if by.Sent && ctx.IsSet("via") {
		return errors.New("give --via or --sent, not both")
	}
	ping, err := m.Ping(ctx.Context, ctx.Args().First(), by)
	if err == nil {
		c.say("Pinged %s at %s, by %s. Take the census again in %s.", ping.Lane, heartbeat.Stamp(ping.Time), ping.Via, span.Format(m.Config.Cycle))
	}
	return err
}

func (c *call) replace(ctx *cli.Context, m *fleet.Monitor) error {
	req := fleet.Request{
		Lane: ctx.Args().First(), Session: rundir.Session(ctx.String("session")), Announce: ctx.String("announce-cmd"),
		Stop: ctx.Bool("stop"), Stopped: ctx.Bool("stopped"), DryRun: ctx.Bool("dry-run"),
	}
	switch {
	case !ctx.IsSet("session"):
		return errors.New("give the successor's address with --session")
	case req.Stop && req.Stopped:
		return errors.New("give --stop or --stopped, not both")
	}
	done, err := m.Replace(ctx.Context, req)
	switch {
	case err != nil:
		return err
	case req.DryRun:
		fmt.Fprint(c.stdout, message.Text(cmp.Or(done.Brief, done.Ruling)+"\n"+done.Row+"\n"+done.Announcement+"\n"))
		c.say("Dry run: nothing was stopped or written.")
	case done.Announcement == "":
		c.say("%s has already been replaced by %s; nothing is left to do.", req.Lane, done.Successor)
	default:
		fmt.Fprint(c.stdout, message.Text(strings.TrimLeft(done.Ruling+"\n", "\n")))
		c.say("%s", done.Announcement)
	}
	return nil
}
