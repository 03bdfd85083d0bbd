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

// snapshot is a file as it was read. info is nil for a missing one.
type snapshot struct {
	path string
	// real is path with its links followed. It is what gets replaced.
	real string
	text []byte
	info fs.FileInfo
}

func readFile(path string) (f snapshot, err error) {
	f = snapshot{path: path, real: follow(path)}
	if f.text, err = file.Read(path, claude.SettingsLimitMB); err == nil {
		f.info, err = os.Stat(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	return f, err
}

// follow resolves links, also one whose target is yet to be made. A loop is
// left for the read to report.
func follow(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

func (f snapshot) modeOr(fresh fs.FileMode) fs.FileMode {
	if f.info == nil {
		return fresh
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

// planFile plans a file of ours. One that exists keeps its mode, as long as its
// owner has the access that mode asks for.
func planFile(path string, text []byte, mode fs.FileMode) (edit, error) {
	before, err := readFile(path)
	return edit{before: before, after: text, mode: before.modeOr(mode) | mode&0o500}, err
}

func (e edit) needed() bool {
	return !bytes.Equal(e.before.text, e.after) || e.before.modeOr(e.mode) != e.mode
}

// checkWritable honours a read-only file, which a rename would go straight past.
func (e edit) checkWritable() error {
	if e.before.info != nil && (e.before.modeOr(0)&0o200 == 0 || unix.Access(e.before.real, unix.W_OK) != nil) {
		return message.WithHint(fmt.Errorf("%s is read-only; the file is unchanged", e.before.real),
			"make it writable (chmod u+w "+command.Word(e.before.real)+"), or edit whatever generates it")
	}
	return nil
}
