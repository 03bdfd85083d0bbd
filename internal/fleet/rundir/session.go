package rundir

import (
	"cmp"
	"strings"
	"unicode"
)

// Session is a lane's address: free text, often "title [id]".
type Session string

// bracket is what the text ends with, in brackets of their own, or "".
func (s Session) bracket() string {
	words := strings.Fields(bare(strings.TrimSpace(string(s))))
	if len(words) == 0 {
		return ""
	}
	inside, opened := strings.CutPrefix(bare(words[len(words)-1]), "[")
	if inside, closed := strings.CutSuffix(inside, "]"); opened && closed {
		return inside
	}
	return ""
}

// ID is the [id] that ends the text, or "". Titles also end in tags, which many
// sessions share, so a word, a ticket or a number of something else is none:
// [wip], [Draft], [PROJ-12], [#12], [1/3].
func (s Session) ID() string {
	const lower = "abcdefghijklmnopqrstuvwxyz"
	id := s.bracket()
	only := func(allowed string) bool { return strings.Trim(strings.ToLower(id), allowed) == "" }
	if !only("-") && (only("0123456789abcdef-") || only(nameCharacters+"_") && !only(lower) && !unicode.IsUpper(rune(id[0]))) {
		return id
	}
	return ""
}

// identity is the same for two texts that name one session: the id, else the whole
// text. It is "" for a placeholder such as "-".
func (s Session) identity() string {
	if id := s.ID(); id != "" {
		return id
	}
	if !strings.ContainsFunc(string(s), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return strings.TrimSpace(string(s))
}

// MayBe reports whether two texts could name one session. It errs towards yes, where
// the retiring of a lane errs towards no.
func (s Session) MayBe(other Session) bool {
	name := func(s Session) string { return cmp.Or(s.bracket(), strings.TrimSpace(string(s))) }
	return name(s) == name(other)
}

// IsTitle reports whether it is only a title, which a new session may be given too.
func (s Session) IsTitle() bool { return s.bracket() == "" }
