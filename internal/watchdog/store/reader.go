package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

// maxLine is the length of the longest line that is read. A longer one counts as damaged.
const maxLine = 1 << 20

// Series says whose a line is. A dry run's lines are kept apart from the real watchdog's.
type Series struct {
	Role   cellyaml.Role
	DryRun bool
}

// Series returns the series that the line belongs to.
func (l Line) Series() Series { return Series{l.Role, l.DryRun} }

// LogSummary is what ReadLog learnt about the log as a whole.
type LogSummary struct {
	// Begins is the time of the oldest line, or zero if there is none.
	Begins time.Time
	// Unread counts the lines in the period that are damaged, or from a newer swarph.
	Unread int
}

// ReadLog calls visit with each line dated since some moment, in the order of writing.
// A series also gets the earlier lines of the state that it was in at that moment.
// The log is never held in memory, and a missing log has no lines.
func (f Files) ReadLog(since time.Time, visit func(Line)) (LogSummary, error) {
	r := logReader{since: since, visit: visit, preludes: map[Series]*prelude{}}
	for _, path := range []string{f.Log + ".1", f.Log} {
		err := r.readFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return r.summary, err
		}
	}
	for series := range r.preludes {
		r.visitPrelude(series)
	}
	return r.summary, nil
}

type logReader struct {
	since    time.Time
	visit    func(Line)
	summary  LogSummary
	preludes map[Series]*prelude
	// inEarlierPart is set while the last dated line is from before the period.
	inEarlierPart bool
}

// prelude is the lines of a series' latest state before the period. They are kept as
// text, since most are superseded and decoding is the slow part.
type prelude struct {
	state string
	text  []byte
	// visited is set once the series has reached the period.
	visited bool
}

func (r *logReader) readFile(path string) error {
	f, err := file.Open(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()

	lines := bufio.NewScanner(&sequential{file: f})
	lines.Buffer(make([]byte, maxLine), maxLine)
	lines.Split(splitLines)
	for lines.Scan() {
		if len(lines.Bytes()) > 0 {
			r.take(lines.Bytes())
		}
	}
	return lines.Err()
}

// splitLines ends a line at a newline or at a run of NULs, which a power cut leaves
// in place of the last writes.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	rest := bytes.TrimLeft(data, "\x00\n")
	skipped := len(data) - len(rest)
	line, _, hasNewline := bytes.Cut(rest, []byte{'\n'})
	line, _, hasNUL := bytes.Cut(line, []byte{0})
	if hasNewline || hasNUL || atEOF && len(line) > 0 || len(line) >= maxLine {
		return skipped + len(line), line, nil
	}
	return skipped, nil, nil
}

func (r *logReader) take(text []byte) {
	// A write that was torn has no newline, so the next line follows it directly.
	if start := bytes.LastIndex(text, []byte(`{"v":`)); start > 0 {
		r.countUnread()
		text = text[start:]
	}
	at := gjson.GetBytes(text, "time").Time()
	if at.IsZero() {
		r.countUnread()
		return
	}
	if r.summary.Begins.IsZero() {
		r.summary.Begins = at
	}
	r.inEarlierPart = at.Before(r.since)
	if r.inEarlierPart {
		if len(r.preludes) == 0 {
			r.summary.Unread = 0 // What stood before this line is older still.
		}
		r.keepForPrelude(text)
		return
	}
	line, ok := decode(text)
	if !ok {
		r.countUnread()
		return
	}
	r.visitPrelude(line.Series())
	r.visit(line)
}

func (r *logReader) countUnread() {
	if !r.inEarlierPart {
		r.summary.Unread++
	}
}

func (r *logReader) preludeOf(series Series) *prelude {
	if r.preludes[series] == nil {
		r.preludes[series] = &prelude{}
	}
	return r.preludes[series]
}

func (r *logReader) keepForPrelude(text []byte) {
	var line Line
	gjson.ParseBytes(text).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "role":
			line.Role = cellyaml.Role(value.Str)
		case "event":
			line.Kind = Kind(value.Str)
		case "state":
			line.State = value.Str
		case "origin":
			line.Origin = rule.Origin(value.Str)
		case "dry_run":
			line.DryRun = value.Bool()
		}
		return true
	})
	p := r.preludeOf(line.Series())
	if p.visited || !line.ByPass() {
		return
	}
	if p.state != line.State {
		p.state = line.State
		p.text = p.text[:0]
	}
	p.text = append(p.text, text...)
	p.text = append(p.text, '\n')
}

func (r *logReader) visitPrelude(series Series) {
	p := r.preludeOf(series)
	for text := range bytes.Lines(p.text) {
		if line, ok := decode(text); ok {
			r.visit(line)
		}
	}
	*p = prelude{visited: true}
}

func decode(text []byte) (line Line, ok bool) {
	if json.Unmarshal(text, &line) != nil || line.Version != logVersion {
		return Line{}, false
	}
	if line.Role == "" && line.Kind == Notice {
		return line, true // It is about the watchdog itself.
	}
	_, err := cellyaml.ParseRole(string(line.Role))
	return line, err == nil
}

// sequential reads a file from its start to its end.
type sequential struct {
	file   file.Plain
	offset int64
}

func (s *sequential) Read(p []byte) (int, error) {
	read, err := s.file.ReadAt(p, s.offset)
	s.offset += int64(len(read))
	if err == nil && len(read) == 0 {
		return 0, io.EOF
	}
	return len(read), err
}
