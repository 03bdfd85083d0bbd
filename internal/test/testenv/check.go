package testenv

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// MustBeSilent runs the hook, which must print nothing and exit 0.
func MustBeSilent(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if got := Run(t, cmd); got != (Result{}) {
		t.Errorf("the hook was heard from: %+v", got)
	}
}

// MustSay fails the test for each part that is not in a text.
func MustSay(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Snapshot is the contents and mtime of every file under some directories.
func (m *Machine) Snapshot(dirs ...string) map[string]string {
	files := map[string]string{}
	for _, dir := range dirs {
		Must(m.T, filepath.Walk(m.Path(dir), func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				files[path] = fmt.Sprintf("%x %v", sha256.Sum256([]byte(m.Read(path))), info.ModTime())
			}
			return err
		}))
	}
	return files
}
