package claude

import "bytes"

const (
	// keptString is how much of a string an abridged line keeps, before cutMark.
	keptString = 16 << 10
	cutMark    = " [the rest is in the transcript]"
	// keptMembers is how many members it keeps of each array and object.
	keptMembers = 128
	// abridgedLimit is the most that may be left of a line.
	abridgedLimit = 8 << 20
)

// abridger shortens a JSON text that comes in pieces, and keeps it valid. What swarph
// reads of an entry is its ids, types and times, and the start of its texts.
type abridger struct {
	kept []byte

	// commas has a count for each array or object that is open, innermost last.
	commas []int
	// droppedDepth is set while members are left out. It counts the brackets that have to
	// close for that to end.
	droppedDepth int

	inString bool
	// stringLength is how many bytes of the open string have been kept.
	stringLength int
	// stringCut is set once the rest of the open string is being left out.
	stringCut bool
	// escaped is set after a backslash, and hexLeft within a \uXXXX.
	escaped bool
	hexLeft int
}

func (a *abridger) write(piece []byte) {
	for len(piece) > 0 {
		// Most of a long line is the rest of one string, where only these two bytes matter.
		if a.stringCut && !a.escaped && a.hexLeft == 0 {
			next := bytes.IndexAny(piece, `"\`)
			if next < 0 {
				return
			}
			piece = piece[next:]
		}
		if a.inString {
			a.stringByte(piece[0])
		} else {
			a.structureByte(piece[0])
		}
		piece = piece[1:]
	}
}

func (a *abridger) stringByte(c byte) {
	betweenEscapes := !a.escaped && a.hexLeft == 0
	switch {
	case a.escaped:
		a.escaped = false
		if c == 'u' {
			a.hexLeft = 4
		}
	case a.hexLeft > 0:
		a.hexLeft--
	case c == '\\':
		a.escaped = true
	case c == '"':
		a.inString, a.stringCut = false, false
		a.keep(c)
		return
	}
	if a.stringCut {
		return
	}
	startsCharacter := betweenEscapes && c&0xC0 != 0x80
	if a.stringLength >= keptString && startsCharacter {
		a.stringCut = true
		a.keep([]byte(cutMark)...)
		return
	}
	a.stringLength++
	a.keep(c)
}

func (a *abridger) structureByte(c byte) {
	innermost := len(a.commas) - 1
	opens, closes := c == '{' || c == '[', c == '}' || c == ']'
	switch {
	case c == '"':
		a.inString, a.stringLength = true, 0
	case opens && a.droppedDepth > 0:
		a.droppedDepth++
	case opens:
		a.commas = append(a.commas, 0)
	case closes && a.droppedDepth > 1:
		a.droppedDepth--
	case closes && innermost >= 0:
		a.commas, a.droppedDepth = a.commas[:innermost], 0
	case c == ',' && a.droppedDepth == 0 && innermost >= 0:
		a.commas[innermost]++
		if a.commas[innermost] == keptMembers {
			a.droppedDepth = 1
		}
	}
	a.keep(c)
}

func (a *abridger) keep(text ...byte) {
	if a.droppedDepth == 0 {
		a.kept = append(a.kept, text...)
	}
}
