package store

import (
	"os"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
)

// Hush notes that a cell's notice need not be repeated until a time. The note is the
// modification time of the cell's lock file, which can be set on a full disk.
func Hush(env hooks.Env, role cellyaml.Role, until time.Time) error {
	return os.Chtimes(path(env, role, ".lock"), until, until)
}

// Hushed reports whether that time has yet to come.
func Hushed(env hooks.Env, role cellyaml.Role, now time.Time) bool {
	lock, err := os.Stat(path(env, role, ".lock"))
	return err == nil && lock.ModTime().After(now)
}
