package installer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"swarph/internal/claude"
	"swarph/internal/file"
)

const (
	lockPatience = 30 * time.Second
	maxAttempts  = 5
)

var errChanged = errors.New("it keeps changing while swarph is writing it")

// Apply makes the change and returns the backups of the files it replaced. Each
// file is replaced whole or not at all. If one has changed since it was read,
// the change is planned again on what is there now.
func (c Change) Apply(ctx context.Context) (backups []string, err error) {
	if err := os.MkdirAll(c.target.own("backups"), 0o700); err != nil {
		return nil, err
	}
	unlock, err := file.Lock(ctx, c.target.own("install.lock"), lockPatience)
	if err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", c.target.own("install.lock"), err)
	}
	defer unlock()
	c.target.clearLeftovers()

	for attempt := 1; ; attempt++ {
		made, err := c.writeAll()
		backups = append(backups, made...)
		if !errors.Is(err, errChanged) || attempt == maxAttempts {
			return backups, err
		}
		c, err = c.replan()
		if err != nil {
			return backups, err
		}
	}
}

// clearLeftovers removes the temporary files of a swarph that was killed while writing.
func (t Target) clearLeftovers() {
	settings := followLinks(t.Settings)
	file.ClearLeftovers(filepath.Dir(settings), filepath.Base(settings))
	for _, dir := range []string{"backups", "bundles", "hooks"} {
		file.ClearLeftovers(t.own(dir), "")
	}
}

// writeAll makes the edits in order, and stops at the first that fails.
func (c Change) writeAll() (backups []string, err error) {
	for _, e := range c.edits {
		backup, err := c.target.write(e)
		if err != nil {
			return backups, fmt.Errorf("%s was not written: %w", e.before.path, err)
		}
		if backup != "" {
			backups = append(backups, backup)
		}
	}
	return backups, nil
}

// write replaces one file and returns the path of its backup, or "" if the file is new.
func (t Target) write(e edit) (backupPath string, err error) {
	pending, err := e.newPendingFile()
	if err != nil {
		return "", err
	}
	defer pending.Cleanup()
	if err := e.fill(pending); err != nil {
		return "", err
	}
	saved, err := t.backUp(e.before)
	if err != nil {
		return "", err
	}

	if e.before.path == t.Settings {
		release := takeClientLock(t.Settings)
		defer release()
	}
	now, err := readFile(e.before.path)
	if err != nil {
		return "", err
	}
	if now.realPath != e.before.realPath || !bytes.Equal(now.text, e.before.text) {
		if saved.isNew {
			_ = os.Remove(saved.path) // It backs up nothing that was replaced.
		}
		return "", errChanged
	}
	return saved.path, pending.CloseAtomicallyReplace()
}

// newPendingFile creates the temporary file that is to be renamed into the file's place.
func (e edit) newPendingFile() (*renameio.PendingFile, error) {
	dir := filepath.Dir(e.before.realPath)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return renameio.NewPendingFile(e.before.realPath, renameio.WithTempDir(dir), renameio.WithStaticPermissions(e.mode))
}

// fill gives the temporary file the new text and the old file's owner.
func (e edit) fill(pending *renameio.PendingFile) error {
	if _, err := pending.Write(e.after); err != nil {
		return err
	}
	if e.before.exists() {
		if owner, ok := e.before.info.Sys().(*syscall.Stat_t); ok {
			if err := pending.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return err
			}
		}
	}
	// Syncing now leaves next to no time between the last look at the old file and the rename.
	return pending.Sync()
}

// backup is a copy of a file that is about to be replaced.
type backup struct {
	path string
	// isNew is false if an earlier backup had the same bytes.
	isNew bool
}

// backUp returns a backup of a file, or the zero backup if the file does not exist. An earlier
// one with the same bytes only gets a new mtime, so that the newest is still the last replaced.
func (t Target) backUp(f snapshot) (backup, error) {
	if !f.exists() {
		return backup{}, nil
	}
	dir := t.own("backups")
	now := time.Now()
	if path := findText(dir, f.text); path != "" {
		_ = os.Chtimes(path, now, now)
		return backup{path: path}, nil
	}
	path := filepath.Join(dir, filepath.Base(f.path)+now.UTC().Format(".20060102T150405.000000Z"))
	return backup{path: path, isNew: true}, renameio.WriteFile(path, f.text, 0o600, renameio.WithTempDir(dir))
}

// findText returns the path of a file in dir that has exactly this text, or "".
func findText(dir string, text []byte) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		found, err := file.Read(path, claude.SettingsLimitMB)
		if err == nil && bytes.Equal(found, text) {
			return path
		}
	}
	return ""
}

// takeClientLock takes the directory that the client holds while it rewrites
// its settings. Like the client, it goes ahead if the lock stays taken.
func takeClientLock(settings string) (release func()) {
	lock := settings + ".lock"
	info, err := os.Lstat(lock)
	if err == nil && info.IsDir() && time.Since(info.ModTime()) > time.Minute {
		_ = os.Remove(lock) // Nobody holds it for that long, so its holder was killed.
	}
	for range 100 {
		err := os.Mkdir(lock, 0o700)
		if err == nil {
			return func() { _ = os.Remove(lock) }
		}
		if !os.IsExist(err) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return func() {}
}
