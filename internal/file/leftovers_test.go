package file

import (
	"os"
	"testing"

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
