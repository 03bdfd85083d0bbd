package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/message"
)

// cellAt returns the cell whose own directory is dir, or the zero Cell.
func (r *Resolver) cellAt(dir string) Cell {
	if cell, err := r.FromDir(dir); err == nil && cell.File != "" && file.SameDir(cell.Dir, dir) {
		return cell
	}
	return Cell{}
}

// DefaultRole is the role that dir has, or else its name, which may not be a valid one.
func (r *Resolver) DefaultRole(dir string) string {
	return cmp.Or(string(r.cellAt(dir).Role), filepath.Base(dir))
}

// Create writes a cell file for dir at path. It never overwrites, nor gives a
// directory a second role. It returns another directory that has the role, or "".
func (r *Resolver) Create(path string, role cellyaml.Role, dir string) (sharedWith string, err error) {
	if !utf8.ValidString(dir) && filepath.Dir(path) != dir {
		return "", message.WithHint(fmt.Errorf("%q is not UTF-8, so Claude Code cannot start there; nothing was written", dir), "rename the directory")
	}
	here := r.cellAt(dir)
	if _, err := os.Lstat(path); err != nil && here.Role != "" && here.Role != role {
		return "", fmt.Errorf("this directory is already cell %s, by %s; nothing was written", here.Role, here.File)
	}
	if other, err := r.FromRole(role, ""); err == nil && other.File != "" && !file.SameDir(other.Dir, dir) {
		sharedWith = other.Dir
	}
	if err = cellyaml.Create(path, role, dir); errors.Is(err, fs.ErrExist) {
		err = message.WithHint(fmt.Errorf("%s already exists, and is unchanged", path), "edit it, or remove it first")
	}
	return sharedWith, err
}
