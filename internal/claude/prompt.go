package claude

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// The input box is drawn between two rules. Earlier prompts and a dialog's
	// selected row have the same arrow, but not the no-break space after it.
	rule        = "──"
	promptStart = "❯\u00a0"
)

// glyph is a character on screen, with the two attributes that matter here.
type glyph struct {
	char         rune
	dim, reverse bool
}

type row []glyph

func (r row) String() string {
	chars := make([]rune, len(r))
	for i, g := range r {
		chars[i] = g.char
	}
	return string(chars)
}

// ReadPrompt finds the input box around the cursor, on a screen that was captured
// with its colours. It returns what is typed there, with all white space taken
// out because the client wraps it. A hint is not typed text.
func ReadPrompt(screen []string, cursorY int) (typed string, found bool) {
	rows := parseScreen(screen)
	if cursorY >= len(rows) {
		return "", false
	}
	isRule := func(y int) bool { return strings.HasPrefix(rows[y].String(), rule) }
	top, bottom := cursorY, cursorY
	for top >= 0 && !isRule(top) {
		top--
	}
	for bottom < len(rows) && !isRule(bottom) {
		bottom++
	}
	if top < 0 || bottom == len(rows) || top == bottom || !strings.HasPrefix(rows[top+1].String(), promptStart) {
		return "", false
	}
	text := slices.DeleteFunc(slices.Concat(rows[top+1 : bottom]...)[1:], func(g glyph) bool { return unicode.IsSpace(g.char) })

	// A hint is dim, except for its first character when that is under the cursor.
	rest := text
	if len(rest) > 1 && rest[0].reverse {
		rest = rest[1:]
	}
	if !slices.ContainsFunc(rest, func(g glyph) bool { return !g.dim }) {
		return "", true
	}
	return text.String(), true
}

// parseScreen follows the colour sequences, which carry on from line to line.
func parseScreen(screen []string) []row {
	rows := make([]row, len(screen))
	var pen glyph
	for y, line := range screen {
		for i, piece := range strings.Split(line, "\x1b[") {
			if i > 0 {
				var parameters string
				parameters, piece, _ = strings.Cut(piece, "m")
				pen.apply(strings.Split(parameters, ";"))
			}
			for _, pen.char = range piece {
				rows[y] = append(rows[y], pen)
			}
		}
	}
	return rows
}

func (pen *glyph) apply(parameters []string) {
	for i := 0; i < len(parameters); i++ {
		switch parameters[i] {
		case "", "0":
			*pen = glyph{}
		case "2", "22":
			pen.dim = parameters[i] == "2"
		case "7", "27":
			pen.reverse = parameters[i] == "7"
		case "38", "48", "58": // A colour follows, as 5;n or as 2;r;g;b.
			if i += 2; i < len(parameters) && parameters[i-1] == "2" {
				i += 2
			}
		}
	}
}
