package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
	"swarph/internal/parallel"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// probeWorkers bounds how many runs of git and gh there are at once.
const probeWorkers = 8

// Census is one reading of a run.
type Census struct {
	Time time.Time
	// Lanes is every lane by name, the retired included.
	Lanes []*Lane
	// Read and Total count the lanes that are not retired. A registry row that
	// cannot be made out counts as a lane that was not read.
	Read, Total int
	// Notes quote contradictions in the record, and what no assignment names.
	Notes []string

	roster  *rundir.Roster
	rulings map[rundir.Name]rundir.Ruling
}

// NeedsReading reports whether there is something for the operator to read.
func (c *Census) NeedsReading() bool {
	return c.Read < c.Total || slices.ContainsFunc(c.Lanes, func(l *Lane) bool {
		return slices.Contains([]Class{Hung, Malformed, NoHeartbeat, Unblocked, WaitingStale, HungCandidate}, l.Class)
	})
}

// Census reads every lane.
func (m *Monitor) Census(ctx context.Context) (*Census, error) {
	c, err := m.readRun()
	if err != nil {
		return nil, err
	}
	live := c.where(func(l *Lane) bool { return l.Retired == "" })
	p := m.newProbes(ctx, c.Time, c.where(func(l *Lane) bool { return l.Retired == "" && l.Stale }))
	c.Notes = append(c.Notes, p.noteUnassigned(ctx, c.roster)...)
	parallel.Map(live, probeWorkers, func(lane *Lane) *Lane {
		if lane.Stale {
			lane.Artifacts = p.readArtifacts(ctx, lane)
		}
		lane.Blockers = p.readBlockers(ctx, lane, "")
		return lane
	})
	return c, m.classifyAll(c)
}

// classifyAll drops the pings that have been answered, and classes each lane.
func (m *Monitor) classifyAll(c *Census) error {
	pings, err := m.Config.Root.Latest(rundir.Pinged)
	for _, lane := range c.Lanes {
		if ping, sent := pings[lane.Name]; sent && !lane.answers(ping) {
			lane.Ping = ping
		}
		lane.Class = lane.classify(m.Config, c.Time)
		lane.Next = lane.nextSteps(m.Config, c.Time)
	}
	return err
}

// readRun reads the run directory, and nothing outside it.
func (m *Monitor) readRun() (*Census, error) {
	roster, rosterErr := rundir.ReadRoster(m.Config)
	rulings, err := m.Config.Root.Rulings()
	if err := errors.Join(rosterErr, err); err != nil {
		return nil, err
	}
	c := &Census{Time: time.Now(), Total: roster.UnreadRows, Notes: roster.Notes, roster: roster, rulings: rulings}
	var files parallel.Memo[string, heartbeat.Summary]
	summarize := func(path string) (heartbeat.Summary, error) {
		return files.Get(path, func() (heartbeat.Summary, error) { return heartbeat.Gate{Now: c.Time}.Summarize(path) })
	}
	c.Lanes = parallel.Map(roster.Sorted(), parallel.Cores(), func(record *rundir.Lane) *Lane {
		lane := &Lane{Lane: record}
		if lane.Beats, lane.Unread = summarize(lane.File); errors.Is(lane.Unread, fs.ErrNotExist) {
			lane.Unread = nil
			// A successor that was registered by hand may be using the first lane's file.
			if first, _ := summarize(m.Config.Root.Heartbeat(lane.First().Name)); !lane.Row.Time.IsZero() && first.Last.Time.After(lane.Row.Time) {
				lane.Beats, lane.File, lane.SharedSince = first, m.Config.Root.Heartbeat(lane.First().Name), lane.Row.Time
			}
		}
		lane.findSince()
		lane.Stale = !lane.Since.IsZero() && c.Time.Sub(lane.Since) > m.Config.Stale
		return lane
	})
	c.Total += len(c.where(func(l *Lane) bool { return l.Retired == "" }))
	c.Read = len(c.where(func(l *Lane) bool { return l.Retired == "" && l.Unread == nil }))
	c.noteContradictions()
	return c, nil
}

// readLane is readRun for a command that is about one lane.
func (m *Monitor) readLane(name string) (*Census, *Lane, error) {
	c, err := m.readRun()
	if err != nil {
		return nil, nil, err
	}
	lane, err := c.lane(name)
	return c, lane, err
}

// findSince finds what a lane ages from: its own last heartbeat, else its registry row,
// else its file.
func (l *Lane) findSince() {
	if l.Beats.Version.Modified.Before(l.SharedSince) {
		l.Beats.BadLine = 0 // It was the predecessor's.
	}
	switch own := l.Beats.Text != "" && !l.Beats.Last.Time.Before(l.SharedSince); {
	case own:
		l.State, l.Since = l.Beats.Last.State, l.Beats.Last.Time
	case !l.Row.Time.IsZero():
		l.Since = l.Row.Time
	default:
		l.Since = l.Beats.Version.Modified
	}
}

func (c *Census) where(fits func(*Lane) bool) []*Lane {
	return slices.DeleteFunc(slices.Clone(c.Lanes), func(l *Lane) bool { return !fits(l) })
}

func (c *Census) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *Census) noteContradictions() {
	for _, lane := range c.Lanes {
		if lane.Row.Lane == "" {
			c.note("%s has a heartbeat file but no registry row", lane.Name)
		}
		if lane.Unread != nil {
			c.note("%s was not read: %v", lane.Name, lane.Unread)
		}
		if lane.Predecessor == nil {
			continue
		}
		row := lane.Succession
		for _, old := range c.Lanes {
			wrote := old.File != lane.File && old.Beats.Last.Time.After(lane.Row.Time)
			if old.Lane == lane.Predecessor && !lane.Row.Time.IsZero() && (wrote || old.Row.Line > lane.Row.Line) {
				c.note("%s is retired, but has written since %s succeeded it, so there may be two writers: %s; %s", old.Name, lane.Name, old.Row.Source, old.Beats.Text)
			}
		}
		if ruling := c.rulings[lane.Predecessor.Name]; !row.Time.IsZero() && row.Time.Before(ruling.Time) {
			c.note("%s's row is older than the ruling of %s that made it: %s; %s", lane.Name, heartbeat.Stamp(ruling.Time), row.Source, ruling.Source)
		}
	}
	held := branchHolders(c.roster)
	for _, branch := range slices.Sorted(maps.Keys(held)) {
		for i, lane := range held[branch] {
			if j := slices.IndexFunc(held[branch][:i], func(other *rundir.Lane) bool { return sameRepo(lane, other) }); j >= 0 {
				other := held[branch][j]
				c.note("%s and %s are both on branch %s: %s; %s", other.Name, lane.Name, branch, other.Assignment.Source, lane.Assignment.Source)
			}
		}
	}
}

func (c *Census) lane(name string) (*Lane, error) {
	var names []string
	for _, lane := range c.Lanes {
		if string(lane.Name) == name {
			return lane, nil
		}
		names = append(names, string(lane.Name))
	}
	err := fmt.Errorf("no lane %q is in the registry or has a heartbeat file", name)
	if nearest := message.Nearest(name, names); nearest != "" {
		err = message.WithHint(err, fmt.Sprintf("did you mean %q?", nearest))
	}
	return nil, err
}

// findCells judges the local cell of each lane that has one, in one look at the
// machine. A lane whose cell could not be looked for gets an unknown one.
func (m *Monitor) findCells(ctx context.Context, lanes []*Lane) {
	if len(lanes) == 0 {
		return
	}
	known, err := hooks.NewResolver(m.Cells.Env).Known()
	var local []*Lane
	var roles []cellyaml.Role
	for _, lane := range lanes {
		if _, found := slices.BinarySearch(known, cellyaml.Role(lane.Name)); found {
			local, roles = append(local, lane), append(roles, cellyaml.Role(lane.Name))
		} else if err != nil {
			lane.Cell = &watchdog.Report{Verdict: rule.Verdict{Evidence: []string{err.Error()}}}
		}
	}
	if len(roles) > 0 {
		reports, _ := m.Cells.Status(ctx, roles...) // It fails only when it has to list the roles.
		for i, lane := range local {
			lane.Cell = &reports[i]
		}
	}
}
