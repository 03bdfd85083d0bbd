package claude

import (
	"path/filepath"
	"testing"

	"swarph/internal/test/testenv"
)

// The real client's tests have the rules by which an answer covers a directory.
func TestOnlyAFamiliarFileRaisesDoubt(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, ".claude.json")
	if ReadTrust(path).Doubts(dir) {
		t.Error("a missing file raises doubt")
	}
	for text, want := range map[string]bool{
		`{"projects":{}}`: true,
		`{"projects":{"/":{"hasTrustDialogAccepted":false}}}`: true,
		`{"projects":{"/":{"hasTrustDialogAccepted":true}}}`:  false,
		`{"projects":{}`:  false,
		`{"projects":[]}`: false,
		`{}`:              false,
	} {
		testenv.Write(t, path, text)
		if got := ReadTrust(path).Doubts(dir); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
