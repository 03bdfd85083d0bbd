package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

const (
	dayLayout    = "Mon 2 Jan"
	momentLayout = dayLayout + " 15:04"
)

// Text is the report for a person, with times in their zone. Nothing in it can drive a terminal.
func (r Report) Text(zone *time.Location) string {
	title := fmt.Sprintf("From %s to %s.", r.From.In(zone).Format(momentLayout), r.To.In(zone).Format(momentLayout+" MST"))
	if r.Begins.After(r.From) {
		title += " The log begins " + r.Begins.In(zone).Format(momentLayout) + "."
	}
	if slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.DryRun }) {
		title += "\nA dry run does nothing: its remedies are those that it would have taken."
	}
	parts := append([]string{title + "\n", r.totals().String()}, r.days(zone)...)
	if len(r.Events) == 0 {
		parts = append(parts, "Nothing else to report.\n")
	}
	if r.Assumed {
		parts = append(parts, "Hours pass with no line, as they do in the log of swarph 0.1.0. They count as the state before them, though some may have been unwatched.\n")
	}
	if r.Ahead > 0 {
		parts = append(parts, fmt.Sprintf("%d line(s) are dated in the future, and are left out.\n", r.Ahead))
	}
	return strings.Join(parts, "\n")
}

// name tells a dry run apart only in a log that holds both kinds.
func (r Report) name(s store.Series) string {
	if s.DryRun && slices.ContainsFunc(r.Cells, func(c Cell) bool { return !c.DryRun && c.Role == s.Role }) {
		return string(s.Role) + " (dry run)"
	}
	return string(s.Role)
}

func (r Report) totals() message.Table {
	columns := slices.DeleteFunc(Columns(), func(column Column) bool {
		rare := column == Stalled || column == Unknown || column == Unwatched
		return rare && !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Time[column] >= time.Second })
	})
	heading := []string{"CELL"}
	for _, column := range columns {
		heading = append(heading, strings.ToUpper(string(column)))
	}
	table := message.Table{append(heading, "REMEDIES")}
	for _, c := range r.Cells {
		row := []string{r.name(c.Series)}
		for _, column := range columns {
			if row = append(row, "-"); c.Time[column] >= time.Second {
				row[len(row)-1] = span.Format(c.Time[column])
			}
		}
		var remedies []string
		for _, action := range slices.Sorted(maps.Keys(c.Remedies)) {
			remedies = append(remedies, fmt.Sprint(c.Remedies[action], " ", action))
		}
		taken := cmp.Or(strings.Join(remedies, ", "), "-")
		if c.Failed > 0 {
			taken += fmt.Sprintf(" (%d failed)", c.Failed)
		}
		table = append(table, append(row, taken))
	}
	return table
}

// days has a passage for each day's events.
func (r Report) days(zone *time.Location) (days []string) {
	var table message.Table
	var dates []string
	told := map[store.Series][]string{}
	for rest := slices.Clone(r.Events); len(rest) > 0; {
		e := rest[0]
		who, details := r.name(e.Series()), e.details(told[e.Series()])
		if rest, told[e.Series()] = rest[1:], e.Evidence; e.State == string(Unwatched) {
			// A watchdog that is not running leaves all its cells unwatched at once.
			names := []string{who}
			rest = slices.DeleteFunc(rest, func(other Event) bool {
				same := other.State == e.State && other.Time.Sub(e.Time) < samePass && (other.Lasted-e.Lasted).Abs() < samePass && other.Series() != e.Series()
				if same {
					names = append(names, r.name(other.Series()))
				}
				return same
			})
			if details = "no pass was made"; len(names) > 1 {
				slices.Sort(names)
				who, details = fmt.Sprint(len(names), " cells"), "no pass looked at "+strings.Join(names, ", ")
			}
		}
		at := e.Time.In(zone)
		table, dates = append(table, []string{at.Format(time.TimeOnly), who, e.headline(), details}), append(dates, at.Format(dayLayout+" MST"))
	}
	for i, line := range table.Lines() {
		if i == 0 || dates[i] != dates[i-1] {
			days = append(days, dates[i]+"\n")
		}
		days[len(days)-1] += line + "\n"
	}
	return days
}

func (e Event) headline() string {
	switch action := cmp.Or(string(e.Action), "remedy"); {
	case e.Kind == store.State && Routine(e.State):
		return e.State + " again"
	case e.Kind == store.State && e.Lasted < time.Second:
		return e.State
	case e.Kind == store.State && e.Ongoing:
		return e.State + ", " + span.Format(e.Lasted) + " so far"
	case e.Kind == store.State:
		return e.State + " for " + span.Format(e.Lasted)
	case e.Outcome == NotTaken:
		return "would " + action
	case e.Kind == store.Ruling:
		return action + ": " + strings.ReplaceAll(string(e.Outcome), "-", " ")
	}
	return string(e.Kind)
}

// details leaves out the evidence that the cell's previous event has just given.
func (e Event) details(told []string) string {
	if e.Kind == store.Notice {
		return e.Message
	}
	var parts []string
	if e.Origin != "" && e.Origin != rule.ByWatchdog {
		parts = append(parts, "by the "+string(e.Origin))
	}
	for _, sentence := range append(slices.Clip(e.Evidence), e.Error) {
		if sentence != "" && !slices.Contains(parts, sentence) && (e.Kind == store.State || sentence == e.Error || !slices.Contains(told, sentence)) {
			parts = append(parts, sentence)
		}
	}
	text := strings.Join(parts, "; ")
	if e.Notice != "" {
		text += " [notice: " + string(e.Notice) + "]"
	}
	return strings.TrimSpace(text)
}
