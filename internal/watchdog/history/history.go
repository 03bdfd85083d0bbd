// Package history turns the watchdog's log into the morning report: how each cell
// spent its time, and what happened to it. Every moment of the period is counted
// once, and one that no pass saw is counted as unwatched.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// Column is a heading that time is counted under.
type Column string

// The columns. Working includes a long tool call, and Down is dead or stopped.
const (
	Working   Column = "working"
	Idle      Column = "idle"
	Blocked   Column = "blocked"
	Throttled Column = "throttled"
	Down      Column = "down"
	Stalled   Column = "stalled"
	Unknown   Column = "unknown"
	Unwatched Column = "unwatched"
)

// allColumns lists the columns in the report's order.
func allColumns() []Column {
	return []Column{Working, Idle, Blocked, Throttled, Down, Stalled, Unknown, Unwatched}
}

func columnOf(state string) Column {
	switch {
	case state == rule.InTool.String():
		return Working
	case state == rule.Dead.String(), state == rule.Stopped.String():
		return Down
	case slices.Contains(allColumns(), Column(state)):
		return Column(state)
	}
	return Unknown
}

// Routine reports whether a state is one of those that a healthy cell moves between.
func Routine(state string) bool {
	column := columnOf(state)
	return column == Working || column == Idle
}

// Query says what to report on.
type Query struct {
	From, To time.Time
	// Expected are the cells that get a row even if the log has nothing about them.
	Expected []cellyaml.Role
	// Only narrows the report to the named cells, unless it is empty.
	Only []string
	// MaxIncidents keeps only that many of the latest incidents, unless it is zero.
	MaxIncidents int
}

func (q Query) wants(role cellyaml.Role) bool {
	return len(q.Only) == 0 || slices.Contains(q.Only, string(role))
}

// Report is one period of the log.
type Report struct {
	store.LogSummary
	From, To time.Time
	Cells    []Cell
	// Incidents are in order of time. One that was under way at From began before it.
	Incidents []*Incident
	// Omitted counts the incidents beyond Query.MaxIncidents.
	Omitted int
	// Ahead counts the lines that are dated after To.
	Ahead int
	// Assumed is set when a state was taken to hold across hours with no line. The log
	// of swarph 0.1.0 does not show when the watchdog was not running.
	Assumed bool
}

// Cell is how one cell spent the period. In a dry run, its remedies are those that
// would have been taken.
type Cell struct {
	store.Series
	Time     map[Column]time.Duration
	Remedies map[rule.Action]int
	// Failed counts the remedies that failed.
	Failed int
}

// Incident is one trouble of one cell, from its start through its remedies to its end.
// Whatever happens apart from a trouble, such as a hold, is an incident by itself.
type Incident struct {
	// Events has at least one event.
	Events []*Event
}

// Event is a line of the log that is news, joined with what followed from it.
type Event struct {
	store.Line
	// Lasted is the length of a state, and Ongoing is set if that state still holds.
	Lasted  time.Duration
	Ongoing bool
	// Outcome is what came of a ruling.
	Outcome Outcome
}

// Outcome is what came of a remedy.
type Outcome string

// The outcomes. One is Unrecorded when the watchdog was killed in the middle of it.
const (
	Done       Outcome = "done"
	Failed     Outcome = "failed"
	LeftAlone  Outcome = "left-alone"
	Unrecorded Outcome = "unrecorded"
	NotTaken   Outcome = "dry-run"
)

// ErrNoSuchCell reports a name in Query.Only that the report does not know.
var ErrNoSuchCell = errors.New("no such cell is registered, or is in this part of the log")

// Read reports on every cell that is in the log in this period, and on the expected
// ones whether they are or not.
func Read(files store.Files, q Query) (Report, error) {
	r := Report{From: q.From, To: q.To}
	incidents := &incidentList{Query: q}
	stories := map[store.Series]*story{}

	var err error
	r.LogSummary, err = files.ReadLog(q.From, func(line store.Line) {
		if line.Time.After(q.To) {
			r.Ahead++
			return
		}
		series := line.Series()
		if stories[series] == nil {
			stories[series] = newStory(series, incidents)
		}
		stories[series].add(line)
	})
	if err != nil {
		return r, err
	}

	delete(stories, store.Series{}) // The notices about the watchdog itself are incidents of no cell.
	listed := map[cellyaml.Role]bool{}
	for series, s := range stories {
		record, _ := files.Load(series.Role) // Without a record, the story ends with its last line.
		s.end(record)
		if !s.hasNews() && !slices.Contains(q.Expected, series.Role) {
			incidents.forget(series)
			continue
		}
		listed[series.Role] = true
		r.Cells = append(r.Cells, s.Cell)
		r.Assumed = r.Assumed || s.assumed
	}
	for _, role := range q.Expected {
		if !listed[role] {
			r.Cells = append(r.Cells, newStory(store.Series{Role: role}, incidents).Cell)
		}
	}
	if err := checkNames(q.Only, r.Cells); err != nil {
		return r, err
	}

	r.Cells = slices.DeleteFunc(r.Cells, func(c Cell) bool { return !q.wants(c.Role) })
	slices.SortFunc(r.Cells, func(a, b Cell) int { return compareSeries(a.Series, b.Series) })
	r.Incidents = incidents.inOrder()
	r.Omitted = incidents.omitted
	return r, nil
}

func checkNames(names []string, cells []Cell) error {
	var known []string
	for _, c := range cells {
		known = append(known, string(c.Role))
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			hint := cmp.Or(message.DidYouMean(name, known), "to go further back: swarph log --since 30d")
			return message.WithHint(fmt.Errorf("%.80q: %w", name, ErrNoSuchCell), hint)
		}
	}
	return nil
}

// events returns the events of all the incidents, in order of time.
func (r Report) events() (events []*Event) {
	for _, incident := range r.Incidents {
		for _, e := range incident.Events {
			if e.reaches(r.From) {
				events = append(events, e)
			}
		}
	}
	slices.SortStableFunc(events, compareEvents)
	return events
}

// reaches reports whether the event was not yet over at some time.
func (e *Event) reaches(t time.Time) bool { return !e.Time.Add(e.Lasted).Before(t) }

func compareEvents(a, b *Event) int {
	return cmp.Or(a.Time.Compare(b.Time), compareSeries(a.Series(), b.Series()))
}

// compareSeries orders by role, and puts a dry run after the real one.
func compareSeries(a, b store.Series) int {
	switch {
	case a.Role != b.Role:
		return cmp.Compare(a.Role, b.Role)
	case a.DryRun == b.DryRun:
		return 0
	case a.DryRun:
		return 1
	}
	return -1
}

// incidentList collects the incidents that a query asks for.
type incidentList struct {
	Query
	kept    []*Incident
	omitted int
}

// begin starts an incident with its first event.
func (l *incidentList) begin(first *Event) *Incident {
	incident := &Incident{Events: []*Event{first}}
	if !l.wants(first.Role) {
		return incident
	}
	l.kept = append(l.kept, incident)
	if l.MaxIncidents > 0 && len(l.kept) > l.MaxIncidents {
		l.kept = l.kept[1:]
		l.omitted++
	}
	return incident
}

func (l *incidentList) forget(series store.Series) {
	l.kept = slices.DeleteFunc(l.kept, func(i *Incident) bool { return i.Events[0].Series() == series })
}

// inOrder sorts the incidents, and drops those that were over before the period began.
func (l *incidentList) inOrder() []*Incident {
	inPeriod := func(e *Event) bool { return e.reaches(l.From) }
	l.kept = slices.DeleteFunc(l.kept, func(i *Incident) bool { return !slices.ContainsFunc(i.Events, inPeriod) })
	slices.SortStableFunc(l.kept, func(a, b *Incident) int { return compareEvents(a.Events[0], b.Events[0]) })
	return l.kept
}
