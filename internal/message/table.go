package message

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Table is rows of cells. Columns grow to fit, so nothing is ever cut.
type Table [][]string

// Lines returns each row as safe text, with its columns lined up.
func (t Table) Lines() (lines []string) {
	var page strings.Builder
	columns := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // A strings.Builder cannot fail.
	for line := range strings.Lines(page.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

func (t Table) String() string { return strings.Join(t.Lines(), "\n") + "\n" }
