// Package display prepares text for a person at a terminal.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Line spells out whatever in s could drive a terminal or start a new line:
// control characters, direction overrides and bytes that are not UTF-8.
func Line(s string) string { return escape(s, "") }

// Text is Line for a passage, whose tabs and line ends stay.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\t\n") }

func escape(s, keep string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		unsafe := unicode.IsControl(r) || r >= utf8.RuneSelf && (size == 1 || unicode.Is(unicode.Bidi_Control, r))
		if unsafe && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// Span writes a length of time in its two largest units: 45s, 12m, 3h05m, 2d04h.
func Span(d time.Duration) string {
	switch s := int64(max(d, 0) / time.Second); {
	case s < 120:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm", s/60)
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	default:
		return fmt.Sprintf("%dd%02dh", s/86400, s/3600%24)
	}
}
