// Package message prepares what swarph says to a person: text that cannot drive a
// terminal, tables, the remedy for an error, and what a mistyped name was meant to be.
package message

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out whatever in s could drive a terminal or start a new line:
// control characters, direction overrides and bytes that are not UTF-8.
func Line(s string) string { return escape(s, "") }

// Text is Line for a passage, whose tabs and line ends stay.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\t\n") }

// escape spells out each unsafe character of s, other than those in keep.
func escape(s, keep string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		character := s[:size]
		s = s[size:]
		isInvalid := r == utf8.RuneError && size == 1
		isUnsafe := isInvalid || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		if isUnsafe && !strings.ContainsRune(keep, r) {
			character = strings.Trim(strconv.QuoteToASCII(character), `"`)
		}
		out.WriteString(character)
	}
	return out.String()
}
