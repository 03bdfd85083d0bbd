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

const (
	registryFile   = "registry.md"
	registryHeader = "# Registry\n\n| UTC | lane | session | note |\n|---|---|---|---|\n"
	succeedsKey    = "succeeds="
)

// Row is a row of the registry. Time is zero when it cannot be read.
type Row struct {
	Source
	Time    time.Time
	Lane    Name
	Session Session
	Note    string
}

// Exists reports whether the row is one, and not the zero Row.
func (r Row) Exists() bool { return r.Lane != "" }

// SuccessorRow is the row that makes a lane another's successor.
func SuccessorRow(at time.Time, lane, predecessor Name, session Session) Row {
	return Row{Time: at, Lane: lane, Session: session, Note: succeedsKey + string(predecessor)}
}

// succeeds is the lane that the note states as its predecessor. To be stated, and not
// mentioned in a sentence, succeeds=LANE stands alone or among other KEY=VALUE words,
// at the start of the note or after a semicolon or a pipe.
func (r Row) succeeds() Name {
	endsClause := func(r rune) bool { return r == ';' || r == '|' }
	isPlainWord := func(word string) bool { return !strings.Contains(word, "=") }
	for clause := range strings.FieldsFuncSeq(r.Note, endsClause) {
		remark := strings.IndexAny(clause, ",(—")
		if remark >= 0 {
			clause = clause[:remark]
		}
		words := strings.Fields(clause)
		if slices.ContainsFunc(words, isPlainWord) {
			continue
		}
		for _, word := range words {
			value, stated := strings.CutPrefix(bare(word), succeedsKey)
			if stated {
				name, _ := ParseName(bare(strings.TrimSuffix(value, ".")))
				return name
			}
		}
	}
	return ""
}

var errProse = errors.New("it is prose")

// parseRow returns the zero Row for a line that is not meant as one, and errProse
// for a row that is not meant as a registration.
func parseRow(source Source) (Row, error) {
	cells, err := splitRow(source.Text)
	if cells == nil || err != nil {
		return Row{}, err
	}
	stamp, laneCell, session, note := cells[0], bare(cells[1]), cells[2], cells[3]
	lane, err := ParseName(laneCell)
	if err != nil && isRemark(laneCell, Session(session)) {
		return Row{}, errProse
	}
	if err != nil {
		return Row{}, err
	}
	at, _ := heartbeat.ParseStamp(bare(stamp))
	return Row{
		Source:  source,
		Time:    at,
		Lane:    lane,
		Session: Session(fromLiteral(session)),
		Note:    fromLiteral(strings.ReplaceAll(note, `\|`, "|")),
	}, nil
}

// isRemark tells a row of prose from a registration whose lane is misspelt or lost. A remark
// starts with a label such as "Note:", or has nothing that looks like a name or a session.
func isRemark(laneCell string, session Session) bool {
	words := strings.Fields(laneCell)
	hasLabel := len(words) > 0 && strings.HasSuffix(bare(words[0]), ":") && unicode.IsUpper(rune(laneCell[0]))
	if hasLabel {
		return session.ID() == ""
	}
	hasName := len(words) == 1 && strings.ContainsFunc(laneCell, isLetterOrDigit)
	// With a pipe missing, the session is in the lane's cell.
	hasSession := session.identity() != "" || !Session(laneCell).IsTitle()
	return !hasName && !hasSession
}

// Format returns the row's line, unless it would not read back the same. Control
// characters in the note are spelt out.
func (r Row) Format() (string, error) {
	if err := r.Session.Check(); err != nil {
		return "", err
	}
	line, err := formatRow(r.Time, string(r.Lane), r.Session.trimmed(), strings.TrimSpace(r.Note))
	if err == nil {
		_, err = parseRow(Source{Text: line})
	}
	if err != nil {
		return "", fmt.Errorf("not a registry row: %w", err)
	}
	return line, nil
}

// Register appends a row to the registry.
func (d Dir) Register(r Row) error {
	line, err := r.Format()
	if err != nil {
		return err
	}
	return file.AppendText(d.path(registryFile), registryHeader, line+"\n")
}
