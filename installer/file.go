package installer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

// snapshot is a file as it was read.
type snapshot struct {
	path string
	// realPath is path with its links followed. It is what gets replaced.
	realPath string
	text     []byte
	// info is nil for a missing file.
	info fs.FileInfo
}

func readFile(path string) (snapshot, error) {
	f := snapshot{path: path, realPath: followLinks(path)}
	var err error
	f.text, err = file.Read(path, claude.SettingsLimitMB)
	if err == nil {
		f.info, err = os.Stat(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	return f, err
}

// followLinks resolves a link, also one whose target is yet to be made. A loop is
// left for the read to report.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(file.RealPath(filepath.Dir(path)), target)
		}
		path = target
	}
	return path
}

func (f snapshot) exists() bool { return f.info != nil }

// modeOr is the file's permissions, or the given ones if it does not exist.
func (f snapshot) modeOr(otherwise fs.FileMode) fs.FileMode {
	if !f.exists() {
		return otherwise
	}
	return f.info.Mode().Perm()
}

// edit replaces one file.
type edit struct {
	before snapshot
	after  []byte
	mode   fs.FileMode
	// preview is this edit's part of Change.Diff.
	preview string
}

// planFile plans one of swarph's own files. One that exists keeps its mode, but its
// owner gains the rights to read and execute that the given mode has.
func planFile(path string, text []byte, mode fs.FileMode) (edit, error) {
	before, err := readFile(path)
	ownersRights := mode & 0o500
	return edit{before: before, after: text, mode: before.modeOr(mode) | ownersRights}, err
}

func (e edit) needed() bool {
	return !bytes.Equal(e.before.text, e.after) || e.before.modeOr(e.mode) != e.mode
}

// checkWritable refuses a read-only file, which a rename would replace regardless.
func (e edit) checkWritable() error {
	if !e.before.exists() {
		return nil
	}
	path := e.before.realPath
	// Root has access to everything, so the mode is looked at too.
	if e.before.info.Mode()&0o200 != 0 && unix.Access(path, unix.W_OK) == nil {
		return nil
	}
	return message.WithHint(
		fmt.Errorf("%s is read-only; the file is unchanged", path),
		fmt.Sprintf("make it writable (chmod u+w %s), or edit whatever generates it", command.Word(path)))
}
