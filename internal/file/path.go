package file

import (
	"errors"
	"fmt"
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

// Expand makes absolute a path that a person wrote in a file in dir. "" stays "", and "~" is home.
// The text of an error is meant to follow the name of the key that gave the path.
func Expand(path, dir, home string) (string, error) {
	switch {
	case path == "":
		return "", nil
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case strings.HasPrefix(path, "$"):
		return "", errors.New("starts with $, but variables are not expanded; write ~/ or the full path")
	case !strings.HasPrefix(path, "~"):
		return filepath.Join(dir, path), nil
	case path != "~" && !strings.HasPrefix(path, "~/"):
		return "", fmt.Errorf("is in another user's home (%s), which is not expanded; write the full path", path)
	case home == "":
		return "", errors.New("starts with ~, but HOME is not set")
	default:
		return filepath.Join(home, path[1:]), nil
	}
}

// IsWithin reports whether a path is dir or is under it. Both must be clean, and no link is
// followed. Nothing is within "", and "" is within nothing.
func IsWithin(path, dir string) bool {
	if path == "" || dir == "" {
		return false
	}
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
