package claude

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	// The input box is drawn between two rules. Earlier prompts and a dialog's
	// selected row have the same arrow, but not the no-break space after it.
	rule         = "──"
	promptStart  = "❯\u00a0"
	messageStart = "❯ "
	// spinnerFrames are the characters that begin the status row.
	spinnerFrames = "·✢✳*✶✻✽"
	// outputRows is how much of the output's end is digested. Its top will not do,
	// since that scrolls away whenever a tip or a queued message takes up room.
	outputRows = 3
)

// Screen is what a client shows. Text has all white space taken out, because the
// client wraps it. Without a prompt, only LimitMenu can be set.
type Screen struct {
	// HasPrompt reports a conversation's input box around the cursor.
	HasPrompt bool
	// Typed is the text in the box. A hint is not typed text.
	Typed string
	// Inserting is vim's INSERT mode, where Escape does nothing but leave the mode.
	Inserting bool
	// Queued is the text of the messages that wait for the turn to take them.
	Queued string
	// Output is a digest of the end of what the model and its tools have put out
	// since the last prompt, or "" if that is nothing. Time alone never changes it.
	Output string
	// Retry is the wait within which the client has announced another try, or 0.
	Retry time.Duration
	// LimitMenu reports the menu that a usage limit opens.
	LimitMenu bool
}

// ReadScreen reads a screen that was captured with its colours.
func ReadScreen(screen []string, cursorY int) (s Screen) {
	rows := parseScreen(screen)
	if cursorY < 0 || cursorY >= len(rows) {
		return s
	}
	top, bottom := cursorY, cursorY
	for top >= 0 && !rows[top].startsWith(rule) {
		top--
	}
	for bottom < len(rows) && !rows[bottom].startsWith(rule) {
		bottom++
	}
	if top < 0 || bottom == len(rows) || top == bottom || !rows[top+1].startsWith(promptStart) {
		return Screen{LimitMenu: isLimitMenu(rows, cursorY)}
	}
	// With a subagent's view open, the box is that subagent's.
	if s.HasPrompt, s.Typed = true, typed(rows[top+1:bottom]); s.Typed == "" && rows[top+1].startsWith(promptStart+"Message @") {
		return Screen{}
	}
	s.Inserting = slices.ContainsFunc(rows[bottom:], func(r row) bool { return r.startsWith("  -- INSERT --") })

	// Upwards from the box come a row for notices, the status, the queue and the conversation.
	above, status := cutStatus(rows[:max(top-1, 0)])
	s.Retry = announcedWait(status)
	above, s.Queued = cutQueue(above)
	s.Output = digest(above)
	return s
}

func typed(box []row) string {
	text := slices.DeleteFunc(slices.Concat(box...)[1:], func(g glyph) bool { return unicode.IsSpace(g.char) })
	// A hint is dim, except for its first character when that is under the cursor.
	rest := text
	if len(rest) > 1 && rest[0].reverse {
		rest = rest[1:]
	}
	if !slices.ContainsFunc(rest, func(g glyph) bool { return !g.dim }) {
		return ""
	}
	return text.String()
}

// cutStatus takes off the spinner's row, with the tips and tasks that hang from it.
func cutStatus(rows []row) (above []row, status string) {
	y := lastMarked(rows)
	if y < 0 {
		return rows, ""
	}
	status, _, _ = strings.Cut(strings.Join(words(rows[y:]...), " "), " ⎿")
	if strings.ContainsRune(spinnerFrames, rows[y][0].char) {
		return rows[:y], status
	}
	// With reduced motion the spinner is a bullet, as the model's words have.
	if _, after, found := strings.Cut(status, "…"); found && rows[y].startsWith("●") && (after == "" || strings.HasPrefix(after, " (") && strings.HasSuffix(after, ")")) {
		return rows[:y], ""
	}
	return rows, ""
}

// announcedWait reads "retrying in 1h". The client drops the smaller units, so
// that is any wait of less than two hours.
func announcedWait(status string) (wait time.Duration) {
	_, rest, _ := strings.Cut(strings.ToLower(status), "· retrying in ")
	var smallest time.Duration
	for word := range strings.FieldsSeq(rest) {
		count, unit := timeWord(word)
		if unit == 0 || smallest != 0 && unit >= smallest {
			break
		}
		wait, smallest = wait+count*unit, unit
	}
	return wait + smallest
}

// timeWord splits a word such as "5m". The unit is 0 for any other word.
func timeWord(word string) (count, unit time.Duration) {
	for i, unit := range [...]time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour} {
		if digits, ok := strings.CutSuffix(word, "smhd"[i:i+1]); ok {
			if n, err := strconv.ParseUint(digits, 10, 16); err == nil {
				return time.Duration(n), unit
			}
		}
	}
	return 0, 0
}

// cutQueue takes off the queued messages. A note follows the last of them, and they
// have their arrow's colour, which a message that has been sent does not.
func cutQueue(rows []row) (above []row, queued string) {
	rows = trimBlank(rows)
	note := slices.IndexFunc(rows[lastMarked(rows)+1:], func(r row) bool { return strings.HasPrefix(strings.Join(words(r), " "), "⎿ Queued") })
	if note < 0 {
		return rows, ""
	}
	for above = rows[:lastMarked(rows)+1+note]; ; {
		y := lastMarked(above)
		if y < 0 || !above[y].startsWith(messageStart) || len(above[y]) < 3 || above[y][0].colour != above[y][2].colour {
			break
		}
		above, queued = above[:y], strings.Join(words(above[y:]...)[1:], "")+queued
	}
	if queued == "" {
		return rows, ""
	}
	return above, queued
}

// digest leaves out bullets, which blink, and times, which tick beside a tool's name.
func digest(conversation []row) string {
	var end []string
	for _, r := range slices.Backward(conversation[outputStart(conversation):]) {
		text := strings.FieldsFunc(r.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
		text = slices.DeleteFunc(text, func(word string) bool { _, unit := timeWord(word); return unit != 0 })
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
	for y := len(rows) - 1; y >= 0; y-- {
		if rows[y].marked() && !rows[y].startsWith("●") && !rows[y].startsWith("⏺") {
			for y < len(rows) && !rows[y].blank() {
				y++
			}
			return y
		}
	}
	return 0
}

// isLimitMenu wants the heading right under the dialog's own edge, where no question
// of the model's can be put, and the cursor on one of its rows.
func isLimitMenu(rows []row, cursorY int) bool {
	edge := lastMarked(rows)
	if edge < 0 || cursorY < edge || !rows[edge].startsWith(rule) && !rows[edge].startsWith("▔▔") || !rows[cursorY].startsWith("  ❯ ") {
		return false
	}
	text := strings.ToLower(strings.Join(words(rows[edge+1:]...), " "))
	return strings.HasPrefix(text, "what do you want to do? ") && strings.HasSuffix(text, "esc to cancel") &&
		strings.Contains(text, ". stop and wait for limit to reset ")
}
