package rule

import (
	"slices"
	"strings"
	"time"

	"swarph/internal/message/span"
)

// shortestRemains is the least of one of our lines that is still known for ours.
const shortestRemains = 20

// Guard says why a live client must be left alone, or returns "". Every keystroke and
// signal depends on it, since a person or a draft would be lost with the client too.
func (p Pane) Guard(r Record, action Action, personsFor time.Duration, now time.Time) string {
	switch {
	case p.MovedOn:
		return "it has moved on since it was judged"
	case p.Obstacle != "":
		return p.Obstacle
	case now.Sub(p.LastInput) < personsFor:
		return "a person used its tmux session " + span.Format(now.Sub(p.LastInput)) + " ago"
	case action == CloseMenu && !p.LimitMenu:
		return "the usage limit's menu is not open"
	case action == CloseMenu:
		return ""
	case p.Dialog:
		return "a dialog is open"
	case !p.HasPrompt:
		return "no prompt can be recognised on its screen"
	case !r.typedOnly(p.Typed):
		return "its prompt holds a draft"
	}
	return ""
}

// typedOnly reports whether a prompt holds nothing but lines of ours, or what is left
// of one. A paste lands at the cursor, so a later line can be inside an earlier one.
func (r Record) typedOnly(prompt string) bool {
	lines := []string{Squeeze(NudgeText)}
	for _, a := range r.Attempts {
		lines = append(lines, Squeeze(a.Text))
	}
	for before := ""; prompt != before; {
		before = prompt
		for _, line := range lines {
			prompt = strings.Replace(prompt, line, "", 1)
		}
	}
	return prompt == "" || len(prompt) >= shortestRemains && slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, prompt) })
}

// Queues reports whether a line is waiting for the turn to take it.
func (p Pane) Queues(line string) bool {
	return line != "" && strings.Contains(p.Queued, Squeeze(line))
}

// Squeeze takes out the white space, as a Pane's text has it.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
