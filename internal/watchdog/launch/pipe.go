package launch

import (
	"io/fs"
	"os"
	"syscall"
)

// Environments travel through named pipes. What passes through one never reaches the
// disk, and unlike a socket's path, a pipe's may be of any length.

// makePipe creates a named pipe that only this user can open, and opens both its ends.
func makePipe(path string) (reader, writer *os.File, err error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, nil, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	reader, err = openPipe(path)
	if err != nil {
		return nil, nil, err
	}
	writer, err = os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		_ = reader.Close()
		return nil, nil, err
	}
	return reader, writer, nil
}

// openPipe opens a named pipe for reading, without waiting for a writer. Reads then wait
// for as long as there is one.
func openPipe(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if err := syscall.SetNonblock(fd, false); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}
