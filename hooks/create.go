package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"unicode/utf8"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/message"
)

// cellAt returns the cell whose own directory is dir, or the zero Cell.
func (r *Resolver) cellAt(dir string) Cell {
	cell, err := r.FromDir(dir)
	if err != nil || cell.File == "" || !file.SameDir(cell.Dir, dir) {
		return Cell{}
	}
	return cell
}

// DefaultRole is the role that dir has, or else its name, which may not be a valid role.
func (r *Resolver) DefaultRole(dir string) string {
	return cmp.Or(string(r.cellAt(dir).Role), filepath.Base(dir))
}

// Create writes a cell file for dir at path. It never overwrites, nor gives a
// directory a second role. It returns another directory that has the role, or "".
func (r *Resolver) Create(path string, role cellyaml.Role, dir string) (sharedWith string, err error) {
	isRegistration := filepath.Dir(path) != dir
	if isRegistration && !utf8.ValidString(dir) {
		err := fmt.Errorf("%q is not UTF-8, so Claude Code cannot start there; nothing was written", dir)
		return "", message.WithHint(err, "rename the directory")
	}
	here := r.cellAt(dir)
	hasOtherRole := here.Role != "" && here.Role != role
	if hasOtherRole && !file.Exists(path) {
		return "", fmt.Errorf("this directory is already cell %s, by %s; nothing was written", here.Role, here.File)
	}
	other, err := r.FromRole(role, "")
	if err == nil && other.File != "" && !file.SameDir(other.Dir, dir) {
		sharedWith = other.Dir
	}
	err = cellyaml.Create(path, role, dir)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s already exists, and is unchanged", path)
		return sharedWith, message.WithHint(err, "edit it, or remove it first")
	}
	return sharedWith, err
}
