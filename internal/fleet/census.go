package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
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
	byName  map[rundir.Name]*Lane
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
	if len(c.Lanes)+c.Total == 0 {
		return nil, fmt.Errorf("no lane is registered in %s, and none has a heartbeat file there", m.Config.Root)
	}
	if c.rulings, err = m.Config.Root.Rulings(); err != nil {
		return nil, err
	}
	c.noteContradictions()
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

// classifyAll finds the messages that still count, and classes each lane.
func (m *Monitor) classifyAll(c *Census) error {
	events, err := m.Config.Root.Events()
	for _, lane := range c.Lanes {
		if ping, sent := events[lane.Name][rundir.Pinged]; sent && !lane.answers(ping) {
			lane.Ping = ping
		}
		when := func(kind rundir.EventKind) time.Time {
			if e, sent := events[lane.Name][kind]; sent && e.Occasion == lane.occasion(kind) {
				return e.Time
			}
			return time.Time{}
		}
		lane.Reminded, lane.Told = when(rundir.Reminded), when(rundir.Unblocked)
		lane.Class = lane.classify(m.Config, c.Time)
		lane.Next = lane.nextSteps(m.Config, c.Time)
	}
	return err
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

func (c *Census) where(fits func(*Lane) bool) []*Lane {
	return slices.DeleteFunc(slices.Clone(c.Lanes), func(l *Lane) bool { return !fits(l) })
}

func (c *Census) lane(name string) (*Lane, error) {
	var names []string
	for _, lane := range c.Lanes {
		if string(lane.Name) == name {
			return lane, nil
		}
		names = append(names, string(lane.Name))
	}
	return nil, message.WithHint(fmt.Errorf("no lane %q is in the registry or has a heartbeat file", name), message.DidYouMean(name, names))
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
