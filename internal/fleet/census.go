package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
	"swarph/internal/parallel"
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
	troubled := []Class{Hung, Malformed, NoHeartbeat, Unblocked, WaitingStale, HungCandidate}
	isTroubled := func(l *Lane) bool { return slices.Contains(troubled, l.Class) }
	return c.Read < c.Total || slices.ContainsFunc(c.Lanes, isTroubled)
}

// Census reads every lane.
func (m *Monitor) Census(ctx context.Context) (*Census, error) {
	c, err := m.readRun()
	if err != nil {
		return nil, err
	}
	if len(c.Lanes) == 0 && c.Total == 0 {
		return nil, fmt.Errorf("no lane is registered in %s, and none has a heartbeat file there", m.Config.Root)
	}
	c.rulings, err = m.Config.Root.Rulings()
	if err != nil {
		return nil, err
	}
	c.noteContradictions()

	p := m.newProbes(c)
	p.prepare(ctx, c.where(func(l *Lane) bool { return l.isCurrent() && l.Stale }))
	c.Notes = append(c.Notes, p.unassignedNotes(ctx)...)
	parallel.Map(c.where((*Lane).isCurrent), probeWorkers, func(lane *Lane) *Lane {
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
		sent := events[lane.Name]
		ping, pinged := sent[rundir.Pinged]
		if pinged && !lane.hasAnswered(ping) {
			lane.Ping = ping
		}
		lane.Reminded = lane.timeIfCurrent(sent[rundir.Reminded])
		lane.Told = lane.timeIfCurrent(sent[rundir.Unblocked])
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
	err := fmt.Errorf("no lane %q is in the registry or has a heartbeat file", name)
	return nil, message.WithHint(err, message.DidYouMean(name, names))
}
