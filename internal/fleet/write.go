package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"swarph/internal/file"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
)

// Beat appends a heartbeat to the file that a lane writes to. If the registry retires
// the lane, the warning says what has come of that.
func (m *Monitor) Beat(name string, beat heartbeat.Beat) (warning string, err error) {
	lane, err := m.appendBeat(name, beat)
	if err != nil || lane.Retired == "" {
		return "", err
	}
	if _, now, err := m.readLane(name); err == nil && now.Retired == "" {
		return now.Contradiction, nil
	}
	return retirement(lane), nil
}

func retirement(lane *rundir.Lane) string {
	return fmt.Sprintf("lane %s is retired: %s", lane.Name, lane.Retired)
}

func (m *Monitor) appendBeat(name string, beat heartbeat.Beat) (*rundir.Lane, error) {
	lane, nameErr := rundir.ParseName(name)
	line, err := heartbeat.Format(beat)
	if err := cmp.Or(nameErr, err); err != nil {
		return nil, RefusalError{err}
	}
	roster, err := rundir.ReadRoster(m.Config)
	if err != nil {
		return nil, err
	}
	return roster.Lane(lane), file.AppendText(roster.Lane(lane).File, "", line+"\n")
}

// Register appends a registry row and then a start heartbeat, or neither. It returns
// the lane's file, and a warning for each lane that it retires, or if it is retired.
func (m *Monitor) Register(name string, session rundir.Session, note string) (path string, warnings []string, err error) {
	lane, nameErr := rundir.ParseName(name)
	row := rundir.Row{Time: time.Now(), Lane: lane, Session: session, Note: note}
	start := heartbeat.Beat{Time: row.Time, State: heartbeat.Start, Task: "registered", Note: message.Line(strings.TrimSuffix(string(session)+"; "+note, "; "))}
	_, rowErr := row.Format()
	_, beatErr := heartbeat.Format(start)
	if err := cmp.Or(nameErr, rowErr, beatErr); err != nil {
		return "", nil, RefusalError{err}
	}
	if err := m.Config.Root.Register(row); err != nil {
		return "", nil, err
	}
	own, err := m.appendBeat(name, start)
	if err != nil {
		return "", nil, err
	}
	c, err := m.readRun()
	if err != nil {
		return "", nil, err
	}
	for _, retired := range c.where(func(l *Lane) bool { return l.Retired != "" && (l.Name == lane || l.RetiredBy.Lane == lane) }) {
		warnings = append(warnings, retirement(retired.Lane))
	}
	return own.File, warnings, nil
}

// Assign records a lane's issue and branch, unless another live lane holds the branch.
func (m *Monitor) Assign(ctx context.Context, name, issue, branch string) error {
	lane, nameErr := rundir.ParseName(name)
	number, issueErr := rundir.ParseIssue(issue)
	if err := cmp.Or(nameErr, issueErr, rundir.CheckBranch(branch)); err != nil {
		return RefusalError{err}
	}
	if err := os.MkdirAll(string(m.Config.Root), 0o777); err != nil {
		return err
	}
	unlock, err := m.Config.Root.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := m.readRun()
	if err != nil {
		return err
	}
	own := c.roster.Lane(lane)
	if own.Retired != "" {
		return refuse("%s", retirement(own))
	}
	for _, other := range branchHolders(c.roster)[branch] {
		if other.Name != lane && sameRepo(other, own) {
			return refuse("lane %s holds branch %s: %s", other.Name, branch, other.Assignment.Source)
		}
	}
	return m.Config.Root.Assign(time.Now(), number, lane, branch)
}

// branchHolders maps each branch to the live lanes that are assigned to it, counting
// those that have yet to register.
func branchHolders(roster *rundir.Roster) map[string][]*rundir.Lane {
	lanes := roster.Sorted()
	accounted := map[rundir.Name]bool{}
	for _, lane := range lanes {
		// Only the first of a line can be missing from the roster.
		accounted[lane.Name], accounted[lane.First.Name] = true, true
	}
	for _, a := range roster.Assignments {
		if !accounted[a.Lane] {
			accounted[a.Lane], lanes = true, append(lanes, roster.Lane(a.Lane))
		}
	}
	held := map[string][]*rundir.Lane{}
	for _, lane := range lanes {
		if branch := lane.Assignment.Branch; branch != "" && lane.Retired == "" {
			held[branch] = append(held[branch], lane)
		}
	}
	return held
}

// sameRepo takes a lane whose repository is not known to share any.
func sameRepo(a, b *rundir.Lane) bool {
	return a.Config.Repo == b.Config.Repo || a.Config.Repo == "" || b.Config.Repo == ""
}
