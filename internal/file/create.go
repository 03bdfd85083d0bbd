package file

import (
	"errors"
	"io/fs"
	"os"
)

// Create writes a new file, and leaves none if the write fails. If the path is taken,
// the error is fs.ErrExist and what is there is unchanged.
func Create(path string, text []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, writeErr := f.Write(text)
	if err := errors.Join(writeErr, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
