package claude

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// spinnerFrames are the characters that the spinner turns through.
const spinnerFrames = "·✢✳*✶✻✽"

// spinner is the text of the row that says what a turn is doing, such as
// "✻ Musing… (running Stop hooks… 1/2 · 2s · ↓ 1.5k tokens)".
type spinner string

// cutSpinner takes off the spinner, with the tips and tasks that hang from it.
func cutSpinner(rows []row) (above []row, s spinner) {
	// In a narrow pane the spinner wraps, and its later rows begin in the first column.
	const mostRows = 3
	last := lastMarked(rows)
	for y := last; y >= 0 && y > last-mostRows && rows[y].marked(); y-- {
		text, _, _ := strings.Cut(textOfRows(rows[y:]...), " ⎿")
		if spinner(text).isSpinner() {
			return rows[:y], spinner(text)
		}
	}
	return rows, ""
}

func (s spinner) isSpinner() bool {
	frame, _, _ := strings.Cut(string(s), " ")
	if frame != "●" {
		return frame != "" && strings.Contains(spinnerFrames, frame)
	}
	// With reduced motion the spinner is a bullet, as the model's words have.
	_, after, found := strings.Cut(string(s), "…")
	hasDetails := strings.HasPrefix(after, " (") && strings.HasSuffix(after, ")")
	return found && (after == "" || hasDetails)
}

// details returns the items between the parentheses.
func (s spinner) details() []string {
	_, inside, found := strings.Cut(string(s), "… (")
	if !found {
		return nil
	}
	items := strings.Split(strings.TrimSuffix(inside, ")"), "·")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

// tokens reads "↓ 980 tokens" and "↓ 1.5k tokens".
func (s spinner) tokens() int {
	for _, item := range s.details() {
		fields := strings.Fields(item)
		if len(fields) != 3 || !strings.HasPrefix(fields[2], "token") {
			continue
		}
		number := strings.NewReplacer("k", "e3", "m", "e6").Replace(fields[1])
		count, err := strconv.ParseFloat(number, 64)
		if err == nil && count > 0 && count < math.MaxInt32 {
			return int(count)
		}
	}
	return 0
}

// fills reports whether the spinner leaves too little of a pane's width for a token count.
// The client then leaves the count out.
func (s spinner) fills(width int) bool {
	// That is the width of " · ↓ 100.0k tokens", and of the margin that the client keeps.
	const countWidth = 18 + 3
	return s != "" && utf8.RuneCountInString(string(s))+countWidth > width
}

// hook reads the first of the details. That is "running Stop hook", or "running Stop
// hooks… 1/2", or the hook's own statusMessage with an ellipsis after it.
func (s spinner) hook() string {
	details := s.details()
	if len(details) == 0 {
		return ""
	}
	fields := strings.Fields(details[0])
	switch {
	case len(fields) >= 3 && fields[0] == "running" && strings.HasPrefix(fields[2], "hook"):
		return fields[1] + " hook"
	case strings.Contains(details[0], "…"):
		return "hook"
	}
	return ""
}

// retry reads "retrying in 1h". The client drops the smaller units, so that is any wait
// of less than two hours.
func (s spinner) retry() time.Duration {
	// The client announces a wait with a frame of its spinner even under reduced motion,
	// so after a bullet these words are the model's.
	if strings.HasPrefix(string(s), "●") {
		return 0
	}
	_, rest, _ := strings.Cut(strings.ToLower(string(s)), "· retrying in ")
	var wait, smallest time.Duration
	for word := range strings.FieldsSeq(rest) {
		count, unit := timeWord(word)
		if unit == 0 || smallest != 0 && unit >= smallest {
			break
		}
		wait += count * unit
		smallest = unit
	}
	return wait + smallest
}

// timeWord splits a word such as "5m". The unit is 0 for any other word.
func timeWord(word string) (count, unit time.Duration) {
	digits := strings.TrimRight(word, "smhd")
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0, 0
	}
	switch word[len(digits):] {
	case "s":
		unit = time.Second
	case "m":
		unit = time.Minute
	case "h":
		unit = time.Hour
	case "d":
		unit = 24 * time.Hour
	}
	return time.Duration(n), unit
}
