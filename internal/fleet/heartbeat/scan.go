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

// readers keeps the line buffers, which are too large to make anew for every file.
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
		text, err = nextLine(reader)
		g.read(text, &line)
		if line.Attempt {
			visit(number, text, &line)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return Version{Size: f.Info.Size(), Modified: f.Info.ModTime().UTC()}, err
}

// nextLine returns a line without its end. Of a line that is too long for the buffer,
// it returns the start and skips the rest.
func nextLine(reader *bufio.Reader) ([]byte, error) {
	text, err := reader.ReadSlice('\n')
	if err != nil && errors.Is(err, bufio.ErrBufferFull) {
		text = bytes.Clone(text)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice('\n')
		}
	}
	return withoutLast(withoutLast(text, '\n'), '\r'), err
}

func withoutLast(text []byte, c byte) []byte {
	if len(text) > 0 && text[len(text)-1] == c {
		return text[:len(text)-1]
	}
	return text
}
