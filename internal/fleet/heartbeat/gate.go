package heartbeat

import (
	"bytes"
	"fmt"
	"time"

	"swarph/internal/file"
)

// Rule is a rule of the gate, spelt as what is wrong with a line that breaks it.
type Rule string

// The rules. A line that breaks only Spelling is still read as a heartbeat.
const (
	TooLong        Rule = "the line is longer than the limit of 1 MB"
	NULBytes       Rule = "NUL bytes, as from a UTF-16 append to a UTF-8 file"
	Misencoded     Rule = "UTF-8 was appended to a UTF-16 file"
	LeadingPipe    Rule = "a leading pipe shifts every field"
	LiteralNewline Rule = `a literal \n or \r stands where a line should end`
	Fused          Rule = "two heartbeats are fused by a missing newline"
	TooFewFields   Rule = `fewer than three fields; write "UTC | state | task"`
	BadTime        Rule = "the first field is not a time of the form YYYY-MM-DDTHH:MM:SSZ"
	NoZone         Rule = "the time has no zone; write UTC, ending in Z"
	ImpossibleDate Rule = "an impossible date or time"
	UnknownState   Rule = "unknown state"
	EmptyTask      Rule = "the task is empty"
	Future         Rule = "the time is more than 2 minutes in the future"
	Spelling       Rule = "not the standard spelling"
)

const (
	// MaxLine is the length in bytes of the longest line that is read.
	MaxLine = 1 << 20
	// MaxSkew is how far ahead a writer's clock may be.
	MaxSkew = 2 * time.Minute
)

// Gate judges lines.
type Gate struct {
	Now time.Time
	// off is a rule that is switched off, for the self-test.
	off Rule
}

// Line is the gate's reading of a line. It points into the bytes it was read from.
type Line struct {
	// Attempt is false for prose, which is never a fault.
	Attempt bool
	// Fault is the first rule that the line breaks, or "".
	Fault Rule

	unix             int64
	state            State
	word, task, note []byte
}

// IsBeat reports whether the line says plainly what a heartbeat must.
func (l *Line) IsBeat() bool { return l.Attempt && (l.Fault == "" || l.Fault == Spelling) }

// Beat copies the heartbeat out of a line that is one.
func (l *Line) Beat() Beat {
	return Beat{time.Unix(l.unix, 0).UTC(), l.state, string(l.task), string(l.note)}
}

// Read judges one line, given without its line end.
func (g Gate) Read(text []byte) (l Line) {
	g.read(text, &l)
	return l
}

// read allocates nothing for a valid line: a census makes millions of these calls.
func (g Gate) read(text []byte, l *Line) {
	*l = Line{}
	check := func(rule Rule, broken bool) {
		if broken && l.Fault == "" && rule != g.off {
			l.Fault = rule
		}
	}
	if len(text) > MaxLine {
		l.Attempt, l.Fault = true, TooLong
		return
	}
	if bytes.IndexByte(text, 0) >= 0 {
		check(NULBytes, true)
		text = bytes.TrimLeft(bytes.ReplaceAll(text, []byte{0}, nil), "\xfe\xff")
	}
	var first, rest []byte
	var bulleted, piped bool
	unix, stampFault := readStamp(text[:min(len(text), stampLength)])
	if stampFault == stampExact && len(text) > stampLength+1 && string(text[stampLength:stampLength+2]) == " |" {
		text = trim(text)
		first, rest = text[:stampLength], text[stampLength+2:]
	} else {
		text, bulleted = cutBullet(trim(bytes.TrimPrefix(text, []byte("\ufeff"))))
		text, piped = bytes.CutPrefix(text, []byte("|"))
		text = trim(text)
		first, rest, _ = cutField(text)
		unix, stampFault = readStamp(first)
	}
	word, body, hasTask := cutField(rest)
	l.unix, l.word, l.state = unix, word, stateOf(word)
	capitalised := l.state == ""
	if capitalised {
		l.state = stateOf(bytes.ToLower(word))
	}
	// A table or a heading may well have a state in its second column.
	tableOrHeading := piped || len(text) > 0 && text[0] == '#' && findStamp(first) < 0
	if l.Attempt = stampFault != stampUnreadable || startsWithStamp(text) || l.state != "" && !tableOrHeading; !l.Attempt {
		if l.Fault = ""; file.Misencoded(text) {
			l.Attempt, l.Fault = true, Misencoded
		}
		return
	}
	l.task, l.note, _ = cutField(body)
	l.note = trim(l.note)

	escaped, fused := runsOn(text)
	check(LeadingPipe, piped)
	check(LiteralNewline, escaped)
	check(Fused, fused)
	check(TooFewFields, !hasTask)
	check(BadTime, stampFault == stampUnreadable)
	check(NoZone, stampFault == stampNoZone)
	check(ImpossibleDate, stampFault == stampImpossible)
	check(UnknownState, l.state == "")
	check(EmptyTask, len(l.task) == 0)
	check(Future, l.unix > g.Now.Unix()+int64(MaxSkew/time.Second))
	check(Spelling, bulleted || stampFault == stampPlain || capitalised && l.state != "")
}

func trim(b []byte) []byte {
	if n := len(b); n > 0 && b[0] == ' ' {
		b = b[1:]
	}
	if n := len(b); n > 0 && b[n-1] == ' ' {
		b = b[:n-1]
	}
	if n := len(b); n > 0 && b[0]-'!' <= '~'-'!' && b[n-1]-'!' <= '~'-'!' {
		return b // One space a side is all that most fields have.
	}
	return bytes.TrimSpace(b)
}

func cutField(b []byte) (field, rest []byte, found bool) {
	if pipe := bytes.IndexByte(b, '|'); pipe >= 0 {
		return trim(b[:pipe]), b[pipe+1:], true
	}
	return trim(b), nil, false
}

func cutBullet(b []byte) (rest []byte, found bool) {
	for _, bullet := range [...]string{"- [ ]", "- [x]", "-", "*", "+", "•", "0.", "00.", "0)", "00)"} {
		if matches(b, bullet) && len(b) > len(bullet) && (b[len(bullet)] == ' ' || b[len(bullet)] == '\t') {
			return trim(b[len(bullet):]), true
		}
	}
	return b, false
}

// runsOn looks for a line end that went missing: one written as the two
// characters \n or \r, or none at all before a second heartbeat.
func runsOn(text []byte) (escaped, fused bool) {
	endsEscaped := func(b []byte) bool {
		n := len(b)
		return n >= 2 && b[n-2] == '\\' && (b[n-1] == 'n' || b[n-1] == 'r')
	}
	escaped = endsEscaped(text)
	// A note may quote a time, so a stamp alone is not a second heartbeat.
	for from := min(stampLength-4, len(text)); !escaped; from++ {
		at := findStamp(text[from:])
		if at < 0 {
			break
		}
		from += at
		escaped = endsEscaped(bytes.TrimRight(text[max(from-8, 0):from], " -*|"))
		stamp, rest, _ := cutField(text[from:min(from+64, len(text))])
		word, _, _ := cutField(rest)
		fused = fused || !bytes.ContainsRune(stamp, ' ') && stateOf(bytes.ToLower(word)) != ""
	}
	return escaped, fused && !escaped
}

// Reason says what is wrong with a line, and how to put it right.
func (l *Line) Reason() string {
	switch l.Fault {
	case UnknownState:
		return fmt.Sprintf("%s %.40q; use %s", l.Fault, l.word, StateNames)
	case Spelling:
		return fmt.Sprintf("%s, which is: %.300s", l.Fault, l.Beat())
	}
	return string(l.Fault)
}
