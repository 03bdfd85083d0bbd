package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/parallel"
)

// readRun reads the registry, the queue and the heartbeats, and nothing else.
func (m *Monitor) readRun() (*Census, error) {
	roster, err := rundir.ReadRoster(m.Config)
	if err != nil {
		return nil, err
	}
	c := &Census{Time: time.Now(), Notes: roster.Notes, roster: roster, byName: map[rundir.Name]*Lane{}}
	files := heartbeatFiles{gate: heartbeat.Gate{Now: c.Time}}
	c.Lanes = parallel.Map(roster.Sorted(), parallel.Cores(), files.readLane)
	for _, lane := range c.Lanes {
		lane.Stale = !lane.Since.IsZero() && c.Time.Sub(lane.Since) > m.Config.Stale
		c.byName[lane.Name] = lane
	}
	c.reviewRetirements()

	c.Total = roster.UnreadRows
	for _, lane := range c.where((*Lane).isCurrent) {
		c.Total++
		if lane.Unread == nil {
			c.Read++
		}
	}
	return c, nil
}

// heartbeatFiles reads each file once, however many lanes share it.
type heartbeatFiles struct {
	gate      heartbeat.Gate
	summaries parallel.Memo[string, heartbeat.Summary]
}

func (f *heartbeatFiles) summarize(path string) (heartbeat.Summary, error) {
	return f.summaries.Get(path, func() (heartbeat.Summary, error) { return f.gate.Summarize(path) })
}

func (f *heartbeatFiles) readLane(record *rundir.Lane) *Lane {
	lane := &Lane{Lane: record}
	lane.Beats, lane.Unread = f.summarize(lane.File)
	if errors.Is(lane.Unread, fs.ErrNotExist) {
		lane.Unread = nil
		// A successor that was registered by hand may be using the first lane's file.
		first, _ := f.summarize(lane.First.File)
		if !lane.Row.Time.IsZero() && first.Last.Time.After(lane.Row.Time) {
			lane.Beats = first
			lane.File = lane.First.File
			lane.SharedSince = lane.Row.Time
		}
	}
	if lane.Beats.Version.Modified.Before(lane.SharedSince) {
		lane.Beats.BadLine = 0 // It was the predecessor's.
	}

	// A lane ages from its own last heartbeat, else its registry row, else its file.
	hasOwnBeat := lane.Beats.Text != "" && !lane.Beats.Last.Time.Before(lane.SharedSince)
	switch {
	case hasOwnBeat:
		lane.State = lane.Beats.Last.State
		lane.Since = lane.Beats.Last.Time
	case !lane.Row.Time.IsZero():
		lane.Since = lane.Row.Time
	default:
		lane.Since = lane.Beats.Version.Modified
	}
	return lane
}

// reviewRetirements brings back each lane that has heartbeated since it was retired.
func (c *Census) reviewRetirements() {
	// The last lines of a shared file are those of the lane that took it over last.
	lastWriters := map[string]*Lane{}
	for _, lane := range c.Lanes {
		other := lastWriters[lane.File]
		if other == nil || lane.tookOverAfter(other) {
			lastWriters[lane.File] = lane
		}
	}
	for _, lane := range c.Lanes {
		if lane.isCurrent() {
			continue
		}
		var lastBeat time.Time
		if lastWriters[lane.File] == lane && lane.State != "" {
			lastBeat = lane.Since
		}
		lane.reviewRetirement(c.byName[lane.RetiredBy.Lane], lastBeat)
	}
}

// tookOverAfter orders two lanes that share a file by the rows that made them successors.
func (l *Lane) tookOverAfter(other *Lane) bool {
	if other.Predecessor == nil {
		return true
	}
	registryLine := func(lane *Lane) int { return cmp.Or(lane.Succession.Line, lane.Row.Line) }
	return l.Predecessor != nil && registryLine(l) > registryLine(other)
}

// reviewRetirement compares a retired lane's own last heartbeat, which may be the zero
// time, with the moment at which another lane retired it.
func (l *Lane) reviewRetirement(by *Lane, lastBeat time.Time) {
	row := l.RetiredBy
	bySuccessor := by.Name == l.Successor
	retiredAt := row.Time
	// Until a successor begins a file of its own, it may be writing to the first lane's.
	if retiredAt.IsZero() || (bySuccessor && by.Beats.Began.After(retiredAt)) {
		retiredAt = by.Beats.Began
	}
	wroteAfterRow := lastBeat.After(row.Time) || l.Row.Line > row.Line

	switch {
	case lastBeat.After(retiredAt):
		source := cmp.Or(row.Source, rundir.Source{File: by.File, Line: 1, Text: "it has no row"})
		l.Contradiction = fmt.Sprintf(
			"%s is not retired (%s), since it has heartbeated after that; if it has stopped, register %s again: %s; %s",
			l.Name, l.Retired, by.Name, source, l.Beats.Text)
		l.Retired = ""
	case bySuccessor && !row.Time.IsZero() && wroteAfterRow:
		l.Contradiction = fmt.Sprintf(
			"%s is retired, but has written since %s succeeded it, so there may be two writers: %s; %s",
			l.Name, by.Name, l.Row.Source, l.Beats.Text)
	}
}

func (c *Census) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *Census) noteContradictions() {
	for _, lane := range c.Lanes {
		if !lane.Row.Exists() {
			c.note("%s has a heartbeat file but no registry row", lane.Name)
		}
		if lane.Unread != nil {
			c.note("%s was not read: %v", lane.Name, lane.Unread)
		}
		if lane.Contradiction != "" {
			c.note("%s", lane.Contradiction)
		}
		c.noteRowBeforeRuling(lane)
	}
	holders := branchHolders(c.roster)
	for _, branch := range slices.Sorted(maps.Keys(holders)) {
		c.noteSharedBranch(branch, holders[branch])
	}
}

func (c *Census) noteRowBeforeRuling(lane *Lane) {
	row := lane.Succession
	if lane.Predecessor == nil || row.Time.IsZero() {
		return
	}
	ruling := c.rulings[lane.Predecessor.Name]
	if row.Time.Before(ruling.Time) {
		c.note("%s's row is older than the ruling of %s that made it: %s; %s",
			lane.Name, heartbeat.Stamp(ruling.Time), row.Source, ruling.Source)
	}
}

// noteSharedBranch pairs each holder of a branch with the first other one in its repository.
func (c *Census) noteSharedBranch(branch string, holders []*rundir.Lane) {
	for i, lane := range holders {
		for _, other := range holders[:i] {
			if sameRepo(lane, other) {
				c.note("%s and %s are both on branch %s: %s; %s",
					other.Name, lane.Name, branch, other.Assignment.Source, lane.Assignment.Source)
				break
			}
		}
	}
}
