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

	"swarph/internal/file"

	"github.com/google/renameio/v2"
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
	if e.before.info != nil {
		if owner, ok := e.before.info.Sys().(*syscall.Stat_t); ok {
			if err := pending.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return "", err
			}
		}
		backup = t.own("backups", filepath.Base(e.before.path)+time.Now().UTC().Format(".20060102T150405.000000Z"))
		if err := renameio.WriteFile(backup, e.before.text, 0o600); err != nil {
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
		_ = os.Remove(backup) // It backs up nothing that was replaced.
		return "", errChanged
	}
	return backup, pending.CloseAtomicallyReplace()
}

// takeClientLock takes the directory that the client holds while it rewrites
// its settings. Like the client, it goes ahead if the holder seems to be gone.
func takeClientLock(settings string) (release func()) {
	lock := settings + ".lock"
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
