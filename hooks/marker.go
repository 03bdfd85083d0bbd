package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// touchMarker creates the marker or gives it a new mtime. It never opens one
// that exists, so it cannot write to it, wait on it or follow it.
func touchMarker(path string) error {
	_, err := markerTime(path)
	if errors.Is(err, fs.ErrNotExist) {
		return createMarker(path)
	}
	if err != nil {
		return err
	}
	if err := unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "touch", Path: path, Err: err}
	}
	return nil
}

func createMarker(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil // Another hook has just made it.
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// markerTime is the mtime of a marker, which has to be a regular file.
func markerTime(path string) (time.Time, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return time.Time{}, err
	case info.Mode().IsRegular():
		return info.ModTime(), nil
	case info.Mode()&fs.ModeSymlink != 0:
		return time.Time{}, fmt.Errorf("the marker %s is a symbolic link, which is never followed", path)
	default:
		return time.Time{}, fmt.Errorf("the marker %s is not a regular file", path)
	}
}

// Touched returns the marker's mtime, or the zero time if there is no marker.
// Something in its place that the hook would not touch is an error.
func (c Cell) Touched() (time.Time, error) {
	touched, err := markerTime(c.Marker)
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	return touched, err
}
