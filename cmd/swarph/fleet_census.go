package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/command"
	"swarph/internal/fleet"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
	"swarph/internal/metrics"
)

func (f *fleetCall) censusCommand() *node {
	var offline bool
	var as format
	take := func(ctx *cli.Context, m *fleet.Monitor) error {
		if err := as.check(); err != nil {
			return err
		}
		m.Offline = offline
		census, err := m.Census(ctx.Context)
		if err != nil {
			return err
		}
		view := censusView{Census: census, config: m.Config, call: f}
		switch {
		case as.prometheus:
			// Exit 1 would stop a collector's "&& mv" just when there is something to alert on.
			_, err = fmt.Fprint(f.stdout, metrics.Lanes(census, m.Config.Root))
			return err
		case as.json:
			err = f.printJSON(view.json())
		default:
			_, err = fmt.Fprint(f.stdout, view)
		}
		return cmp.Or(err, lookIf(census.NeedsReading()))
	}
	flags := append(as.flags(),
		f.staleFlag(),
		switchFlag("offline", "skip the remote and the forge, which then count as unread", &offline),
		f.deadlineFlag())
	return &node{
		Command: cli.Command{
			Name:   "census",
			Usage:  "class every lane, from its heartbeats and what it produces",
			Flags:  f.runFlags(flags...),
			Action: f.onRun(take),
		},
		about: "Exit 1 means that there is something to read, not something to replace.\n" +
			"With --prometheus, the metrics say so and the exit is 0.",
		example: "swarph fleet census --stale 40",
	}
}

// censusView is a census, and the call whose flags its suggested commands repeat.
type censusView struct {
	*fleet.Census
	config rundir.Config
	call   *fleetCall
}

// command spells a command under "fleet" that acts on the same run as the census.
func (v censusView) command(verb string, args ...string) string {
	words := append([]string{"swarph", "fleet", verb}, args...)
	repeat := func(name string, flag optional) {
		if flag.given {
			words = append(words, name, flag.text)
		}
	}
	repeat("--config", v.call.config)
	repeat("--log-root", v.call.logRoot)
	if verb == "replace" || verb == "nudge" {
		repeat("--stale", v.call.stale)
	}
	return command.Join(words...)
}

// next spells a lane's next steps as lines for a shell.
func (v censusView) next(lane *fleet.Lane) []string {
	var lines []string
	for _, step := range lane.Next {
		lines = append(lines, v.spell(step, lane))
	}
	return lines
}

func (v censusView) spell(step fleet.Step, lane *fleet.Lane) string {
	switch step {
	case fleet.ReplaceIt:
		return v.replaceLine(lane)
	case fleet.TellItCleared:
		return v.command("nudge") + "  # all its blockers have cleared: tell it"
	case fleet.RemindIt:
		return v.command("nudge") + "  # it is working: remind it to heartbeat, and do not replace it"
	case fleet.MendItsLine:
		return command.Join("swarph", "fleet", "validate", lane.File)
	case fleet.LookAtItsSession:
		session := cmp.Or(lane.Row.Session, "not registered")
		return "# look at its session, which has written no heartbeat: " + string(session)
	case fleet.PingIt:
		return v.pingLine(lane)
	case fleet.AwaitItsAnswer:
		return "# pinged; take the census again after " + heartbeat.Stamp(lane.AnswerDue(v.config))
	default:
		return "# the ping is unanswered, but it cannot be ruled HUNG while something is unread"
	}
}

// adoptFirst goes before a command that can act on a lane's session only once that is a cell.
const adoptFirst = "swarph adopt && "

func (v censusView) replaceLine(lane *fleet.Lane) string {
	replace := v.command("replace", string(lane.Name))
	switch {
	case lane.MayRunElsewhere():
		return replace + " --session NEW-SESSION --stopped  # once you have stopped its session"
	case lane.Match.HasCell():
		return replace + " --stop --start"
	}
	return adoptFirst + replace + " --stop --start"
}

func (v censusView) pingLine(lane *fleet.Lane) string {
	ping := v.command("ping", string(lane.Name))
	switch {
	case lane.Match.Local == nil:
		return ping + ` --sent  # once you have sent it "heartbeat now"; or use --via`
	case lane.Match.HasCell():
		return ping
	}
	return adoptFirst + ping
}

// details are the lines under a lane's row.
func (v censusView) details(lane *fleet.Lane) (lines []string) {
	if lane.Retired != "" {
		return []string{lane.Retired}
	}
	if lane.State == "" && lane.Beats.Text != "" {
		lines = append(lines, "no heartbeat of its own yet, so it ages from its registry row")
	}
	if lane.Beats.BadLine != 0 {
		lines = append(lines, fmt.Sprintf("line %d is not a heartbeat: %s", lane.Beats.BadLine, lane.Beats.BadReason))
	}
	for _, a := range lane.Artifacts {
		lines = append(lines, a.String())
	}
	for _, b := range lane.Blockers {
		lines = append(lines, fmt.Sprintf("blocker %s: %s (%s)", b.Reference, b.Status, b.Detail))
	}
	if !lane.Reminded.IsZero() {
		lines = append(lines, "reminded "+age(lane.Reminded, v.Time)+" ago")
	}
	if !lane.Told.IsZero() {
		lines = append(lines, "told "+age(lane.Told, v.Time)+" ago that its blockers have cleared")
	}
	if !lane.Ping.Time.IsZero() {
		lines = append(lines, "pinged "+age(lane.Ping.Time, v.Time)+" ago, with no answer")
	}
	return lines
}

func (v censusView) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "lanes read=%d of %d\n\n", v.Read, v.Total)
	rows := v.table().Lines()
	fmt.Fprintln(&text, rows[0])
	for i, lane := range v.Lanes {
		fmt.Fprintln(&text, rows[i+1])
		for _, line := range v.details(lane) {
			fmt.Fprintf(&text, "    %s\n", message.Line(line))
		}
	}

	if len(v.Notes) > 0 {
		text.WriteString("\nNotes\n")
	}
	for _, note := range v.Notes {
		fmt.Fprintf(&text, "  %s\n", message.Line(note))
	}

	var steps message.Table
	for _, lane := range v.Lanes {
		for _, step := range v.next(lane) {
			steps = append(steps, []string{"", string(lane.Name), step})
		}
	}
	if len(steps) > 0 {
		fmt.Fprintf(&text, "\nNext\n%s", steps)
	}
	return text.String()
}

// table has a heading, and then a row for each lane.
func (v censusView) table() message.Table {
	table := message.Table{{"LANE", "CLASS", "LAST HEARTBEAT", "AGE", "STATE", "MALFORMED", "TASK"}}
	for _, lane := range v.Lanes {
		last, state, task := "-", "-", "-"
		if lane.State != "" {
			last = heartbeat.Stamp(lane.Beats.Last.Time)
			state = string(lane.State)
			task = fmt.Sprintf("%.200s", lane.Beats.Last.Task)
		}
		malformed := strconv.Itoa(lane.Beats.Malformed)
		row := []string{string(lane.Name), string(lane.Class), last, age(lane.Since, v.Time), state, malformed, task}
		table = append(table, row)
	}
	return table
}

type laneJSON struct {
	Lane          rundir.Name      `json:"lane"`
	Class         fleet.Class      `json:"class"`
	State         heartbeat.State  `json:"state"`
	AgeSeconds    *int64           `json:"age_seconds"`
	Stale         bool             `json:"stale"`
	Malformed     int              `json:"malformed"`
	LastHeartbeat string           `json:"last_heartbeat"`
	Task          string           `json:"task"`
	Session       rundir.Session   `json:"session"`
	Registered    bool             `json:"registered"`
	Branch        string           `json:"branch,omitempty"`
	Successor     rundir.Name      `json:"successor,omitempty"`
	Pinged        time.Time        `json:"pinged,omitzero"`
	Artifacts     []fleet.Artifact `json:"artifacts"`
	Blockers      []fleet.Blocker  `json:"blockers"`
	Next          []string         `json:"next"`
}

type censusJSON struct {
	Read  int        `json:"read"`
	Total int        `json:"total"`
	Lanes []laneJSON `json:"lanes"`
	Notes []string   `json:"notes"`
}

func (v censusView) json() censusJSON {
	out := censusJSON{Read: v.Read, Total: v.Total, Lanes: []laneJSON{}, Notes: orEmpty(v.Notes)}
	for _, lane := range v.Lanes {
		out.Lanes = append(out.Lanes, laneJSON{
			Lane:          lane.Name,
			Class:         lane.Class,
			State:         lane.State,
			AgeSeconds:    secondsSince(lane.Since, v.Time),
			Stale:         lane.Stale,
			Malformed:     lane.Beats.Malformed,
			LastHeartbeat: lane.Beats.Text,
			Task:          lane.Beats.Last.Task,
			Session:       lane.Row.Session,
			Registered:    lane.Row.Exists(),
			Branch:        lane.Assignment.Branch,
			Successor:     lane.Successor,
			Pinged:        lane.Ping.Time,
			Artifacts:     orEmpty(lane.Artifacts),
			Blockers:      orEmpty(lane.Blockers),
			Next:          orEmpty(v.next(lane)),
		})
	}
	return out
}
