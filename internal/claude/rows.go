package claude

import "strings"

// glyph is a character on screen, with the attributes that matter here.
type glyph struct {
	char         rune
	dim, reverse bool
	colour       string
}

// faint reports dim text, or the grey that the light-ansi theme has in its place.
func (g glyph) faint() bool { return g.dim || g.colour == "90" }

type row []glyph

func (r row) String() string {
	chars := make([]rune, len(r))
	for i, g := range r {
		chars[i] = g.char
	}
	return string(chars)
}

func (r row) startsWith(prefix string) bool { return strings.HasPrefix(r.String(), prefix) }

func (r row) blank() bool { return strings.TrimSpace(r.String()) == "" }

// marked reports a character in the first column. Only the client draws there:
// whatever a person, a tool or the model wrote is indented.
func (r row) marked() bool { return len(r) > 0 && r[0].char != ' ' }

// lastMarked returns the index of the last marked row, or -1.
func lastMarked(rows []row) int {
	y := len(rows) - 1
	for y >= 0 && !rows[y].marked() {
		y--
	}
	return y
}

func trimBlank(rows []row) []row {
	for len(rows) > 0 && rows[len(rows)-1].blank() {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// words undoes the client's wrapping and indentation.
func words(rows ...row) (all []string) {
	for _, r := range rows {
		all = append(all, strings.Fields(r.String())...)
	}
	return all
}

// textOfRows is the rows' words, with one space between them.
func textOfRows(rows ...row) string { return strings.Join(words(rows...), " ") }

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
			for _, char := range piece {
				pen.char = char
				rows[y] = append(rows[y], pen)
			}
		}
	}
	return rows
}

// apply takes the parameters of one "select graphic rendition" sequence.
func (pen *glyph) apply(parameters []string) {
	for len(parameters) > 0 {
		code, used := parameters[0], 1
		switch code {
		case "", "0":
			*pen = glyph{}
		case "2", "22":
			pen.dim = code == "2"
		case "7", "27":
			pen.reverse = code == "7"
		case "38": // the text's colour
			used = colourLength(parameters)
			pen.colour = strings.Join(parameters[:used], ";")
		case "48", "58": // the background's and the underline's
			used = colourLength(parameters)
		case "39":
			pen.colour = ""
		default:
			if len(code) == 2 && (code[0] == '3' || code[0] == '9') { // one of the sixteen named colours
				pen.colour = code
			}
		}
		parameters = parameters[used:]
	}
}

// colourLength counts the parameters of a colour, which is 38;5;n or 38;2;r;g;b.
func colourLength(parameters []string) int {
	if len(parameters) > 1 && parameters[1] == "2" {
		return min(5, len(parameters))
	}
	return min(3, len(parameters))
}
