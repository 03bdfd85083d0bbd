package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText returns a whole file as UTF-8.
func ReadText(path string, limitMB int) (string, error) {
	raw, err := Read(path, limitMB)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return string(text), err
}

// TextFile is an open regular file.
type TextFile struct {
	*os.File
	Info os.FileInfo
}

// OpenText is os.OpenFile for a regular file.
func OpenText(path string, flags int) (TextFile, error) {
	f, err := os.OpenFile(path, flags|unix.O_NONBLOCK, 0o666)
	if err != nil {
		return TextFile{}, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s: %w", path, ErrNotRegular)
	}
	if err != nil {
		return TextFile{}, errors.Join(err, f.Close())
	}
	return TextFile{f, info}, nil
}

// Text streams the file as UTF-8. A byte-order mark is still at its start.
func (f TextFile) Text() io.Reader {
	if own := f.encoding(); own != encoding.Nop {
		return own.NewDecoder().Reader(f.File)
	}
	return f.File
}

// encoding is the one that the file's byte-order mark asks of whatever is added.
func (f TextFile) encoding() encoding.Encoding {
	var mark [2]byte
	_, _ = f.ReadAt(mark[:], 0)
	switch string(mark[:]) {
	case "\xff\xfe":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "\xfe\xff":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// Misencoded reports whether a decoded line is pipe-separated UTF-8 that was read
// as UTF-16, where a space and a pipe fuse into one of two rare characters.
func Misencoded(line []byte) bool {
	return bytes.Count(line, []byte("\u7c20"))+bytes.Count(line, []byte("\u207c")) >= 2
}

// AppendText adds whole lines to a file in its own encoding and line ends, on a fresh
// line, in one write. A new or empty file gets the header first.
func AppendText(path, header, lines string) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := OpenText(path, os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	// The lock keeps another writer from coming between the look and the write.
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	end := make([]byte, min(size, 4))
	if _, err := f.ReadAt(end, size-int64(len(end))); err != nil {
		return err
	}
	own := f.encoding()
	end, _ = own.NewDecoder().Bytes(end)
	switch {
	case size == 0:
		lines = header + lines
	case bytes.HasSuffix(end, []byte("\r\n")):
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	case !bytes.HasSuffix(end, []byte("\n")):
		lines = "\n" + lines
	}
	if lines, err = own.NewEncoder().String(lines); err != nil {
		return err
	}
	if own != encoding.Nop && size%2 == 1 {
		lines = " " + lines // Somebody's stray byte would put all that follows out of step.
	}
	_, err = f.WriteString(lines)
	return err
}
