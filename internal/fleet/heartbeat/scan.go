package heartbeat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"swarph/internal/file"
)

var readers sync.Pool

// Version tells one state of a file from another. The zero value is no file.
type Version struct {
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// Same reports whether the file has not changed.
func (v Version) Same(other Version) bool {
	return v.Size == other.Size && v.Modified.Equal(other.Modified)
}

// Scan calls visit with each attempt in a file and its line number. The text and
// the Line are good only during the call.
func (g Gate) Scan(path string, visit func(number int, text []byte, l *Line)) (Version, error) {
	f, err := file.OpenText(path, os.O_RDONLY)
	if err != nil {
		return Version{}, err
	}
	defer func() { _ = f.Close() }()
	reader, ok := readers.Get().(*bufio.Reader)
	if !ok {
		reader = bufio.NewReaderSize(nil, MaxLine+len("\r\n"))
	}
	defer readers.Put(reader)
	reader.Reset(f.Text())

	var line Line
	for number := 1; err == nil; number++ {
		var text []byte
		if text, err = reader.ReadSlice('\n'); err != nil && errors.Is(err, bufio.ErrBufferFull) {
			text = bytes.Clone(text)
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = reader.ReadSlice('\n')
			}
		}
		for _, end := range [...]byte{'\n', '\r'} {
			if last := len(text) - 1; last >= 0 && text[last] == end {
				text = text[:last]
			}
		}
		if g.read(text, &line); line.Attempt {
			visit(number, text, &line)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return Version{f.Info.Size(), f.Info.ModTime().UTC()}, err
}

// Summary is what a census needs of a heartbeat file.
type Summary struct {
	Version Version
	// Last is the latest heartbeat, and Text its line. Text is "" if there is none.
	Last Beat
	Text string
	// Began is the time of the first heartbeat in the file.
	Began time.Time
	// Malformed counts the lines that the gate rejects.
	Malformed int
	// BadLine and BadReason are set when the last attempt is not a heartbeat.
	BadLine   int
	BadReason string
	// Waits holds the tasks and notes of the current run of waiting and blocked
	// lines, as far as they could name a blocker, one a line.
	Waits string
	// WaitBegan is the time of the last heartbeat before that run.
	WaitBegan time.Time
}

// Summarize validates every line of a file. Of heartbeats, the latest in time
// counts, and the later line wins a tie.
func (g Gate) Summarize(path string) (s Summary, err error) {
	var last, waits []byte
	var lastUnix, waitingSince int64
	s.Version, err = g.Scan(path, func(number int, text []byte, l *Line) {
		if l.Fault != "" {
			s.Malformed++
		}
		if !l.IsBeat() {
			s.BadLine, s.BadReason = number, l.Reason()
			return
		}
		s.BadLine, s.BadReason = 0, ""
		if last == nil {
			s.Began = time.Unix(l.unix, 0)
		}
		if last == nil || l.unix >= lastUnix {
			last, lastUnix = append(last[:0], text...), l.unix
			if !l.state.Waits() {
				waits, waitingSince = waits[:0], l.unix
			}
		}
		if l.state.Waits() && l.unix >= waitingSince {
			waits = keepWait(keepWait(waits, l.task), l.note)
		}
	})
	if last != nil {
		line := g.Read(last)
		s.Last, s.Text, s.Waits = line.Beat(), string(bytes.TrimPrefix(last, []byte("\ufeff"))), string(waits)
		s.WaitBegan = time.Unix(waitingSince, 0)
	}
	return s, err
}

// keepWait adds text that could hold a reference, unless it has just been said.
func keepWait(waits, text []byte) []byte {
	if bytes.IndexByte(text, '#') < 0 && bytes.IndexByte(text, '/') < 0 {
		return waits
	}
	if said := len(waits) - len(text) - len("\n\n"); said >= 0 && waits[said] == '\n' && bytes.Equal(waits[said+1:len(waits)-1], text) {
		return waits
	}
	return append(append(waits, text...), '\n')
}
