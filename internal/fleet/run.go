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
	c := &Census{Time: time.Now(), Total: roster.UnreadRows, Notes: roster.Notes, roster: roster, byName: map[rundir.Name]*Lane{}}
	var files parallel.Memo[string, heartbeat.Summary]
	summarize := func(path string) (heartbeat.Summary, error) {
		return files.Get(path, func() (heartbeat.Summary, error) { return heartbeat.Gate{Now: c.Time}.Summarize(path) })
	}
	c.Lanes = parallel.Map(roster.Sorted(), parallel.Cores(), func(record *rundir.Lane) *Lane {
		lane := &Lane{Lane: record}
		if lane.Beats, lane.Unread = summarize(lane.File); errors.Is(lane.Unread, fs.ErrNotExist) {
			lane.Unread = nil
			// A successor that was registered by hand may be using the first lane's file.
			if first, _ := summarize(lane.First.File); !lane.Row.Time.IsZero() && first.Last.Time.After(lane.Row.Time) {
				lane.Beats, lane.File, lane.SharedSince = first, lane.First.File, lane.Row.Time
			}
		}
		lane.findSince()
		lane.Stale = !lane.Since.IsZero() && c.Time.Sub(lane.Since) > m.Config.Stale
		return lane
	})
	// The last lines of a shared file are those of the lane that took it over last.
	writers := map[string]*Lane{}
	for _, lane := range c.Lanes {
		if other := writers[lane.File]; other == nil || lane.tookOverAfter(other) {
			writers[lane.File] = lane
		}
		c.byName[lane.Name] = lane
	}
	for _, lane := range c.Lanes {
		if lane.Retired != "" {
			c.reviewRetirement(lane, writers[lane.File] == lane)
		}
	}
	c.Total += len(c.where(func(l *Lane) bool { return l.Retired == "" }))
	c.Read = len(c.where(func(l *Lane) bool { return l.Retired == "" && l.Unread == nil }))
	return c, nil
}

func (l *Lane) tookOverAfter(other *Lane) bool {
	return other.Predecessor == nil || l.Predecessor != nil && cmp.Or(l.Succession.Line, l.Row.Line) > cmp.Or(other.Succession.Line, other.Row.Line)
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

// reviewRetirement brings back a lane that has heartbeated since it was retired.
// lastWriter says that the last lines in its file are its own.
func (c *Census) reviewRetirement(lane *Lane, lastWriter bool) {
	row, by := lane.RetiredBy, c.byName[lane.RetiredBy.Lane]
	wroteAfter := func(t time.Time) bool { return lastWriter && lane.State != "" && lane.Since.After(t) }
	at := row.Time
	// Until a successor begins a file of its own, it may be writing to the first lane's.
	if began := by.Beats.Began; at.IsZero() || by.Name == lane.Successor && began.After(at) {
		at = began
	}
	switch {
	case wroteAfter(at):
		lane.Contradiction = fmt.Sprintf("%s is not retired (%s), since it has heartbeated after that; if it has stopped, register %s again: %s; %s",
			lane.Name, lane.Retired, by.Name, cmp.Or(row.Source, rundir.Source{File: by.File, Line: 1, Text: "it has no row"}), lane.Beats.Text)
		lane.Retired = ""
	case by.Name == lane.Successor && !row.Time.IsZero() && (wroteAfter(row.Time) || lane.Row.Line > row.Line):
		lane.Contradiction = fmt.Sprintf("%s is retired, but has written since %s succeeded it, so there may be two writers: %s; %s",
			lane.Name, by.Name, lane.Row.Source, lane.Beats.Text)
	}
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
		if lane.Contradiction != "" {
			c.note("%s", lane.Contradiction)
		}
		if row := lane.Succession; lane.Predecessor != nil && !row.Time.IsZero() {
			if ruling := c.rulings[lane.Predecessor.Name]; row.Time.Before(ruling.Time) {
				c.note("%s's row is older than the ruling of %s that made it: %s; %s", lane.Name, heartbeat.Stamp(ruling.Time), row.Source, ruling.Source)
			}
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
