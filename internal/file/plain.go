// Package file reads and appends to regular files and nothing else, so that a FIFO
// or a device in a file's place is an error and never a wait. It has three kinds:
// plain bytes, logs of one JSON object a line, and text that people also write.
package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// ErrNotRegular reports a directory, FIFO, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// Plain is an open regular file. It is a bare descriptor: an os.File costs five
// more system calls for each open, which the hook would pay on every tool call.
type Plain struct {
	fd   int
	path string
	// Size is the file's length when it was opened.
	Size int64
	// Inode tells this file from one renamed into its place.
	Inode uint64
}

// Open is open(2) for a regular file. One that it creates is private to the user.
func Open(path string, flags int) (Plain, error) {
	fd, err := unix.Open(path, flags|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0o600)
	if err != nil {
		return Plain{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	var st unix.Stat_t
	err = unix.Fstat(fd, &st)
	if err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotRegular
	}
	if err != nil {
		_ = unix.Close(fd)
		return Plain{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return Plain{fd: fd, path: path, Size: st.Size, Inode: st.Ino}, nil
}

// Close releases the file and any lock on it.
func (f Plain) Close() { _ = unix.Close(f.fd) }

// ReadAt fills p from the offset, and returns less only at the end of the file.
func (f Plain) ReadAt(p []byte, offset int64) ([]byte, error) {
	filled := 0
	for filled < len(p) {
		n, err := unix.Pread(f.fd, p[filled:], offset+int64(filled))
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: f.path, Err: err}
		}
		if n == 0 {
			break
		}
		filled += n
	}
	return p[:filled], nil
}

// Write hands p to the kernel in one call, so appends never interleave.
func (f Plain) Write(p []byte) error {
	n, err := unix.Write(f.fd, p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: f.path, Err: err}
	}
	return nil
}

// TryLock takes an exclusive lock if nobody holds one.
func (f Plain) TryLock() bool { return unix.Flock(f.fd, unix.LOCK_EX|unix.LOCK_NB) == nil }

// Read returns a whole file, and refuses one above limitMB without reading it.
func Read(path string, limitMB int) ([]byte, error) {
	f, err := Open(path, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Size > int64(limitMB)<<20 {
		return nil, fmt.Errorf("%s: %d bytes is over the limit of %d MB", path, f.Size, limitMB)
	}
	return f.ReadAt(make([]byte, f.Size), 0)
}
