package history

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/watchdog/store"
)

const (
	dayLayout    = "Mon 2 Jan"
	momentLayout = dayLayout + " 15:04"
	// maxNames is how many cells one line names before it only counts the rest.
	maxNames = 6
)

// Style says how the report is written for a person.
type Style struct {
	Zone *time.Location
	// Verbose lists every event with all its evidence, and not one short line for each incident.
	Verbose bool
}

// row is one line of the timeline.
type row struct {
	// first is the event that the line begins with.
	first             *Event
	headline, details string
	// others are the other cells that were unwatched for the same time.
	others []store.Series
}

// WriteText writes the report for a person. Nothing in it can drive a terminal.
func (r Report) WriteText(w io.Writer, style Style) error {
	names := r.names()
	fmt.Fprintf(w, "%s\n\n%s", r.title(style.Zone), r.totals(names))
	if r.Omitted > 0 {
		const text = "\n%d earlier incident(s) are not listed. To see them, name a cell or add --verbose.\n"
		fmt.Fprintf(w, text, r.Omitted)
	}

	rows, layout := r.incidentRows(), "15:04"
	if style.Verbose {
		rows, layout = r.eventRows(), time.TimeOnly
	}
	writeDays(w, mergeGaps(rows), names, style.Zone, layout)

	var notes string
	if len(rows) == 0 {
		notes += "\nNothing else to report.\n"
	}
	if r.Assumed {
		notes += "\nHours pass with no line, as they do in the log of swarph 0.1.0.\n" +
			"They count as the state before them, though some may have been unwatched.\n"
	}
	if r.Ahead > 0 {
		notes += fmt.Sprintf("\n%d line(s) are dated in the future, and are left out.\n", r.Ahead)
	}
	_, err := io.WriteString(w, notes)
	return err
}

func (r Report) title(zone *time.Location) string {
	from := r.From.In(zone).Format(momentLayout)
	to := r.To.In(zone).Format(momentLayout + " MST")
	title := fmt.Sprintf("From %s to %s.", from, to)
	if r.Begins.After(r.From) {
		title += " The log begins " + r.Begins.In(zone).Format(momentLayout) + "."
	}
	if slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.DryRun }) {
		title += "\nA dry run does nothing: its remedies are those that it would have taken."
	}
	return title
}

// names says what each series is called. A dry run is marked only beside a real one.
func (r Report) names() map[store.Series]string {
	names := map[store.Series]string{{}: "(watchdog)"}
	for _, c := range r.Cells {
		names[c.Series] = string(c.Role)
		_, hasRealRun := names[store.Series{Role: c.Role}]
		if c.DryRun && hasRealRun {
			names[c.Series] += " (dry run)"
		}
	}
	return names
}

func (r Report) totals(names map[store.Series]string) message.Table {
	columns := slices.DeleteFunc(allColumns(), func(column Column) bool {
		rare := column == Stalled || column == Unknown || column == Unwatched
		used := slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Time[column] >= time.Second })
		return rare && !used
	})
	heading := []string{"CELL"}
	for _, column := range columns {
		heading = append(heading, strings.ToUpper(string(column)))
	}
	table := message.Table{append(heading, "REMEDIES")}
	for _, c := range r.Cells {
		row := []string{names[c.Series]}
		for _, column := range columns {
			spent := "-"
			if c.Time[column] >= time.Second {
				spent = span.Format(c.Time[column])
			}
			row = append(row, spent)
		}
		table = append(table, append(row, c.remedyCounts()))
	}
	return table
}

func (c Cell) remedyCounts() string {
	var counts []string
	for _, action := range slices.Sorted(maps.Keys(c.Remedies)) {
		counts = append(counts, fmt.Sprintf("%d %s", c.Remedies[action], action))
	}
	text := cmp.Or(strings.Join(counts, ", "), "-")
	if c.Failed > 0 {
		text += fmt.Sprintf(" (%d failed)", c.Failed)
	}
	return text
}

// mergeGaps gives one row to the cells that were unwatched together, as all are when
// the watchdog is not running.
func mergeGaps(rows []row) []row {
	merged := rows[:0]
	var gap *row
	for _, next := range rows {
		isGap := next.first.State == string(Unwatched)
		if isGap && gap != nil && sameGap(gap.first, next.first) {
			gap.others = append(gap.others, next.first.Series())
			continue
		}
		merged = append(merged, next)
		if isGap {
			gap = &merged[len(merged)-1]
		}
	}
	return merged
}

func sameGap(a, b *Event) bool {
	return a.Series() != b.Series() && b.Time.Sub(a.Time) < samePass && (b.Lasted-a.Lasted).Abs() < samePass
}

// writeDays writes one table for each day, under its date.
func writeDays(w io.Writer, rows []row, names map[store.Series]string, zone *time.Location, layout string) {
	dayOf := func(r row) string { return r.first.Time.In(zone).Format(dayLayout + " MST") }
	var table message.Table
	for i, r := range rows {
		who, details := r.subject(names)
		table = append(table, []string{r.first.Time.In(zone).Format(layout), who, r.headline, details})
		if i == len(rows)-1 || dayOf(rows[i+1]) != dayOf(r) {
			fmt.Fprintf(w, "\n%s\n%s", dayOf(r), table)
			table = nil
		}
	}
}

// subject returns whom the row is about, and its details.
func (r row) subject(names map[store.Series]string) (who, details string) {
	who = names[r.first.Series()]
	if r.first.State != string(Unwatched) {
		return who, r.details
	}
	if len(r.others) == 0 {
		return who, "no pass was made"
	}
	all := []string{who}
	for _, series := range r.others {
		all = append(all, names[series])
	}
	slices.Sort(all)
	details = "no pass looked at " + strings.Join(all[:min(len(all), maxNames)], ", ")
	if len(all) > maxNames {
		details += fmt.Sprintf(" and %d more", len(all)-maxNames)
	}
	return fmt.Sprintf("%d cells", len(all)), details
}

// lasting says how long some states held.
func lasting(states string, d time.Duration, ongoing bool) string {
	switch {
	case d < time.Second:
		return states
	case ongoing:
		return states + ", " + span.Format(d) + " so far"
	}
	return states + " for " + span.Format(d)
}
