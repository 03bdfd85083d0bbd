package file

import (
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

// ReadText returns a whole file as UTF-8. A byte-order mark says what it is decoded from, and is dropped.
func ReadText(path string, limitMB int) (string, error) {
	raw, err := Read(path, limitMB)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return string(text), err
}

// TextFile is an open regular file that people also edit.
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

// encoding is UTF-16 if the file's byte-order mark says so. Any other file is taken as it is.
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
	// The lock keeps another writer from coming between the look at the end and the write.
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	end, err := f.ending()
	if err != nil {
		return err
	}
	lineEnd := "\n"
	if strings.HasSuffix(end[:strings.LastIndex(end, "\n")+1], "\r\n") {
		lineEnd = "\r\n"
	}
	lines = strings.ReplaceAll(lines, "\n", lineEnd)
	switch {
	case end == "":
		lines = header + lines
	case strings.HasSuffix(end, "\r"):
		lines = "\n" + lines
	case !strings.HasSuffix(end, "\n"):
		lines = lineEnd + lines
	}
	encoded, err := f.encoding().NewEncoder().String(lines)
	if err != nil {
		return err
	}
	_, err = f.WriteString(encoded)
	return err
}

// ending returns enough of the end of the file to show its last line end, as UTF-8. It is ""
// for an empty file. It looks back no further than the longest line that swarph reads.
func (f TextFile) ending() (string, error) {
	const crlfInUTF16, longestLineInUTF16 = 4, 2 << 20
	end, err := f.tail(crlfInUTF16)
	if err != nil || strings.HasSuffix(end, "\n") {
		return end, err
	}
	return f.tail(crlfInUTF16 + longestLineInUTF16)
}

// tail returns at most a number of the file's last bytes, as UTF-8.
func (f TextFile) tail(length int64) (string, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	end := make([]byte, min(size, length))
	if _, err := f.ReadAt(end, size-int64(len(end))); err != nil {
		return "", err
	}
	return f.encoding().NewDecoder().String(string(end))
}
