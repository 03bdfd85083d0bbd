package rundir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"swarph/internal/fleet/heartbeat"
)

// tableWidth is the number of cells in a row of the registry or the queue.
const tableWidth = 4

// splitRow returns the cells of a row whose first is meant for a time. The last keeps
// any further pipes. It returns nil for a header, a rule or prose, and an error
// for damage that would otherwise hide a row.
func splitRow(line string) ([]string, error) {
	if isZeroed(line) {
		return nil, errors.New("a run of zero bytes, as a crash leaves; restore the rows or delete the line")
	}
	// A row that was appended as UTF-16 must be recognised, so that it can be reported.
	text := strings.NewReplacer("\x00", "", "\xff\xfe", "").Replace(line)
	text = strings.TrimLeft(text, "-* \ufeff")
	text, startsWithPipe := strings.CutPrefix(text, "|")
	cells := strings.SplitN(strings.TrimSuffix(text, "|"), "|", tableWidth)

	// A header's first cell is a word. A row's is a time, or a failed attempt at one such as $(date).
	isHeader := strings.ContainsFunc(cells[0], unicode.IsLetter) && !strings.ContainsAny(cells[0], "0123456789$")
	isRule := strings.Trim(text, "|-: ") == ""
	isProse := len(cells) < 2 || (!startsWithPipe && !isTime(cells[0]))
	if isHeader || isRule || isProse {
		return nil, nil
	}

	row := make([]string, tableWidth)
	for i, cell := range cells {
		row[i] = strings.TrimSpace(cell)
	}
	further := strings.Split(row[tableWidth-1], "|")
	switch {
	case strings.ContainsRune(line, 0):
		return nil, errors.New("NUL bytes, as from a UTF-16 append")
	case slices.ContainsFunc(further[:len(further)-1], isTime):
		return nil, errors.New("two rows are fused by a missing newline")
	}
	return row, nil
}

// isZeroed reports a block that a crash left unwritten. UTF-16 text never has four zero bytes in a row.
func isZeroed(line string) bool { return strings.Contains(line, "\x00\x00\x00\x00") }

// bare takes Markdown's emphasis off a name.
func bare(cell string) string { return strings.Trim(cell, "`*") }

func isTime(cell string) bool {
	_, ok := heartbeat.ParseStamp(bare(strings.TrimSpace(cell)))
	return ok
}

func formatRow(at time.Time, cells ...string) (string, error) {
	line := "| " + heartbeat.Stamp(at) + " |"
	for _, cell := range cells {
		if strings.ContainsAny(cell, "\r\n\x00") {
			return "", fmt.Errorf("a row is one line, and %.80q is not", cell)
		}
		// In a table, a pipe ends the cell even inside a code span.
		line += " " + strings.ReplaceAll(Literal(cell), "|", `\|`) + " |"
	}
	return line, nil
}
