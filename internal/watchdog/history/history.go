// Package history turns the watchdog's log into the morning report: how each cell
// spent its time, and what happened to it. Every moment of the period is counted
// once, and one that no pass saw is counted as unwatched.
package history

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// Column is a heading that time is counted under.
type Column string

// The columns. Working takes in a long tool call, and Down is dead or stopped.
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

// Columns lists them in the report's order.
func Columns() []Column {
	return []Column{Working, Idle, Blocked, Throttled, Down, Stalled, Unknown, Unwatched}
}

func columnOf(state string) Column {
	switch {
	case state == rule.InTool.String():
		return Working
	case state == rule.Dead.String(), state == rule.Stopped.String():
		return Down
	case slices.Contains(Columns(), Column(state)):
		return Column(state)
	}
	return Unknown
}

// Routine reports whether a state is no news: a healthy cell flips between these all night.
func Routine(state string) bool { return columnOf(state) == Working || columnOf(state) == Idle }

// Report is one period of the log.
type Report struct {
	From, To time.Time
	Cells    []Cell
	// Events are in order of time. One that was under way at From began before it.
	Events []Event
	// Begins is the time of the log's oldest line. Unread counts the damaged lines, and
	// Ahead those dated after To.
	Begins        time.Time
	Unread, Ahead int
	// Assumed is set when a state was taken to hold across hours with no line, as
	// in the log of 0.1.0, which does not show when it was not running.
	Assumed bool
}

// Cell is how one cell spent the period. In a dry run, its remedies are those that
// would have been taken.
type Cell struct {
	store.Series
	Time     map[Column]time.Duration
	Remedies map[rule.Action]int
	// Failed is how many of the remedies did.
	Failed int
}

// Event is a line of the log that is news, joined with what followed from it.
type Event struct {
	store.Line
	// Lasted is the length of a state, which still holds if it is Ongoing.
	Lasted  time.Duration
	Ongoing bool
	// Outcome is a ruling's.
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

// Read reports on every cell that is in the log in this period, and on the expected
// ones whether they are or not.
func Read(files store.Files, from, to time.Time, expected []cellyaml.Role) (Report, error) {
	log, err := files.ReadLog(from)
	r := Report{From: from, To: to, Begins: log.Begins, Unread: log.Unread}
	stories := map[store.Series]*story{}
	for _, line := range log.Lines {
		if line.Time.After(to) {
			r.Ahead++
			continue
		}
		if stories[line.Series()] == nil {
			stories[line.Series()] = newStory(line.Series(), from, to)
		}
		stories[line.Series()].add(line)
	}
	for series, s := range stories {
		record, _ := files.Load(series.Role) // Without one, the story ends with its last line.
		if s.end(record); s.Time[Unwatched] == to.Sub(from) && !slices.ContainsFunc(s.events, isNews) && !slices.Contains(expected, series.Role) {
			delete(stories, series)
		}
	}
	for _, role := range expected {
		if series := (store.Series{Role: role}); stories[series] == nil && stories[store.Series{Role: role, DryRun: true}] == nil {
			stories[series] = newStory(series, from, to)
		}
	}
	for _, s := range stories {
		r.Cells, r.Events, r.Assumed = append(r.Cells, s.Cell), append(r.Events, s.events...), r.Assumed || s.assumed
	}
	sort.SliceStable(r.Cells, func(i, j int) bool { return before(r.Cells[i].Series, r.Cells[j].Series) })
	sort.SliceStable(r.Events, func(i, j int) bool {
		a, b := &r.Events[i], &r.Events[j]
		return a.Time.Before(b.Time) || a.Time.Equal(b.Time) && before(a.Series(), b.Series())
	})
	return r, err
}

func isNews(e Event) bool { return e.State != string(Unwatched) }

func before(a, b store.Series) bool {
	return a.Role < b.Role || a.Role == b.Role && !a.DryRun && b.DryRun
}

// Only narrows the report to the named cells, if any are named.
func (r Report) Only(names []string) (Report, error) {
	var known []string
	for _, c := range r.Cells {
		known = append(known, string(c.Role))
	}
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		hint := cmp.Or(message.DidYouMean(name, known), "to go further back: swarph log --since 30d")
		return r, message.WithHint(fmt.Errorf("no cell %.80q is registered, or is in this part of the log", name), hint)
	}
	other := func(role cellyaml.Role) bool { return len(names) > 0 && !slices.Contains(names, string(role)) }
	r.Cells = slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool { return other(c.Role) })
	r.Events = slices.DeleteFunc(slices.Clone(r.Events), func(e Event) bool { return other(e.Role) })
	return r, nil
}
