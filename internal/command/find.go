package command

import (
	"os"
	"path/filepath"
)

// Find looks for a program in a PATH that need not be this process's, and
// returns the bare name if it is not there.
func Find(program, path string) string {
	for _, dir := range filepath.SplitList(path) {
		found := filepath.Join(dir, program)
		if info, err := os.Stat(found); err == nil && filepath.IsAbs(found) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return found
		}
	}
	return program
}
