package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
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
	const fewestDigits = 15 // A person's own copy, with a date and a time, has fewer.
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
		if !entry.IsDir() || stem != prefix || number == "" {
			continue
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	return os.MkdirTemp(dir, prefix)
}
