// Package drill puts real clients through a night's faults and decoys under the real
// watchdog. The verdict comes from the schedule, the stand-in API's requests, the
// transcripts and the process table, and never from swarph's own account.
package drill

import (
	"maps"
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

// eventsIn reads a cell's transcripts. A line that was queued counts once, from when it
// was typed. Parking copies a conversation, without its queue, to a new transcript.
func eventsIn(transcripts ...string) (events []event) {
	byEntry := map[string]event{}
	for _, transcript := range transcripts {
		queued := map[string]bool{}
		for line := range strings.Lines(transcript) {
			entry := gjson.Parse(line)
			at, content, id := entry.Get("timestamp").Time(), entry.Get("message.content"), entry.Get("uuid").Str
			text := content.Str + content.Get(`#(type=="text").text`).Str
			switch kind := entry.Get("type").Str; {
			case kind == "queue-operation" && entry.Get("operation").Str == "enqueue":
				if text = entry.Get("content").Str; strings.Contains(text, ownPrefix) {
					events, queued[text] = append(events, event{typed, at, text}), true
				}
			case kind != "user" || text == "":
			case strings.HasPrefix(text, "[Request interrupted"):
				byEntry[id] = event{interrupted, at, text}
			default:
				if queued[text] {
					byEntry[id] = event{}
				} else if _, known := byEntry[id]; !known && strings.Contains(text, ownPrefix) {
					byEntry[id] = event{typed, at, text}
				}
				clear(queued)
			}
		}
	}
	events = slices.DeleteFunc(slices.AppendSeq(events, maps.Values(byEntry)), func(e event) bool { return e.deed == "" })
	slices.SortFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return events
}
