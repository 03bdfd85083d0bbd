package fleet

import (
	"cmp"
	"context"
	"errors"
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
	// This heartbeat may itself have brought the lane back.
	if _, reread, err := m.readLane(name); err == nil && reread.isCurrent() {
		return reread.Contradiction, nil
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
		return nil, refusal{err}
	}
	roster, err := rundir.ReadRoster(m.Config)
	if err != nil {
		return nil, err
	}
	record := roster.Lane(lane)
	return record, file.AppendText(record.File, "", line+"\n")
}

// Registration is what came of registering a lane.
type Registration struct {
	// File is where its heartbeats go.
	File string
	// Warnings name each lane that this retires, and the lane itself if it is retired.
	Warnings []string
}

// Register appends a registry row and then a start heartbeat, or neither.
func (m *Monitor) Register(name string, session rundir.Session, note string) (Registration, error) {
	lane, nameErr := rundir.ParseName(name)
	row := rundir.Row{Time: time.Now(), Lane: lane, Session: session, Note: note}
	start := heartbeat.Beat{
		Time:  row.Time,
		State: heartbeat.Start,
		Task:  "registered",
		Note:  message.Line(strings.TrimSuffix(string(session)+"; "+note, "; ")),
	}
	_, rowErr := row.Format()
	_, beatErr := heartbeat.Format(start)
	if err := cmp.Or(nameErr, rowErr, beatErr); err != nil {
		return Registration{}, refusal{err}
	}
	if err := m.Config.Root.Register(row); err != nil {
		return Registration{}, err
	}
	own, err := m.appendBeat(name, start)
	if err != nil {
		return Registration{}, err
	}

	c, err := m.readRun()
	if err != nil {
		return Registration{}, err
	}
	done := Registration{File: own.File}
	for _, other := range c.Lanes {
		isConcerned := other.Name == lane || other.RetiredBy.Lane == lane
		if isConcerned && !other.isCurrent() {
			done.Warnings = append(done.Warnings, retirement(other.Lane))
		}
	}
	return done, nil
}

// Assign records a lane's branch, unless another current lane holds it. The issue may be "".
func (m *Monitor) Assign(ctx context.Context, name, issue, branch string) error {
	lane, nameErr := rundir.ParseName(name)
	number, issueErr := rundir.ParseIssue(issue)
	if err := cmp.Or(nameErr, issueErr, rundir.CheckBranch(branch)); err != nil {
		return refusal{err}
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
	err = m.Config.Root.Assign(time.Now(), number, lane, branch)
	if errors.Is(err, rundir.ErrOpenCodeBlock) {
		return message.WithHint(refusal{err}, "end it with a line of ```, then run this again")
	}
	return err
}

// branchHolders maps each branch to the current lanes that are assigned to it, counting
// those that have yet to register.
func branchHolders(roster *rundir.Roster) map[string][]*rundir.Lane {
	lanes := roster.Sorted()
	accounted := map[rundir.Name]bool{}
	for _, lane := range lanes {
		accounted[lane.Name] = true
		// A predecessor that left no row and no file is not in the roster, but is retired.
		accounted[lane.First.Name] = true
	}
	for _, a := range roster.Assignments {
		if !accounted[a.Lane] {
			accounted[a.Lane] = true
			lanes = append(lanes, roster.Lane(a.Lane))
		}
	}
	held := map[string][]*rundir.Lane{}
	for _, lane := range lanes {
		branch := lane.Assignment.Branch
		if branch != "" && lane.Retired == "" {
			held[branch] = append(held[branch], lane)
		}
	}
	return held
}

// sameRepo takes a lane whose repository is not known to share any.
func sameRepo(a, b *rundir.Lane) bool {
	return a.Config.Repo == b.Config.Repo || a.Config.Repo == "" || b.Config.Repo == ""
}
