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
		switch view := (censusView{census, m.Config, f}); {
		case err != nil:
			return err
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
	return &node{
		Command: f.onRun("census", "class every lane, from its heartbeats and what it produces", take, append(as.flags(),
			f.staleFlag(), switchFlag("offline", "skip the remote and the forge, which then count as unread", &offline), f.deadlineFlag())...),
		about:   "Exit 1 means that there is something to read, not something to replace.\nWith --prometheus, the metrics say so and the exit is 0.",
		example: "swarph fleet census --stale 40",
	}
}

// censusView is a census, and the call whose flags its suggested commands repeat.
type censusView struct {
	*fleet.Census
	config rundir.Config
	call   *fleetCall
}

func (v censusView) command(verb string, args ...string) string {
	line := command.Join(append([]string{"swarph", "fleet", verb}, args...)...)
	repeat := func(name string, flag optional) {
		if flag.given {
			line += " " + command.Join(name, flag.text)
		}
	}
	repeat("--config", v.call.config)
	if repeat("--log-root", v.call.logRoot); verb == "replace" || verb == "nudge" {
		repeat("--stale", v.call.stale)
	}
	return line
}

// next spells a lane's next steps as lines for a shell.
func (v censusView) next(lane *fleet.Lane) (lines []string) {
	stop, send := " --session NEW-SESSION --stopped  # once you have stopped its session", ` --sent  # once you have sent it "heartbeat now"; or use --via`
	if lane.Cell != nil {
		stop, send = " --stop --start", ""
	}
	for _, step := range lane.Next {
		lines = append(lines, map[fleet.Step]string{
			fleet.ReplaceIt:        v.command("replace", string(lane.Name)) + stop,
			fleet.TellItCleared:    v.command("nudge") + "  # all its blockers have cleared: tell it",
			fleet.RemindIt:         v.command("nudge") + "  # it is working: remind it to heartbeat, and do not replace it",
			fleet.MendItsLine:      command.Join("swarph", "fleet", "validate", lane.File),
			fleet.LookAtItsSession: "# look at its session, which has written no heartbeat: " + string(cmp.Or(lane.Row.Session, "not registered")),
			fleet.PingIt:           v.command("ping", string(lane.Name)) + send,
			fleet.AwaitItsAnswer:   "# pinged; take the census again after " + heartbeat.Stamp(lane.AnswerDue(v.config)),
			fleet.MendWhatIsUnread: "# the ping is unanswered, but it cannot be ruled HUNG while something is unread",
		}[step])
	}
	return lines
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
	table := message.Table{{"LANE", "CLASS", "LAST HEARTBEAT", "AGE", "STATE", "MALFORMED", "TASK"}}
	var next message.Table
	for _, lane := range v.Lanes {
		last, task := "-", "-"
		if lane.State != "" {
			last, task = heartbeat.Stamp(lane.Beats.Last.Time), fmt.Sprintf("%.200s", lane.Beats.Last.Task)
		}
		table = append(table, []string{
			string(lane.Name), string(lane.Class), last, age(lane.Since, v.Time), string(cmp.Or(lane.State, "-")), strconv.Itoa(lane.Beats.Malformed), task,
		})
		for _, step := range v.next(lane) {
			next = append(next, []string{"", string(lane.Name), step})
		}
	}
	var text strings.Builder
	rows := table.Lines()
	fmt.Fprintf(&text, "lanes read=%d of %d\n\n%s\n", v.Read, v.Total, rows[0])
	for i, lane := range v.Lanes {
		text.WriteString(rows[i+1] + "\n")
		for _, line := range v.details(lane) {
			text.WriteString("    " + message.Line(line) + "\n")
		}
	}
	if len(v.Notes) > 0 {
		text.WriteString("\nNotes\n")
	}
	for _, note := range v.Notes {
		text.WriteString("  " + message.Line(note) + "\n")
	}
	if next != nil {
		text.WriteString("\nNext\n" + next.String())
	}
	return text.String()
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
	out := censusJSON{v.Read, v.Total, []laneJSON{}, orEmpty(v.Notes)}
	for _, lane := range v.Lanes {
		out.Lanes = append(out.Lanes, laneJSON{
			Lane: lane.Name, Class: lane.Class, State: lane.State, AgeSeconds: secondsSince(lane.Since, v.Time), Stale: lane.Stale,
			Malformed: lane.Beats.Malformed, LastHeartbeat: lane.Beats.Text, Task: lane.Beats.Last.Task,
			Session: lane.Row.Session, Registered: lane.Row.Lane != "", Branch: lane.Assignment.Branch, Successor: lane.Successor,
			Pinged: lane.Ping.Time, Artifacts: orEmpty(lane.Artifacts), Blockers: orEmpty(lane.Blockers), Next: orEmpty(v.next(lane)),
		})
	}
	return out
}
