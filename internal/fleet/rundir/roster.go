package rundir

import (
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
	// Row is its last registry row, and has no Lane if there is none.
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
	assignments, _, queueErr := c.Root.readQueue(r.noteUnread)
	if err := errors.Join(registryErr, filesErr, queueErr); err != nil {
		return nil, err
	}
	r.Assignments = assignments

	for _, a := range assignments {
		r.assigned[a.Lane] = a
	}
	r.enter(registry, files)
	return r, nil
}

func newRoster(c Config) *Roster {
	return &Roster{Lanes: map[Name]*Lane{}, Notes: slices.Clone(c.notes), config: c, assigned: map[Name]Assignment{}}
}

// enter makes the lanes of the registry's lines and of the heartbeat files' names.
func (r *Roster) enter(registry []Source, files []string) {
	sessionNow := map[string]Row{}
	for _, source := range registry {
		if row := r.readRow(source); row.Lane != "" {
			lane := r.add(row.Lane)
			lane.Row, sessionNow[row.Session.identity()] = row, row
			if lane.Succession.Lane == "" && row.succeeds() != "" {
				lane.Succession = row
			}
		}
	}
	delete(sessionNow, "")
	for _, path := range files {
		r.add(Name(strings.TrimSuffix(filepath.Base(path), ".md"))).hasFile = true
	}
	lanes := r.Sorted()
	before := r.predecessors(lanes)
	for _, lane := range lanes {
		r.link(lane, before)
	}
	for _, lane := range lanes {
		if now, known := sessionNow[lane.Row.Session.identity()]; known && lane.Retired == "" && now.Lane != lane.Name {
			lane.Retired, lane.RetiredBy = "its session has since registered as "+string(now.Lane), now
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
		r.noteUnread(source, err)
	case row.Lane == "":
	case row.Time.IsZero() || time.Until(row.Time) > heartbeat.MaxSkew:
		row.Time = time.Time{}
		r.note("the row's time cannot be read, or is in the future: %s", source)
	case row.succeeds() == "" && strings.Contains(row.Note, succeedsKey):
		r.note("%q in a sentence makes no successor: %s", succeedsKey, source)
	}
	return row
}

func (r *Roster) noteUnread(source Source, cause error) {
	r.note("row not read (%v): %s", cause, source)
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
	return slices.SortedFunc(maps.Values(r.Lanes), func(a, b *Lane) int { return strings.Compare(string(a.Name), string(b.Name)) })
}

// Lane returns a lane, which need not be in the record yet.
func (r *Roster) Lane(name Name) *Lane {
	if lane := r.Lanes[name]; lane != nil {
		return lane
	}
	first, _ := r.numbered(name)
	return &Lane{Name: name, File: r.config.Root.Heartbeat(name), Config: r.config.Lanes[first], Assignment: r.assigned[name]}
}
