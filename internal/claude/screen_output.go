package claude

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// outputRows is how much of the output's end is digested. Its top will not do,
// since that scrolls away whenever a tip or a queued message takes up room.
const outputRows = 3

// cutQueue takes off the queued messages, which a note follows.
func cutQueue(rows []row) (above []row, queued string) {
	rows = trimBlank(rows)
	afterMessage := lastMarked(rows) + 1
	note := slices.IndexFunc(rows[afterMessage:], isQueueNote)
	if note < 0 {
		return rows, ""
	}
	above = rows[:afterMessage+note]
	for y := lastMarked(above); y >= 0 && isQueuedMessage(above[y]); y = lastMarked(above) {
		message := words(above[y:]...)[1:] // after the arrow
		queued = strings.Join(message, "") + queued
		above = above[:y]
	}
	if queued == "" {
		return rows, ""
	}
	return above, queued
}

// isQueueNote reads "⎿ Queued · ctrl+x ctrl+s to send now". A narrow pane has only the
// second half.
func isQueueNote(r row) bool {
	text := textOfRows(r)
	return strings.HasPrefix(text, "⎿ Queued") || strings.HasPrefix(text, "ctrl+x ctrl+s to")
}

// isQueuedMessage reports text that has its arrow's colour, which a message that has been
// sent does not. Without colours, the prompt just before the queue is taken for part of it.
func isQueuedMessage(r row) bool {
	return r.startsWith(messageStart) && len(r) > 2 && r[0].colour == r[2].colour
}

// digest leaves out bullets, which blink, and times, which tick beside a tool's name.
func digest(conversation []row) string {
	isPunctuation := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	isTime := func(word string) bool {
		_, unit := timeWord(word)
		return unit != 0
	}
	var end []string
	for _, r := range slices.Backward(conversation[outputStart(conversation):]) {
		text := slices.DeleteFunc(strings.FieldsFunc(r.String(), isPunctuation), isTime)
		if len(text) > 0 && len(end) < outputRows {
			end = append(end, strings.Join(text, " "))
		}
	}
	if len(end) == 0 {
		return ""
	}
	sum := fnv.New64a()
	sum.Write([]byte(strings.Join(end, "\n")))
	return strconv.FormatUint(sum.Sum64(), 36)
}

// outputStart finds the end of the last paragraph that is marked as something other
// than output: a prompt, an error or the close of a turn.
func outputStart(rows []row) int {
	for y, r := range slices.Backward(rows) {
		isOutput := !r.marked() || r.startsWith("●") || r.startsWith("⏺")
		if isOutput {
			continue
		}
		for y < len(rows) && !rows[y].blank() {
			y++
		}
		return y
	}
	return 0
}
