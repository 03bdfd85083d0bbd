package history

import (
	"cmp"
	"slices"
	"strings"

	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// eventRows is the verbose timeline, which has a row for each event.
func (r Report) eventRows() (rows []row) {
	lastEvidence := map[store.Series][]string{}
	for _, e := range r.events() {
		rows = append(rows, row{first: e, headline: e.headline(), details: e.details(lastEvidence[e.Series()])})
		lastEvidence[e.Series()] = e.Evidence
	}
	return rows
}

func (e *Event) headline() string {
	action := cmp.Or(string(e.Action), "remedy")
	switch {
	case e.Kind == store.State && Routine(e.State):
		return e.State + " again"
	case e.Kind == store.State:
		return lasting(e.State, e.Lasted, e.Ongoing)
	case e.Outcome == NotTaken:
		return "would " + action
	case e.Kind == store.Ruling:
		return action + ": " + strings.ReplaceAll(string(e.Outcome), "-", " ")
	case e.isFailedNotice():
		return "notice failed"
	}
	return string(e.Kind)
}

func (e *Event) isFailedNotice() bool { return e.Kind == store.Notice && e.Error != "" }

// details gives an event's evidence, less what the cell's previous event has just given.
func (e *Event) details(alreadyGiven []string) string {
	switch {
	case e.isFailedNotice() && e.Message != "":
		return e.Error + "; it said: " + e.Message
	case e.isFailedNotice():
		return e.Error
	case e.Kind != store.State && e.Kind != store.Ruling && e.Message != "":
		return e.Message
	}
	var parts []string
	if e.byWhom() != "" {
		parts = append(parts, e.byWhom())
	}
	for _, sentence := range e.Evidence {
		isNew := e.Kind == store.State || !slices.Contains(alreadyGiven, sentence)
		if isNew && sentence != e.Error && !slices.Contains(parts, sentence) {
			parts = append(parts, sentence)
		}
	}
	if e.Error != "" {
		parts = append(parts, e.Error)
	}
	text := strings.Join(parts, "; ")
	if e.Notice != "" {
		text += " [notice: " + string(e.Notice) + "]"
	}
	return strings.TrimSpace(text)
}

// byWhom names who asked for a remedy, unless that was the watchdog.
func (e *Event) byWhom() string {
	if e.Origin == "" || e.Origin == rule.ByWatchdog {
		return ""
	}
	return "by the " + string(e.Origin)
}
