package rundir

import (
	"strings"
	"unicode"

	"swarph/internal/message"
)

// Literal writes anyone's text into a line of Markdown. Control characters are spelt
// out, and text that could be read as markup becomes a code span, in which a path or a
// command is still exact for a session that reads the file as it is.
func Literal(text string) string {
	text = message.Line(text)
	entity := strings.Contains(text, "&") && strings.Contains(text, ";")
	if !strings.ContainsAny(text, "<`*~\\") && !strings.Contains(text, "](") && !opensEmphasis(text) && !entity {
		return text
	}
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	if longest > 0 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// opensEmphasis reports an underscore that is not inside a word.
func opensEmphasis(text string) bool {
	previous := ' '
	for _, r := range text {
		if r == '_' && !unicode.IsLetter(previous) && !unicode.IsDigit(previous) {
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
	if text, closed := strings.CutSuffix(rest, fence); closed && !strings.Contains(text, fence) {
		return strings.TrimSpace(text)
	}
	return cell
}
