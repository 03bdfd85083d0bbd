package message

import (
	"strings"
	"unicode/utf8"
)

// Table is rows of cells. Columns grow to fit, so nothing is ever cut.
type Table [][]string

// Lines returns each row as safe text, with its columns lined up.
func (t Table) Lines() []string {
	var widths []int
	for _, row := range t {
		widths = append(widths, make([]int, max(len(row)-len(widths), 0))...)
		for i, cell := range row[:len(row)-1] {
			widths[i] = max(widths[i], utf8.RuneCountInString(Line(cell)))
		}
	}
	lines := make([]string, len(t))
	for n, row := range t {
		var line strings.Builder
		for i, cell := range row {
			cell = Line(cell)
			line.WriteString(cell + strings.Repeat(" ", max(widths[i]-utf8.RuneCountInString(cell), 0)+2))
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

func (t Table) String() string { return strings.Join(t.Lines(), "\n") + "\n" }
