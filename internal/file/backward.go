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
		if limit -= read; err != nil || !more || limit <= 0 {
			return err
		}
	}
	return nil
}

// Tail is LogBackward for a file that must exist and is never rotated.
func Tail(path string, limit int64, visit func(line []byte) bool) error {
	_, _, err := backward(path, limit, visit)
	return err
}

func backward(path string, limit int64, visit func([]byte) bool) (read int64, more bool, err error) {
	f, err := Open(path, unix.O_RDONLY)
	if err != nil {
		return 0, false, err
	}
	defer f.Close()
	var unfinished []byte // the end of a line whose start is further back
	for step := int64(firstRead); read < f.Size && read < limit; step *= 4 {
		step = min(step, f.Size-read, limit-read)
		read += step
		chunk, err := f.ReadAt(make([]byte, step, step+int64(len(unfinished))), f.Size-read)
		if err != nil {
			return read, false, err
		}
		chunk = append(chunk, unfinished...)
		for len(chunk) > 0 {
			newline := bytes.LastIndexByte(chunk, '\n')
			if newline < 0 && read < f.Size {
				break
			}
			if line := chunk[newline+1:]; len(line) > 0 && !visit(line) {
				return read, false, nil
			}
			chunk = chunk[:max(newline, 0)]
		}
		unfinished = chunk
	}
	return read, true, nil
}
