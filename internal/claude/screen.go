package claude

import (
	"slices"
	"strings"
	"time"
)

const (
	// rule is the line that the client draws above and below its input box.
	rule = "─"
	// promptStart begins the input box. Earlier prompts and a dialog's selected row have
	// the same arrow, but an ordinary space after it.
	promptStart  = "❯\u00a0"
	messageStart = "❯ "
	// promptColumn is where the text begins, after promptStart.
	promptColumn = 2
)

// Screen is what a client shows. Text has all white space taken out, because the
// client wraps it. Without a prompt, only LimitMenu can be set.
type Screen struct {
	// HasPrompt reports a conversation's input box around the cursor.
	HasPrompt bool
	// Typed is the text in the box. A hint of the client's is not typed text.
	Typed string
	// MayBeHint reports that Typed could as well be a hint. That happens only on a screen
	// without colours, where a hint is not dim.
	MayBeHint bool
	// Stashed reports a draft that was put aside with Ctrl-S.
	Stashed bool
	// Mode is the permission mode, as --permission-mode spells it, or "" if none is shown.
	Mode string
	// Inserting is vim's INSERT mode, where Escape does nothing but leave the mode.
	Inserting bool
	// Queued is the text of the messages that wait for the turn to take them.
	Queued string

	// Tokens is the spinner's count of what the model has sent in this turn, or 0 if none
	// is shown. From a thousand it is rounded to hundreds.
	Tokens int
	// TokensCrowdedOut reports a spinner with no count, and no room for one.
	TokensCrowdedOut bool
	// Output is a digest of the end of the model's and its tools' output since the last
	// prompt, or "" if there is none. It is needed beside Tokens because the client hides
	// the spinner while it shows text that streams.
	Output string
	// Hook names the hook that the client is waiting for, such as "Stop hook", or is "".
	Hook string
	// Retry is the wait within which the client has announced another try, or 0.
	Retry time.Duration

	// LimitMenu reports the menu that a usage limit opens.
	LimitMenu bool
}

// Cursor is a place on the screen, counted from 0.
type Cursor struct{ X, Y int }

// ReadScreen reads a screen that was captured with its colours.
func ReadScreen(screen []string, cursor Cursor) Screen {
	rows := parseScreen(screen)
	if cursor.Y < 0 || cursor.Y >= len(rows) {
		return Screen{}
	}
	parts, found := splitAtBox(rows, cursor)
	if !found {
		return Screen{LimitMenu: isLimitMenu(rows, cursor.Y)}
	}
	if parts.belongsToSubagent() {
		return Screen{}
	}

	s := Screen{HasPrompt: true, Stashed: parts.stashed(), Mode: parts.mode(), Inserting: parts.inserting()}
	s.Typed, s.MayBeHint = parts.typed()

	// Upwards from the box come the spinner, the queue and the conversation.
	above, status := cutSpinner(parts.above)
	s.Tokens, s.Hook, s.Retry = status.tokens(), status.hook(), status.retry()
	s.TokensCrowdedOut = s.Tokens == 0 && s.Retry == 0 && status.fills(parts.width)
	above, s.Queued = cutQueue(above)
	s.Output = digest(above)
	return s
}

// layout is a screen that has an input box, from top to bottom.
type layout struct {
	above []row
	// notices is the row above the box's upper rule.
	notices   row
	upperRule row
	box       []row
	footer    []row
	// width is the pane's, which the box's lower rule spans.
	width int
	// cursorAtStart is set when the cursor is on the box's first character.
	cursorAtStart bool
}

// splitAtBox finds the input box that holds the cursor.
func splitAtBox(rows []row, cursor Cursor) (parts layout, found bool) {
	// The rows of a draft are indented, so the box ends at the nearest marked rows.
	first := lastMarked(rows[:cursor.Y+1])
	if first < 1 || !rows[first].startsWith(promptStart) || !isUpperRule(rows[first-1]) {
		return layout{}, false
	}
	height := 1 + slices.IndexFunc(rows[first+1:], row.marked)
	if height == 0 || !rows[first+height].startsWith(rule) {
		return layout{}, false
	}
	parts = layout{upperRule: rows[first-1], box: rows[first : first+height], footer: rows[first+height+1:]}
	parts.width = len(rows[first+height])
	parts.cursorAtStart = cursor == Cursor{X: promptColumn, Y: first}
	if first >= 2 {
		parts.above, parts.notices = rows[:first-2], rows[first-2]
	}
	return parts, true
}

// isUpperRule allows for the session's name, which can leave only the rule's right end.
func isUpperRule(r row) bool {
	return r.startsWith(rule) || strings.HasSuffix(textOfRows(r), rule)
}

// isLimitMenu wants the heading right under the dialog's own edge, where no question
// of the model's can be put, and the cursor on one of its rows.
func isLimitMenu(rows []row, cursorY int) bool {
	edge := lastMarked(rows)
	if edge < 0 || cursorY < edge || !rows[cursorY].startsWith("  ❯ ") {
		return false
	}
	if !rows[edge].startsWith(rule) && !rows[edge].startsWith("▔") {
		return false
	}
	text := strings.ToLower(textOfRows(rows[edge+1:]...))
	return strings.HasPrefix(text, "what do you want to do? ") &&
		strings.Contains(text, ". stop and wait for limit to reset ") &&
		strings.HasSuffix(text, "esc to cancel")
}
