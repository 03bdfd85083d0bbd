package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

const (
	// fewestDigits ends the name of one of renameio's temporary files. A person's own copy,
	// with a date and a time, has fewer.
	fewestDigits = 15
	// abandonedAfter is the age at which a temporary file cannot be in use any more.
	abandonedAfter = 10 * time.Minute
)

// cutNumber splits a name into the digits that it ends with and what comes before them.
func cutNumber(name string) (stem, number string) {
	stem = strings.TrimRight(name, "0123456789")
	return stem, name[len(stem):]
}

// ClearLeftovers removes the temporary files that renameio leaves in dir when it is
// killed. Their names are a dot, the target's name and a long random number. An empty
// name stands for any target. The caller must know that no such write is under way.
func ClearLeftovers(dir, name string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, hasPrefix := strings.CutPrefix(entry.Name(), "."+name)
		between, number := cutNumber(rest)
		isTargets := hasPrefix && (name == "" || between == "")
		if isTargets && len(number) >= fewestDigits {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// ClearAbandoned is ClearLeftovers for a directory in which writes may be under way. It
// removes only the old ones.
func ClearAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		stem, number := cutNumber(entry.Name())
		if strings.HasPrefix(stem, ".") && len(number) >= fewestDigits && isAbandoned(entry) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func isAbandoned(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > abandonedAfter
}

// Replace writes a file whole or not at all, and clears what a killed write of it left.
// The caller must know that no other is under way.
func Replace(path string, text []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	ClearLeftovers(dir, filepath.Base(path))
	return renameio.WriteFile(path, text, mode, renameio.WithTempDir(dir))
}

// Scratch is os.MkdirTemp for work that takes seconds. It first clears those that
// killed runs made with the same prefix, once they are ten minutes old.
func Scratch(dir, prefix string) (string, error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		stem, number := cutNumber(entry.Name())
		if entry.IsDir() && stem == prefix && number != "" && isAbandoned(entry) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	return os.MkdirTemp(dir, prefix)
}
