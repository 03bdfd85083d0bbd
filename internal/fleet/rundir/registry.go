package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"swarph/internal/file"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/message"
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

// SuccessorRow is the row that makes a lane another's successor.
func SuccessorRow(at time.Time, lane, predecessor Name, session Session) Row {
	return Row{Time: at, Lane: lane, Session: session, Note: succeedsKey + string(predecessor)}
}

// succeeds is the lane that the note states as its predecessor. To be stated, and not
// mentioned in a sentence, succeeds=LANE stands alone or among other KEY=VALUE words,
// at the start of the note or after a semicolon or a pipe.
func (r Row) succeeds() Name {
	for part := range strings.FieldsFuncSeq(r.Note, func(r rune) bool { return r == ';' || r == '|' }) {
		if aside := strings.IndexAny(part, ",(—"); aside >= 0 {
			part = part[:aside]
		}
		words := strings.Fields(part)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(word, "=") }) {
			continue
		}
		for _, word := range words {
			if value, stated := strings.CutPrefix(bare(word), succeedsKey); stated {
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
	row, err := cells(source.Text)
	if row == nil || err != nil {
		return Row{}, err
	}
	lane, err := ParseName(bare(row[1]))
	if err != nil {
		if isProse(bare(row[1]), Session(row[2])) {
			err = errProse
		}
		return Row{}, err
	}
	at, _ := heartbeat.ParseStamp(bare(row[0]))
	return Row{source, at, lane, Session(fromLiteral(row[2])), fromLiteral(strings.ReplaceAll(row[3], `\|`, "|"))}, nil
}

// isProse tells a remark from a registration whose lane is misspelt or lost. A remark
// starts with a label, as "Note:", or has no session and more or less than a name.
func isProse(lane string, session Session) bool {
	words := strings.Fields(lane)
	if len(words) > 0 && strings.HasSuffix(bare(words[0]), ":") && unicode.IsUpper(rune(lane[0])) {
		return session.ID() == ""
	}
	oneName := len(words) == 1 && Session(lane).identity() != ""
	return session.identity() == "" && !oneName && Session(lane).IsTitle()
}

// Format returns the row's line, unless it would not read back the same. Control
// characters in the note are spelt out; an address must be exact, and can hold none.
func (r Row) Format() (string, error) {
	session := strings.TrimSpace(string(r.Session))
	if session == "" || strings.Contains(session, "|") || message.Line(session) != session {
		return "", errors.New("a session cannot be empty, or hold a pipe or a control character")
	}
	line, err := formatRow(r.Time, string(r.Lane), session, strings.TrimSpace(r.Note))
	if _, readErr := parseRow(Source{Text: line}); err != nil || readErr != nil {
		return "", fmt.Errorf("not a registry row: %w", cmp.Or(err, readErr))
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
