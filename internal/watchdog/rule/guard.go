package rule

import (
	"slices"
	"strings"
	"time"

	"swarph/internal/message/span"
)

const (
	// shortestRemains is the least of one of our lines that is still known for ours.
	shortestRemains = 20
	// typingTime is how long after an attempt was recorded its keys may reach the client.
	typingTime = 30 * time.Second
)

// Guard says why a live client must be left alone, or returns "". Every keystroke and
// signal depends on it, since a person or a draft would be lost with the client too.
// inputGrace is how long after a person's last key the pane is theirs.
func (p Pane) Guard(r Record, action Action, inputGrace time.Duration, now time.Time) string {
	sinceInput := now.Sub(p.lastPersonsInput(r))
	switch {
	case p.MovedOn:
		return "it has moved on since it was judged"
	case p.Obstacle != "":
		return p.Obstacle
	case sinceInput < inputGrace:
		return "a person used its tmux session " + span.Format(sinceInput) + " ago"
	case action == CloseMenu && !p.LimitMenu:
		return "the usage limit's menu is not open"
	case action == CloseMenu:
		return ""
	case p.Dialog:
		return "a dialog is open"
	case !p.HasPrompt:
		return "no prompt can be recognised on its screen"
	case p.Stashed:
		return "it has a draft stashed with Ctrl-S"
	case !r.typedOnly(p.Typed):
		return "its prompt holds a draft"
	}
	return ""
}

// lastPersonsInput counts an unattributed key as a person's, unless it came with an
// attempt of ours.
func (p Pane) lastPersonsInput(r Record) time.Time {
	ours := slices.ContainsFunc(r.Attempts, func(a Attempt) bool {
		delay := p.UnattributedKey.Sub(a.At)
		// The terminal's time is in whole seconds, and is taken from a coarse clock.
		return delay > -2*time.Second && delay < typingTime
	})
	if ours {
		return p.LastInput
	}
	return later(p.LastInput, p.UnattributedKey)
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
	isPartOfOne := slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, prompt) })
	return prompt == "" || isPartOfOne && len(prompt) >= shortestRemains
}

// Queues reports whether a line is waiting for the turn to take it.
func (p Pane) Queues(line string) bool {
	return line != "" && strings.Contains(p.Queued, Squeeze(line))
}

// Squeeze takes out the white space, as a Pane's text has it.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
