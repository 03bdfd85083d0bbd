// Package drill puts real clients through a night's faults and decoys under the real
// watchdog. The verdict comes from the schedule, the stand-in API's requests, the
// transcripts and the process table, and never from swarph's own account.
package drill

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// deed is something that can be done to a cell.
type deed string

const (
	typed       deed = "a line typed"
	interrupted deed = "an interrupt"
	stopped     deed = "a client stopped"
	started     deed = "a client started"
)

// event is a deed that the drill did not do.
type event struct {
	deed deed
	at   time.Time
	text string
}

// permit is the schedule's leave for one deed.
type permit struct {
	deed        deed
	from, until time.Time
}

// unpermitted returns the events that have no permit of their own.
func unpermitted(events []event, permits []permit) (wrong []event) {
	events, permits = slices.Clone(events), slices.Clone(permits)
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	slices.SortStableFunc(permits, func(a, b permit) int { return a.until.Compare(b.until) })
	for _, e := range events {
		i := slices.IndexFunc(permits, func(p permit) bool { return p.deed == e.deed && !e.at.Before(p.from) && e.at.Before(p.until) })
		if i < 0 {
			wrong = append(wrong, e)
		} else {
			permits = slices.Delete(permits, i, i+1)
		}
	}
	return wrong
}

// ownPrefix is in every line of the watchdog's, and in none of the drill's.
const ownPrefix = "[swarph]"

// eventsIn reads a transcript. A line that was queued counts once, from when it was typed.
func eventsIn(transcript string) (events []event) {
	var queued []string
	for line := range strings.Lines(transcript) {
		entry := gjson.Parse(line)
		at, content := entry.Get("timestamp").Time(), entry.Get("message.content")
		text := content.Str + content.Get(`#(type=="text").text`).Str
		switch kind := entry.Get("type").Str; {
		case kind == "queue-operation" && entry.Get("operation").Str == "enqueue":
			if text = entry.Get("content").Str; strings.Contains(text, ownPrefix) {
				events, queued = append(events, event{typed, at, text}), append(queued, text)
			}
		case kind != "user" || text == "":
		case strings.HasPrefix(text, "[Request interrupted"):
			events = append(events, event{interrupted, at, text})
		default:
			if strings.Contains(text, ownPrefix) && !slices.Contains(queued, text) {
				events = append(events, event{typed, at, text})
			}
			queued = nil
		}
	}
	return events
}
