package cellyaml

import (
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"swarph/internal/file"
)

// Create writes a new cell file for the cell in dir. If anything is at path
// already, it is left alone and the error is fs.ErrExist.
func Create(path string, role Role, dir string) error {
	text, err := yaml.Marshal(struct {
		SchemaVersion string `yaml:"schema_version"`
		Name          Role   `yaml:"name"`
		Role          Role   `yaml:"role"`
		Cwd           string `yaml:"cwd"`
	}{SchemaVersion, role, role, dir})
	if err != nil {
		return err
	}
	// Never write a file that could not be read back.
	if _, err := fromText(path, string(text), ""); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return file.Create(path, text, 0o644)
}
