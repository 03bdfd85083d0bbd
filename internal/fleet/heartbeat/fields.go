package heartbeat

import "bytes"

const byteOrderMark = "\ufeff"

// lineStart is a line that has been read as far as the end of its first field.
type lineStart struct {
	// text is the line without the bullet or the pipe that may stand before it.
	text            []byte
	bulleted, piped bool
	// first is the first field, and rest is what follows its pipe.
	first, rest []byte
	// unix is the time in the first field, and stamp says how it is spelt.
	unix  int64
	stamp stampKind
}

func (s *lineStart) read(text []byte) {
	// Nearly every line begins with an exact stamp and " |", and needs no searching.
	const restBegins = stampLength + len(" |")
	if len(text) >= restBegins && string(text[stampLength:restBegins]) == " |" {
		s.unix, s.stamp = readStamp(text[:stampLength])
		if s.stamp == stampExact {
			s.text = trim(text)
			s.first = s.text[:stampLength]
			s.rest = s.text[restBegins:]
			return
		}
	}
	text = trim(bytes.TrimPrefix(text, []byte(byteOrderMark)))
	text, s.bulleted = cutBullet(text)
	text, s.piped = bytes.CutPrefix(text, []byte("|"))
	s.text = trim(text)
	s.first, s.rest, _ = cutField(s.text)
	s.unix, s.stamp = readStamp(s.first)
}

// hasTime reports whether the line starts with a time, even one with a mistake in it.
func (s *lineStart) hasTime() bool {
	return s.stamp != stampUnreadable || startsWithStamp(s.text)
}

// isTableOrHeading reports Markdown that may well have a state in its second column.
func (s *lineStart) isTableOrHeading() bool {
	isHeading := bytes.HasPrefix(s.text, []byte("#")) && findStamp(s.first) < 0
	return s.piped || isHeading
}

// trim is bytes.TrimSpace, made quick for a field with at most one space on each side.
func trim(b []byte) []byte {
	if len(b) > 0 && b[0] == ' ' {
		b = b[1:]
	}
	if len(b) > 0 && b[len(b)-1] == ' ' {
		b = b[:len(b)-1]
	}
	if len(b) > 0 && isVisibleASCII(b[0]) && isVisibleASCII(b[len(b)-1]) {
		return b
	}
	return bytes.TrimSpace(b)
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// cutField returns the text before the first pipe, trimmed, and the text after it.
func cutField(b []byte) (field, rest []byte, found bool) {
	pipe := bytes.IndexByte(b, '|')
	if pipe < 0 {
		return trim(b), nil, false
	}
	return trim(b[:pipe]), b[pipe+1:], true
}

// cutBullet removes the marker of a Markdown list item.
func cutBullet(b []byte) (rest []byte, found bool) {
	for _, bullet := range [...]string{"- [ ]", "- [x]", "-", "*", "+", "•", "0.", "00.", "0)", "00)"} {
		if !matches(b, bullet) {
			continue
		}
		rest = b[len(bullet):]
		if matches(rest, " ") || matches(rest, "\t") {
			return trim(rest), true
		}
	}
	return b, false
}

// findMissingLineEnd looks for a line end that was written as the two characters \n or \r
// (escaped), or that was left out before a second heartbeat (fused).
func findMissingLineEnd(text []byte) (escaped, fused bool) {
	if endsWithEscape(text) {
		return true, false
	}
	// The search begins just after the minutes of the line's own stamp.
	at := min(len(stampToMinutes), len(text))
	for {
		offset := findStamp(text[at:])
		if offset < 0 {
			return false, fused
		}
		at += offset
		// A bullet or a pipe may stand between the escape and the stamp.
		const longestGap = 8
		before := bytes.TrimRight(text[max(at-longestGap, 0):at], " -*|")
		if endsWithEscape(before) {
			return true, false
		}
		fused = fused || beginsHeartbeat(text[at:])
		at++
	}
}

func endsWithEscape(b []byte) bool {
	n := len(b)
	return n >= 2 && b[n-2] == '\\' && (b[n-1] == 'n' || b[n-1] == 'r')
}

// beginsHeartbeat reports whether the stamp that b starts with is a field of its own, and
// is followed by a state. A stamp alone may be a time that a note quotes.
func beginsHeartbeat(b []byte) bool {
	const enoughForTwoFields = 64
	stamp, rest, _ := cutField(b[:min(enoughForTwoFields, len(b))])
	state, _, _ := cutField(rest)
	return !bytes.ContainsRune(stamp, ' ') && stateOf(bytes.ToLower(state)) != ""
}
