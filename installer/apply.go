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
	settings := follow(c.target.Settings)
	file.ClearLeftovers(filepath.Dir(settings), filepath.Base(settings))
	for _, dir := range []string{"backups", "bundles", "hooks"} {
		file.ClearLeftovers(c.target.own(dir), "")
	}

	for attempt := 1; ; attempt++ {
		for _, e := range c.edits {
			var backup string
			if backup, err = c.target.write(e); err != nil {
				err = fmt.Errorf("%s was not written: %w", e.before.path, err)
				break
			}
			if backup != "" {
				backups = append(backups, backup)
			}
		}
		if !errors.Is(err, errChanged) || attempt == maxAttempts {
			return backups, err
		}
		if c, err = c.replan(); err != nil {
			return backups, err
		}
	}
}

func (t Target) write(e edit) (backup string, err error) {
	dir := filepath.Dir(e.before.real)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	pending, err := renameio.NewPendingFile(e.before.real, renameio.WithTempDir(dir), renameio.WithStaticPermissions(e.mode))
	if err != nil {
		return "", err
	}
	defer pending.Cleanup()
	if _, err := pending.Write(e.after); err != nil {
		return "", err
	}
	fresh := false
	if e.before.info != nil {
		if owner, ok := e.before.info.Sys().(*syscall.Stat_t); ok {
			if err := pending.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return "", err
			}
		}
		if backup, fresh, err = t.backUp(e.before); err != nil {
			return "", err
		}
	}
	// Syncing now leaves next to no time between the last look and the rename.
	if err := pending.Sync(); err != nil {
		return "", err
	}
	if e.before.path == t.Settings {
		defer takeClientLock(t.Settings)()
	}
	now, err := readFile(e.before.path)
	if err != nil {
		return "", err
	}
	if now.real != e.before.real || !bytes.Equal(now.text, e.before.text) {
		if fresh {
			_ = os.Remove(backup) // It backs up nothing that was replaced.
		}
		return "", errChanged
	}
	return backup, pending.CloseAtomicallyReplace()
}

// backUp returns a backup of the file. If one has these bytes already, it only gets
// a new mtime, so that the newest backup is still the last thing replaced.
func (t Target) backUp(f snapshot) (path string, fresh bool, err error) {
	dir, now := t.own("backups"), time.Now()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.text)) {
			continue
		}
		path = filepath.Join(dir, entry.Name())
		if text, err := file.Read(path, claude.SettingsLimitMB); err == nil && bytes.Equal(text, f.text) {
			_ = os.Chtimes(path, now, now)
			return path, false, nil
		}
	}
	path = filepath.Join(dir, filepath.Base(f.path)+now.UTC().Format(".20060102T150405.000000Z"))
	return path, true, renameio.WriteFile(path, f.text, 0o600, renameio.WithTempDir(dir))
}

// takeClientLock takes the directory that the client holds while it rewrites
// its settings. Like the client, it goes ahead if the holder seems to be gone.
func takeClientLock(settings string) (release func()) {
	lock := settings + ".lock"
	if info, err := os.Lstat(lock); err == nil && info.IsDir() && time.Since(info.ModTime()) > time.Minute {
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
