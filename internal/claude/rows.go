package claude

import "strings"

// glyph is a character on screen, with the attributes that matter here.
type glyph struct {
	char         rune
	dim, reverse bool
	colour       string
}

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
		switch code := parameters[i]; code {
		case "", "0":
			*pen = glyph{}
		case "2", "22":
			pen.dim = code == "2"
		case "7", "27":
			pen.reverse = code == "7"
		case "38", "48", "58": // A colour follows, as 5;n or as 2;r;g;b.
			start := i
			if i += 2; i < len(parameters) && parameters[i-1] == "2" {
				i += 2
			}
			if code == "38" {
				pen.colour = strings.Join(parameters[start:min(i+1, len(parameters))], ";")
			}
		default:
			if len(code) == 2 && (code[0] == '3' || code[0] == '9') {
				pen.colour = code
			}
		}
	}
}
