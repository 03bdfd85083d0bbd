package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"swarph/internal/command"
	"swarph/internal/watchdog/store"
)

// roomNeeded is more than one respawn adds to a cell's record and the log.
const roomNeeded = 64 << 10

// home sees that the watchdog can write its records and its log. It takes no action
// that it cannot record.
func (e *examination) home() Check {
	dir := nearestExisting(filepath.Dir(store.RecordPath(e.env, "any")))
	if err := tryWriting(dir); err != nil {
		check := broken("nothing can be recorded in %s, so nothing would be recovered: %v", dir, cause(err))
		return mendAccess(check, dir, err)
	}

	logs := map[string]bool{}
	for _, r := range e.reports {
		log := cmp.Or(r.Watch.Log, store.DefaultLog(e.env))
		if !r.Watched || logs[log] {
			continue
		}
		logs[log] = true
		path := nearestExisting(log)
		if err := unix.Access(path, unix.W_OK); err != nil {
			check := broken("the log %s cannot be written, so nothing would be recovered: %v", log, err)
			return mendAccess(check, path, err)
		}
	}
	return fine("%s can be written, and has room", dir)
}

// tryWriting writes a file and removes it. Only a real write shows a full disk or a spent quota.
func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, ".swarph-doctor")
	if err != nil {
		return err
	}
	// Once it has no name, not even a kill can leave it behind.
	removeErr := os.Remove(f.Name())
	_, err = f.Write(make([]byte, roomNeeded))
	return cmp.Or(err, f.Sync(), f.Close(), removeErr)
}

// cause is an error without its path.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// nearestExisting returns a path, or the nearest directory above it that exists.
func nearestExisting(path string) string {
	for {
		_, err := os.Stat(path)
		if err == nil || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

// mendAccess adds the way to make a path writable. chmod works only on the user's own.
func mendAccess(check Check, path string, err error) Check {
	var stat unix.Stat_t
	isOwn := unix.Stat(path, &stat) == nil && int(stat.Uid) == os.Getuid()
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return check.withAdvice("free some space on that disk")
	case errors.Is(err, syscall.EACCES) && isOwn:
		return check.withFix("chmod u+rwX " + command.Word(path))
	}
	return check.withAdvice("make " + path + " writable by you")
}
