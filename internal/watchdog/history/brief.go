package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// maxGist is the length of the longest piece of evidence that a short line quotes.
const maxGist = 70

// incidentRows is the usual timeline, which has one short row for each incident.
func (r Report) incidentRows() (rows []row) {
	for _, incident := range r.Incidents {
		first := incident.Events[0]
		next := row{first: first, headline: first.headline()}
		switch {
		case first.Kind == store.State && !Routine(first.State):
			next.headline = incident.states()
			next.details = incident.course()
		case first.isFailedNotice() && len(incident.Events) > 1:
			next.headline = fmt.Sprintf("notice failed %d times", len(incident.Events))
			next.details = Gist(first.Error)
		default:
			next.details = cmp.Or(Gist(first.Error), first.byWhom(), first.cause())
		}
		rows = append(rows, next)
	}
	return rows
}

// states names the states of a trouble, and says how long it lasted.
func (i *Incident) states() string {
	var states []string
	var lasted time.Duration
	ongoing := false
	for _, e := range i.Events {
		if e.Kind != store.State || Routine(e.State) {
			continue
		}
		if !slices.Contains(states, e.State) {
			states = append(states, e.State)
		}
		lasted += e.Lasted
		ongoing = e.Ongoing
	}
	return lasting(strings.Join(states, "/"), lasted, ongoing)
}

// course says what was done about a trouble and how it ended. If nothing was done, or
// a remedy failed, it gives the cause.
func (i *Incident) course() string {
	var remedies []string
	times := map[string]int{}
	var failure, ending string
	cause := i.Events[0].cause()
	for _, e := range i.Events {
		switch {
		case e.Kind == store.State && Routine(e.State):
			ending = e.headline()
		case e.Kind == store.State && i.Events[0].State == rule.Unknown.String():
			cause = cmp.Or(e.cause(), cause) // What it turned out to be says more than why that could not be told.
		case e.Kind == store.Ruling:
			remedy := e.remedy()
			if times[remedy] == 0 {
				remedies = append(remedies, remedy)
			}
			times[remedy]++
			failure = cmp.Or(e.Error, failure)
		}
	}
	for n, remedy := range remedies {
		if times[remedy] > 1 {
			remedies[n] = fmt.Sprintf("%s (%d times)", remedy, times[remedy])
		}
	}

	parts := []string{cmp.Or(strings.Join(remedies, ", "), cause), cmp.Or(ending, Gist(failure))}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, "; ")
}

// remedy names a ruling in a word or a few.
func (e *Event) remedy() string {
	text := strings.Replace(e.headline(), ":", "", 1)
	if e.Outcome == Done {
		text = string(e.Action)
	}
	return strings.TrimSpace(text + " " + e.byWhom())
}

// cause is the gist of what the event says of itself.
func (e *Event) cause() string {
	switch {
	case len(e.Evidence) > 0:
		return Gist(e.Evidence[0])
	case e.Kind == store.State || e.Kind == store.Ruling:
		return "" // Their Message is that of a notice about them.
	}
	return Gist(e.Message)
}

// Gist shortens a sentence of evidence for a line that is read at a glance. It keeps
// the first clause, without its pids and panes.
func Gist(sentence string) string {
	clause, _, _ := strings.Cut(sentence, "; ")
	clause, _, _ = strings.Cut(clause, ". ")
	pidsAndPanes := regexp.MustCompile(` \([^()]*\bpid \d+[^()]*\)|,? in pane %\d+`)
	letters := []rune(pidsAndPanes.ReplaceAllString(clause, ""))
	if len(letters) > maxGist {
		return string(letters[:maxGist-1]) + "…"
	}
	return string(letters)
}
