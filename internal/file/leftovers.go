package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

const digits = "0123456789"

// ClearLeftovers removes the temporary files that renameio leaves in dir when it is
// killed: a dot, the target's name and a long random number. An empty name stands
// for any. The caller must know that no such write is under way.
func ClearLeftovers(dir, name string) {
	const fewestDigits = 15 // More than a person's own copy has for a date and time.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), "."+name)
		text := strings.TrimRight(rest, digits)
		if ok && len(rest)-len(text) >= fewestDigits && (name == "" || text == "") {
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
		if name := entry.Name(); !entry.IsDir() || name == prefix || strings.TrimRight(name, digits) != prefix {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	return os.MkdirTemp(dir, prefix)
}
