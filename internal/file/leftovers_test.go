package file

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

func TestReplaceClearsWhatAKilledWriteLeft(t *testing.T) {
	m := testenv.New(t)
	m.Write("dir/.unit1234567890123456789", "half")
	m.Write("dir/.unit20260101", "a person's own copy")
	testenv.Must(t, Replace(m.Path("dir/unit"), []byte("whole"), 0o600))
	left, _ := os.ReadDir(m.Path("dir"))
	if len(left) != 2 || left[0].Name() != ".unit20260101" || m.Read("dir/unit") != "whole" {
		t.Errorf("left: %v", left)
	}
}

func TestOnlyOldLeftoversAreClearedWhileWritesMayBeUnderWay(t *testing.T) {
	const random = "1234567890123456789"
	dir, old := t.TempDir(), time.Now().Add(-time.Hour)
	files := []struct {
		name     string
		modified time.Time
		isKept   bool
	}{
		{".a.json" + random, old, false},
		{".b.json" + random, time.Now(), true},
		{"a.json", old, true},
		{".a.json.20260101", old, true},
	}
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, f.modified, f.modified)); err != nil {
			t.Fatal(err)
		}
	}
	ClearAbandoned(dir)
	for _, f := range files {
		if kept := Exists(filepath.Join(dir, f.name)); kept != f.isKept {
			t.Errorf("%s is kept: %v", f.name, kept)
		}
	}
}
