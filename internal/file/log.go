package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// RotateAt is the size in bytes at which a log is rotated.
const RotateAt = 1 << 20

// WholeLog is the window that takes in both of a log's files.
const WholeLog = 2 * RotateAt

const olderSuffix = ".1"

// AppendLog adds one object and a newline, creating the log and its directory,
// private to the user, as needed. Any number of processes may append at once, and
// none waits for another. A log that fills is renamed to "<path>.1".
func AppendLog(path string, object []byte) error { return AppendLongLog(path, object, RotateAt) }

// AppendLongLog is AppendLog for a log that is full at another size.
func AppendLongLog(path string, object []byte, rotateAt int64) error {
	const flags = unix.O_WRONLY | unix.O_APPEND | unix.O_CREAT | unix.O_NOFOLLOW
	f, err := Open(path, flags)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		f, err = Open(path, flags)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Write(append(object, '\n')); err != nil {
		return err
	}
	if f.Size+int64(len(object)) < rotateAt {
		return nil
	}
	return rotate(path, f)
}

// rotate renames a full log. The lock and the inode check let only one of the writers
// that found it full do so. A second would replace it with the new, nearly empty log.
func rotate(path string, full Plain) error {
	var now unix.Stat_t
	if full.TryLock() && unix.Lstat(path, &now) == nil && now.Ino == full.Inode {
		return os.Rename(path, path+olderSuffix)
	}
	return nil
}
