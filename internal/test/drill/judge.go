// Package drill puts real clients through a night's faults and decoys under the real
// watchdog. The verdict comes from the schedule, the stand-in API's requests, the
// transcripts and the process table, and never from swarph's own account.
package drill

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// action is something that can be done to a cell.
type action string

const (
	typed       action = "a line typed"
	interrupted action = "an interrupt"
	stopped     action = "a client stopped"
	started     action = "a client started"
)

// event is an action that the drill did not take itself.
type event struct {
	action action
	at     time.Time
	text   string
}

func byTime(a, b event) int { return a.at.Compare(b.at) }

// permit allows one action within a span of time.
type permit struct {
	action      action
	from, until time.Time
}

func (p permit) covers(e event) bool {
	return p.action == e.action && !e.at.Before(p.from) && e.at.Before(p.until)
}

// unpermitted returns the events that have no permit of their own. Each event uses up the
// first to expire of the permits that cover it.
func unpermitted(events []event, permits []permit) (wrong []event) {
	permits = slices.Clone(permits)
	slices.SortStableFunc(permits, func(a, b permit) int { return a.until.Compare(b.until) })
	for _, e := range slices.SortedStableFunc(slices.Values(events), byTime) {
		i := slices.IndexFunc(permits, func(p permit) bool { return p.covers(e) })
		if i < 0 {
			wrong = append(wrong, e)
			continue
		}
		permits = slices.Delete(permits, i, i+1)
	}
	return wrong
}

// ownPrefix is in every line that the watchdog types, and in none of the drill's.
const ownPrefix = "[swarph]"

// eventsIn reads a cell's transcripts. A line that was queued counts once, from when it
// was typed. Parking copies a conversation, without its queue, to a new transcript, so
// entries are told apart by their ids.
func eventsIn(transcripts ...string) (events []event) {
	byEntry := map[string]event{}
	cameFromQueue := map[string]bool{}
	for _, transcript := range transcripts {
		queued := map[string]bool{}
		for line := range strings.Lines(transcript) {
			entry := gjson.Parse(line)
			id := entry.Get("uuid").Str
			at := entry.Get("timestamp").Time()
			enqueued := enqueuedText(entry)
			said := userText(entry)
			switch {
			case strings.Contains(enqueued, ownPrefix):
				events = append(events, event{typed, at, enqueued})
				queued[enqueued] = true
			case strings.HasPrefix(said, "[Request interrupted"):
				byEntry[id] = event{interrupted, at, said}
			case said != "":
				if strings.Contains(said, ownPrefix) {
					byEntry[id] = event{typed, at, said}
				}
				if queued[said] {
					cameFromQueue[id] = true
				}
				clear(queued)
			}
		}
	}
	for id, e := range byEntry {
		if !cameFromQueue[id] {
			events = append(events, e)
		}
	}
	slices.SortFunc(events, byTime)
	return events
}

// enqueuedText is the line that an entry puts in the queue, if it does.
func enqueuedText(entry gjson.Result) string {
	if entry.Get("type").Str != "queue-operation" || entry.Get("operation").Str != "enqueue" {
		return ""
	}
	return entry.Get("content").Str
}

// userText is what the user says in an entry, if anything.
func userText(entry gjson.Result) string {
	if entry.Get("type").Str != "user" {
		return ""
	}
	content := entry.Get("message.content")
	if content.IsArray() {
		return content.Get(`#(type=="text").text`).Str
	}
	return content.Str
}

// environment is a process's variables by name.
type environment map[string]string

// parseEnvironment reads the text of /proc/PID/environ.
func parseEnvironment(text string) environment {
	env := environment{}
	for variable := range strings.SplitSeq(text, "\x00") {
		name, value, ok := strings.Cut(variable, "=")
		if ok {
			env[name] = value
		}
	}
	return env
}

// mayDiffer is all that a new client's environment may differ in: which pane it has, and a
// shell's notes on how it came to run the client. The list is the judge's own, so that a
// mistake in swarph's lists shows.
var mayDiffer = []string{"TMUX", "TMUX_PANE", "SHLVL", "OLDPWD", "_"}

// differences describes each variable that a new client has lost, gained or changed.
func differences(before, after environment) (found []string) {
	for name, was := range before {
		now, has := after[name]
		switch {
		case slices.Contains(mayDiffer, name):
		case !has:
			found = append(found, name+" is missing")
		case now != was:
			found = append(found, fmt.Sprintf("%s was %q and is %q", name, was, now))
		}
	}
	for name := range after {
		_, had := before[name]
		if !had && !slices.Contains(mayDiffer, name) {
			found = append(found, name+" is new")
		}
	}
	slices.Sort(found)
	return found
}
