package cellyaml

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Registered lists the registered files in dir, sorted by name. A missing
// directory holds none.
func Registered(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		// Dot files are editors' locks and macOS's metadata.
		name := entry.Name()
		if strings.HasSuffix(name, ".yaml") && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// LoadRegistered is Load for a registered file, which must name its directory.
func LoadRegistered(path, home string) (File, error) {
	file, err := Load(path, home)
	if err == nil && file.Cwd == "" {
		err = fmt.Errorf(`%s:1: a registered file needs "cwd"`, path)
	}
	return file, err
}
