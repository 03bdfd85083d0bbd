package rundir

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"swarph/internal/message"
)

// Session is a lane's address: free text, often "title [id]".
type Session string

func (s Session) trimmed() string { return strings.TrimSpace(string(s)) }

// Check fails for an address that a row could not hold exactly.
func (s Session) Check() error {
	text := s.trimmed()
	if text == "" || strings.Contains(text, "|") || message.Line(text) != text {
		return errors.New("a session cannot be empty, or hold a pipe or a control character")
	}
	return nil
}

// bracketed returns the last word if it is in brackets, without them. Otherwise it is "".
func (s Session) bracketed() string {
	words := strings.Fields(bare(s.trimmed()))
	if len(words) == 0 {
		return ""
	}
	inside, opened := strings.CutPrefix(bare(words[len(words)-1]), "[")
	inside, closed := strings.CutSuffix(inside, "]")
	if !opened || !closed {
		return ""
	}
	return inside
}

// ID is the [id] that ends the text, or "". A title can also end in a tag that many
// sessions share, so these are no ids: [wip], [Draft], [PROJ-12], [#12], [1/3].
func (s Session) ID() string {
	id := s.bracketed()
	madeOf := func(characters string) bool { return strings.Trim(strings.ToLower(id), characters) == "" }
	if madeOf("-") {
		return ""
	}
	isHexadecimal := madeOf("0123456789abcdef-")
	isWord := madeOf("abcdefghijklmnopqrstuvwxyz")
	isToken := madeOf(nameCharacters+"_") && !isWord && !unicode.IsUpper(rune(id[0]))
	if isHexadecimal || isToken {
		return id
	}
	return ""
}

// identity is the same for two texts that name one session: the id, else the whole
// text. It is "" for a placeholder such as "-".
func (s Session) identity() string {
	if !strings.ContainsFunc(string(s), isLetterOrDigit) {
		return s.ID()
	}
	return cmp.Or(s.ID(), s.trimmed())
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// MayBe reports whether two texts could name one session. It takes any word in brackets
// for an id, so it says yes more often than the rule that retires a lane.
func (s Session) MayBe(other Session) bool {
	return cmp.Or(s.bracketed(), s.trimmed()) == cmp.Or(other.bracketed(), other.trimmed())
}

// IsTitle reports whether it is only a title, which a new session may be given too.
func (s Session) IsTitle() bool { return s.bracketed() == "" }

// Names reports whether it is the address of a client with this conversation id and title.
// An [id] may be the start of the conversation's. Only an address without one goes by the title.
func (s Session) Names(conversation, title string) bool {
	const shortestPrefix = 4
	id := strings.ToLower(s.ID())
	if id != "" {
		return len(id) >= shortestPrefix && strings.HasPrefix(conversation, id)
	}
	return s.identity() != "" && (s.trimmed() == conversation || s.trimmed() == title)
}
