package rundir

import (
	"strings"

	"swarph/internal/message"
)

// Literal writes anyone's text into a line of Markdown. Control characters are spelt
// out, and text that could be read as markup becomes a code span, in which a path or a
// command is still exact for a session that reads the file as it is.
func Literal(text string) string {
	text = message.Line(text)
	if !couldBeMarkup(text) {
		return text
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " " // A backtick at either end must not join the fence.
	}
	return fence + text + fence
}

func couldBeMarkup(text string) bool {
	hasEntity := strings.Contains(text, "&") && strings.Contains(text, ";")
	hasLink := strings.Contains(text, "](")
	return strings.ContainsAny(text, "<`*~\\") || hasEntity || hasLink || opensEmphasis(text)
}

// opensEmphasis reports an underscore that is not inside a word.
func opensEmphasis(text string) bool {
	previous := ' '
	for _, r := range text {
		if r == '_' && !isLetterOrDigit(previous) {
			return true
		}
		previous = r
	}
	return false
}

// fromLiteral returns the text of a cell that is one code span, and any other as it is.
func fromLiteral(cell string) string {
	rest := strings.TrimLeft(cell, "`")
	fence := cell[:len(cell)-len(rest)]
	text, closed := strings.CutSuffix(rest, fence)
	if closed && !strings.Contains(text, fence) {
		return strings.TrimSpace(text)
	}
	return cell
}
