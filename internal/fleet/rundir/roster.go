package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/internal/fleet/heartbeat"
)

// Lane is all that the record says of a lane, with what it inherits.
type Lane struct {
	Name Name
	// Row is its last registry row, if it has one.
	Row Row
	// File is the heartbeat file it writes to.
	File string
	// SharedSince is set when that file is a predecessor's: lines from before it
	// are not this lane's own.
	SharedSince time.Time

	// Succession is the row that names its predecessor, if one does.
	Succession  Row
	Predecessor *Lane
	// First is the lane that began its line of succession, which may be itself.
	First     *Lane
	Successor Name
	// Retired says why it no longer counts as a lane, or is "". RetiredBy is the other
	// lane's row that says so, or only its name if it has none.
	Retired   string
	RetiredBy Row

	Config     LaneConfig
	Assignment Assignment

	hasFile bool
}

// Roster is every lane in the registry, plus every heartbeat file.
type Roster struct {
	Lanes map[Name]*Lane
	// Assignments is every row of the queue, also for lanes that have yet to register.
	Assignments []Assignment
	// Notes quote what is amiss in the record.
	Notes []string
	// UnreadRows counts registry rows that name no lane that can be made out.
	UnreadRows int

	config Config
	// assigned is each lane's last row in the queue.
	assigned map[Name]Assignment
}

// ReadRoster reads the run's records. It opens no heartbeat file.
func ReadRoster(c Config) (*Roster, error) {
	r := newRoster(c)
	registry, registryErr := c.Root.lines(registryFile)
	files, filesErr := HeartbeatFiles(c.Root.Heartbeats())
	queue, queueErr := c.Root.readQueue()
	if err := errors.Join(registryErr, filesErr, queueErr); err != nil {
		return nil, err
	}
	r.Notes = append(r.Notes, queue.notes...)
	r.Assignments = queue.assignments
	for _, a := range queue.assignments {
		r.assigned[a.Lane] = a
	}
	r.addLanes(registry, files)
	return r, nil
}

func newRoster(c Config) *Roster {
	return &Roster{Lanes: map[Name]*Lane{}, Notes: slices.Clone(c.notes), config: c, assigned: map[Name]Assignment{}}
}

// addLanes makes a lane for each name in the registry, and for each heartbeat file.
func (r *Roster) addLanes(registry []Source, files []string) {
	lastRowOfSession := map[string]Row{}
	for _, source := range registry {
		row := r.readRow(source)
		if !row.Exists() {
			continue
		}
		lane := r.add(row.Lane)
		lane.Row = row
		if !lane.Succession.Exists() && row.succeeds() != "" {
			lane.Succession = row
		}
		if row.Session.identity() != "" {
			lastRowOfSession[row.Session.identity()] = row
		}
	}
	for _, path := range files {
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		r.add(Name(name)).hasFile = true
	}

	lanes := r.Sorted()
	predecessors := r.predecessors(lanes)
	for _, lane := range lanes {
		r.link(lane, predecessors)
	}
	for _, lane := range lanes {
		last := lastRowOfSession[lane.Row.Session.identity()]
		if last.Exists() && last.Lane != lane.Name && lane.Retired == "" {
			lane.Retired = "its session has since registered as " + string(last.Lane)
			lane.RetiredBy = last
		}
	}
}

// readRow is parseRow, and notes what is amiss.
func (r *Roster) readRow(source Source) Row {
	row, err := parseRow(source)
	switch {
	case errors.Is(err, errProse):
		r.note("a row of prose is skipped: %s", source)
	case err != nil:
		r.UnreadRows++
		r.Notes = append(r.Notes, unreadRowNote(source, err))
	case !row.Exists():
		// The line is a header or a rule.
	case row.Time.IsZero() || time.Until(row.Time) > heartbeat.MaxSkew:
		row.Time = time.Time{}
		r.note("the row's time cannot be read, or is in the future: %s", source)
	case row.succeeds() == "" && strings.Contains(row.Note, succeedsKey):
		r.note("%q in a sentence makes no successor: %s", succeedsKey, source)
	}
	return row
}

func unreadRowNote(source Source, cause error) string {
	return fmt.Sprintf("row not read (%v): %s", cause, source)
}

func (r *Roster) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Roster) add(name Name) *Lane {
	if r.Lanes[name] == nil {
		r.Lanes[name] = &Lane{Name: name}
	}
	return r.Lanes[name]
}

// Sorted returns the lanes by name.
func (r *Roster) Sorted() []*Lane {
	return slices.SortedFunc(maps.Values(r.Lanes), func(a, b *Lane) int { return cmp.Compare(a.Name, b.Name) })
}

// Lane returns a lane, which need not be in the record yet.
func (r *Roster) Lane(name Name) *Lane {
	if r.Lanes[name] != nil {
		return r.Lanes[name]
	}
	first, _ := r.numbered(name)
	return &Lane{
		Name:       name,
		File:       r.config.Root.Heartbeat(name),
		Config:     r.config.entry(first),
		Assignment: r.assigned[name],
	}
}
