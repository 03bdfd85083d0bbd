package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"swarph/internal/file"
	"swarph/internal/fleet/heartbeat"
)

const (
	registryFile   = "registry.md"
	registryHeader = "# Registry\n\n| UTC | lane | session | note |\n|---|---|---|---|\n"
	succeedsKey    = "succeeds="
)

// Session is a lane's address: free text, often "title [id]".
type Session string

// Identity is the last [id] in the text, else the whole text.
func (s Session) Identity() string {
	if open := strings.LastIndex(string(s), "["); open >= 0 {
		if id, _, closed := strings.Cut(string(s[open+1:]), "]"); closed && strings.TrimSpace(id) != "" {
			return strings.TrimSpace(id)
		}
	}
	return string(s)
}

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

func (r Row) succeeds() Name {
	_, rest, _ := strings.Cut(r.Note, succeedsKey)
	rest = bare(rest)
	name, _ := ParseName(rest[:len(rest)-len(strings.TrimLeft(rest, nameCharacters))])
	return name
}

// parseRow returns the zero Row for a line that is not meant as one.
func parseRow(source Source) (Row, error) {
	row, err := cells(source.Text)
	if row == nil || err != nil {
		return Row{}, err
	}
	lane, err := ParseName(bare(row[1]))
	at, _ := heartbeat.ParseStamp(bare(row[0]))
	return Row{source, at, lane, Session(row[2]), row[3]}, err
}

// Format returns the row's line, unless it would not read back the same.
func (r Row) Format() (string, error) {
	session := strings.TrimSpace(string(r.Session))
	if session == "" || strings.Contains(session, "|") {
		return "", errors.New("a session cannot be empty or hold a pipe")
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
