package file

import (
	"os"
	"path/filepath"
	"strings"
)

// SameDir reports whether two paths lead to one directory. "" leads nowhere.
func SameDir(a, b string) bool {
	if a == b {
		return a != ""
	}
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Exists reports whether a path leads anywhere.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// RealPath resolves the links in a path. One that leads nowhere stays as it is.
func RealPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || path == "" {
		return path
	}
	return resolved
}

// IsWithin reports whether a path is dir or is under it. Both must be clean, and no link is
// followed. Nothing is within "", and "" is within nothing.
func IsWithin(path, dir string) bool {
	if path == "" || dir == "" {
		return false
	}
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
