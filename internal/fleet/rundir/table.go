package rundir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"swarph/internal/file"
	"swarph/internal/fleet/heartbeat"
)

// cells splits a row of four cells whose first is meant for a time. The last keeps
// any further pipes. It returns nil for a header, a rule or prose, and an error
// for what would otherwise hide a row.
func cells(line string) ([]string, error) {
	const width = 4
	text := strings.TrimLeft(strings.NewReplacer("\x00", "", "\xff\xfe", "").Replace(line), "-* \ufeff")
	row := strings.SplitN(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|", width)
	// A header's first cell is a word, and a row's is a time or a slip for one.
	heading := strings.ContainsFunc(row[0], unicode.IsLetter) && !strings.ContainsAny(row[0], "0123456789$")
	switch {
	case zeroed(line):
		return nil, errors.New("a run of zero bytes, as a crash leaves; restore the rows or delete the line")
	case file.Misencoded([]byte(line)):
		return nil, errors.New("UTF-8 was appended to a UTF-16 file")
	case len(row) < 2, heading, strings.Trim(text, "|-: ") == "", text[0] != '|' && !isTime(row[0]):
		return nil, nil
	}
	row = append(row, make([]string, width-len(row))...)
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	switch rest := strings.Split(row[width-1], "|"); {
	case strings.ContainsRune(line, 0):
		return nil, errors.New("NUL bytes, as from a UTF-16 append")
	case slices.ContainsFunc(rest[:len(rest)-1], isTime):
		return nil, errors.New("two rows are fused by a missing newline")
	}
	return row, nil
}

// zeroed tells a block that was never written from the zero bytes of UTF-16.
func zeroed(line string) bool { return strings.Contains(line, "\x00\x00\x00\x00") }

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
