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
		if filepath.IsAbs(found) && isExecutable(found) {
			return found
		}
	}
	return program
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
