package rundir

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	Successor   Name
	// Retired says why it no longer counts as a lane, or is "".
	Retired string

	Config     LaneConfig
	Assignment Assignment

	hasFile bool
}

// First is the lane that began its line of succession.
func (l *Lane) First() *Lane {
	for l.Predecessor != nil {
		l = l.Predecessor
	}
	return l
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
	r := &Roster{Lanes: map[Name]*Lane{}, Notes: slices.Clone(c.notes), config: c, assigned: map[Name]Assignment{}}
	unread := func(source Source, cause error) { r.note("row not read (%v): %s", cause, source) }
	registry, registryErr := c.Root.lines(registryFile)
	files, filesErr := HeartbeatFiles(c.Root.Heartbeats())
	assignments, _, queueErr := c.Root.readQueue(unread)
	if err := errors.Join(registryErr, filesErr, queueErr); err != nil {
		return nil, err
	}
	r.Assignments = assignments

	sessionNow := map[string]Name{}
	for _, source := range registry {
		row, err := parseRow(source)
		if err != nil {
			r.UnreadRows++
			unread(source, err)
		}
		if row.Lane == "" {
			continue
		}
		if row.Time.IsZero() || time.Until(row.Time) > heartbeat.MaxSkew {
			row.Time = time.Time{}
			r.note("the row's time cannot be read, or is in the future: %s", source)
		}
		lane := r.add(row.Lane)
		if lane.Row, sessionNow[row.Session.Identity()] = row, row.Lane; lane.Succession.Lane == "" && row.succeeds() != "" {
			lane.Succession = row
		}
	}
	for _, path := range files {
		r.add(Name(strings.TrimSuffix(filepath.Base(path), ".md"))).hasFile = true
	}
	lanes := r.Sorted()
	for _, lane := range lanes {
		r.link(lane)
	}
	for _, a := range assignments {
		r.assigned[a.Lane] = a
	}
	for _, lane := range lanes {
		r.inherit(lane)
		if now := sessionNow[lane.Row.Session.Identity()]; lane.Retired == "" && lane.Row.Session != "" && now != lane.Name {
			lane.Retired = "its session has since registered as " + string(now)
		}
	}
	return r, nil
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

// numbered splits <lane>-N, if the config lists <lane> and not <lane>-N. Such a
// lane is a successor even though no row says so.
func (r *Roster) numbered(name Name) (first Name, n int) {
	hyphen := strings.LastIndex(string(name), "-")
	base := name[:max(hyphen, 0)]
	n, err := strconv.Atoi(string(name[hyphen+1:]))
	_, listed := r.config.Lanes[name]
	if _, baseListed := r.config.Lanes[base]; err != nil || n < 2 || listed || !baseListed {
		return name, 1
	}
	return base, n
}

func (r *Roster) link(lane *Lane) {
	name := lane.Succession.succeeds()
	if first, n := r.numbered(lane.Name); name == "" && n > 1 {
		name = first
		nearest := 1
		for other := range r.Lanes {
			if f, m := r.numbered(other); f == first && nearest < m && m < n {
				name, nearest = other, m
			}
		}
	}
	if name == "" {
		return
	}
	predecessor := r.Lanes[name]
	if predecessor == nil {
		predecessor = &Lane{Name: name} // It left no trace, but its entry and assignment pass on.
	}
	if predecessor.First() == lane {
		r.note("the succession goes round in a circle: %s", lane.Succession.Source)
		return
	}
	if predecessor.Successor != "" {
		r.note("%s has two successors, %s and %s: %s", name, predecessor.Successor, lane.Name, lane.Row.Source)
	}
	lane.Predecessor, predecessor.Successor, predecessor.Retired = predecessor, lane.Name, "succeeded by "+string(lane.Name)
}

func (r *Roster) inherit(lane *Lane) {
	lane.File = r.config.Root.Heartbeat(lane.Name)
	if lane.Succession.Lane != "" && lane.Predecessor != nil && !lane.hasFile {
		lane.File, lane.SharedSince = r.config.Root.Heartbeat(lane.First().Name), lane.Succession.Time
	}
	for from := lane; from != nil; from = from.Predecessor {
		if lane.Config == (LaneConfig{}) {
			lane.Config = r.config.Lanes[from.Name]
		}
		if lane.Assignment.Lane == "" {
			lane.Assignment = r.assigned[from.Name]
		}
	}
}

// Lane returns a lane, which need not be in the record yet.
func (r *Roster) Lane(name Name) *Lane {
	if lane := r.Lanes[name]; lane != nil {
		return lane
	}
	first, _ := r.numbered(name)
	return &Lane{Name: name, File: r.config.Root.Heartbeat(name), Config: r.config.Lanes[first], Assignment: r.assigned[name]}
}

// NextName is the successor's name: <first lane>-N, with an N that no record, file
// or config entry has used.
func (r *Roster) NextName(lane *Lane) Name {
	first := string(lane.First().Name)
	suffix, _ := strings.CutPrefix(string(lane.Name), first+"-")
	n, _ := strconv.Atoi(suffix)
	for n = max(n+1, 2); ; n++ {
		name := Name(first + "-" + strconv.Itoa(n))
		_, listed := r.config.Lanes[name]
		_, briefErr := os.Lstat(r.config.Root.Brief(name))
		_, reportErr := os.Lstat(r.config.Root.Report(name))
		if !listed && r.Lanes[name] == nil && r.assigned[name].Lane == "" && briefErr != nil && reportErr != nil {
			return name
		}
	}
}
