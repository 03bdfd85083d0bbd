package heartbeat

import (
	"bytes"
	"fmt"
	"time"
)

// Rule is a rule of the gate, spelt as what is wrong with a line that breaks it.
type Rule string

// The rules. A line that breaks only Spelling is still read as a heartbeat.
const (
	TooLong        Rule = "the line is longer than the limit of 1 MB"
	NULBytes       Rule = "NUL bytes, as from a UTF-16 append to a UTF-8 file"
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
	// disabled is a rule that is switched off, for the self-test.
	disabled Rule
}

// Line is the gate's reading of a line. It points into the bytes it was read from.
type Line struct {
	// Attempt is false for prose, which is never a fault.
	Attempt bool
	// Fault is the first rule that the line breaks, or "".
	Fault Rule

	unix  int64
	state State
	// stateField is the second field as it was written.
	stateField, task, note []byte
}

// IsBeat reports whether the line can be read as a heartbeat.
func (l *Line) IsBeat() bool { return l.Attempt && (l.Fault == "" || l.Fault == Spelling) }

// Beat copies the heartbeat out of a line that is one.
func (l *Line) Beat() Beat {
	return Beat{Time: time.Unix(l.unix, 0).UTC(), State: l.state, Task: string(l.task), Note: string(l.note)}
}

// Reason says what is wrong with a line, and how to put it right.
func (l *Line) Reason() string {
	switch l.Fault {
	case UnknownState:
		return fmt.Sprintf("%s %.40q; use %s", l.Fault, l.stateField, StateNames)
	case Spelling:
		return fmt.Sprintf("%s, which is: %.300s", l.Fault, l.Beat())
	}
	return string(l.Fault)
}

// Read judges one line, given without its line end.
func (g Gate) Read(text []byte) Line {
	var line Line
	g.read(text, &line)
	return line
}

// read allocates nothing for a valid line: a census makes millions of these calls.
func (g Gate) read(text []byte, l *Line) {
	*l = Line{}
	if len(text) > MaxLine {
		l.Attempt = true
		l.Fault = TooLong
		return
	}
	hasNUL := bytes.IndexByte(text, 0) >= 0
	if hasNUL {
		text = bytes.TrimLeft(bytes.ReplaceAll(text, []byte{0}, nil), "\xfe\xff")
	}

	var start lineStart
	start.read(text)
	stateField, afterState, hasTask := cutField(start.rest)
	state := stateOf(stateField)
	capitalised := false
	if state == "" {
		state = stateOf(bytes.ToLower(stateField))
		capitalised = state != ""
	}
	l.Attempt = start.hasTime() || (state != "" && !start.isTableOrHeading())
	if !l.Attempt {
		return
	}
	task, note, _ := cutField(afterState)
	l.unix = start.unix
	l.state = state
	l.stateField = stateField
	l.task = task
	l.note = trim(note)

	check := func(rule Rule, broken bool) {
		if broken && l.Fault == "" && rule != g.disabled {
			l.Fault = rule
		}
	}
	escaped, fused := findMissingLineEnd(start.text)
	check(NULBytes, hasNUL)
	check(LeadingPipe, start.piped)
	check(LiteralNewline, escaped)
	check(Fused, fused)
	check(TooFewFields, !hasTask)
	check(BadTime, start.stamp == stampUnreadable)
	check(NoZone, start.stamp == stampNoZone)
	check(ImpossibleDate, start.stamp == stampImpossible)
	check(UnknownState, state == "")
	check(EmptyTask, len(task) == 0)
	check(Future, l.unix > g.Now.Unix()+int64(MaxSkew/time.Second))
	check(Spelling, start.bulleted || start.stamp == stampOtherSpelling || capitalised)
}
