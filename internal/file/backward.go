package file

import (
	"bytes"
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// firstRead holds a few lines, which is all that most callers want.
const firstRead = 2 << 10

// LogBackward calls visit with each line of a log, newest first and on into the
// rotated part, until visit returns false or limit bytes have been read. A
// missing log has no lines. Lines are not checked: the newest may be torn.
func LogBackward(path string, limit int64, visit func(line []byte) bool) error {
	for _, part := range [...]string{path, path + olderSuffix} {
		read, more, err := backward(part, limit, visit)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		limit -= read
		if err != nil || !more || limit <= 0 {
			return err
		}
	}
	return nil
}

// backward visits the lines of one file from its end, in reads that grow. It returns the
// number of bytes read, and whether visit wants more.
func backward(path string, limit int64, visit func([]byte) bool) (read int64, more bool, err error) {
	f, err := Open(path, unix.O_RDONLY)
	if err != nil {
		return 0, false, err
	}
	defer f.Close()
	// unfinished is the end of a line whose start has not been read yet.
	var unfinished []byte
	toRead := min(f.Size, limit)
	for step := int64(firstRead); read < toRead; step *= 4 {
		step = min(step, toRead-read)
		read += step
		buffer := make([]byte, step, step+int64(len(unfinished)))
		chunk, err := f.ReadAt(buffer, f.Size-read)
		if err != nil {
			return read, false, err
		}
		unfinished, more = visitBackward(append(chunk, unfinished...), visit)
		if !more {
			return read, false, nil
		}
	}
	// The file's first line has no newline before it.
	if read == f.Size && len(unfinished) > 0 {
		return read, visit(unfinished), nil
	}
	return read, true, nil
}

// visitBackward visits each line of text that follows a newline, last first. It returns
// what comes before the first newline, and whether visit wants more.
func visitBackward(text []byte, visit func([]byte) bool) (rest []byte, more bool) {
	for {
		newline := bytes.LastIndexByte(text, '\n')
		if newline < 0 {
			return text, true
		}
		line := text[newline+1:]
		if len(line) > 0 && !visit(line) {
			return nil, false
		}
		text = text[:newline]
	}
}
