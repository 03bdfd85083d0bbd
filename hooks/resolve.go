package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/parallel"
)

// Resolver finds cells. It reads the registered files once, on first need, so
// make a new one to see later changes. It is safe for concurrent use.
type Resolver struct {
	env      Env
	uid      uint32
	identify func(dir string) dirID
	registry func() *registry
	realHome func() string
	// byConfigHome holds a resolver for each other XDG_CONFIG_HOME that a journal has named.
	byConfigHome parallel.Memo[string, *Resolver]
}

// NewResolver returns a resolver for the given environment.
func NewResolver(env Env) *Resolver {
	r := &Resolver{env: env, uid: uint32(os.Geteuid()), identify: identify}
	r.registry = sync.OnceValue(r.readRegistry)
	r.realHome = sync.OnceValue(func() string { return file.RealPath(env.Home()) })
	return r
}

// FromDir returns the cell of a session started in dir. An error says why the hook
// would touch nothing there.
func (r *Resolver) FromDir(dir string) (Cell, error) {
	if dir == "" {
		return Cell{}, errors.New("the session's directory is not known")
	}
	cell, err := r.nearest(dir)
	if err == nil {
		err = r.sharedMarker(cell)
	}
	if err != nil {
		return Cell{}, err
	}
	return cell, nil
}

// nearest climbs from dir to the first directory that a file makes a cell.
func (r *Resolver) nearest(dir string) (Cell, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return Cell{}, fmt.Errorf("the session's directory cannot be read: %w", err)
	}
	var copyErr error
	for dir := start; dir != ""; dir = r.parent(dir) {
		if dir == start || !r.isAnotherUsers(filepath.Join(dir, cellyaml.Name)) {
			local, err := r.localFile(dir)
			if err != nil {
				return Cell{}, err
			}
			original := r.originalOf(local, dir)
			switch {
			case original != "":
				copyErr = fmt.Errorf("%s is a copy: cell %s lives in %s", local.Path, local.Role, original)
			case local.Path != "":
				return newCell(local, SourceCellFile, dir, r.env.tempDir(dir)), nil
			}
		}
		registered, err := r.claiming(dir)
		if err != nil {
			return Cell{}, err
		}
		if registered.Path != "" {
			return newCell(registered, SourceRegistered, dir, r.env.tempDir(dir)), nil
		}
		if err := r.doubtfulClaim(dir); err != nil {
			return Cell{}, err
		}
	}
	if copyErr != nil {
		const hint = `to make this directory a cell of its own, run "swarph init --register ROLE" in it`
		return Cell{}, message.WithHint(copyErr, hint)
	}
	return r.fallback(start)
}

// parent returns the next directory to try. It returns "" if dir is a repository's root,
// or if dir's parent is the home directory or is above it.
func (r *Resolver) parent(dir string) string {
	if git, err := os.Stat(filepath.Join(dir, ".git")); err == nil && git.IsDir() {
		return ""
	}
	parent := filepath.Dir(dir)
	if parent == "/" || file.IsWithin(r.realHome(), parent) {
		return ""
	}
	return parent
}

// localFile loads dir's cell.yaml, and returns the zero File when there is none. A file that
// looks like another program's is passed over only if dir is registered. Anywhere else, it
// may be a cell file whose one key is misspelt.
func (r *Resolver) localFile(dir string) (cellyaml.File, error) {
	path := filepath.Join(dir, cellyaml.Name)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return cellyaml.File{}, nil
	}
	local, loadErr := cellyaml.Load(path, r.env.Home())
	if !errors.Is(loadErr, cellyaml.ErrForeign) {
		return local, loadErr
	}
	registered, err := r.claiming(dir)
	if err != nil || registered.Path != "" {
		return cellyaml.File{}, err
	}
	const hint = `add a role or, if the file is another program's, run "swarph init --register" beside it`
	return local, message.WithHint(loadErr, hint)
}

// isAnotherUsers reports whether another user owns a file, or what it links to.
func (r *Resolver) isAnotherUsers(path string) bool {
	var link, target unix.Stat_t
	if unix.Lstat(path, &link) != nil {
		return false
	}
	if link.Uid != r.uid {
		return true
	}
	return unix.Stat(path, &target) == nil && target.Uid != r.uid
}

// originalOf returns the directory of the cell whose cell.yaml came to dir with a clone or
// a worktree. It returns "" if the file is dir's own.
func (r *Resolver) originalOf(local cellyaml.File, dir string) string {
	if r.namesOriginal(local, dir) {
		return local.Cwd
	}
	registered := r.registeredElsewhere(local.Role, dir)
	if registered == "" || isWrittenFor(local, dir, registered) {
		return ""
	}
	return registered
}

// isWrittenFor reports whether a cell.yaml was meant for dir and not for the registered
// directory. With a relative cwd, one and the same text names both.
func isWrittenFor(local cellyaml.File, dir, registered string) bool {
	if !file.SameDir(local.Cwd, dir) {
		return false
	}
	own, _ := file.Read(local.Path, 1)
	theirs, _ := file.Read(filepath.Join(registered, cellyaml.Name), 1)
	return !bytes.Equal(own, theirs)
}

// namesOriginal reports whether the cwd of a cell.yaml in dir is another directory that
// has a file for the same role.
func (r *Resolver) namesOriginal(local cellyaml.File, dir string) bool {
	if local.Cwd == "" || local.Cwd == dir {
		return false
	}
	originalDir := r.identify(local.Cwd)
	if !originalDir.exists() || originalDir == r.identify(dir) {
		return false
	}
	// An original with a fault may well be this role's, and a wrong touch is worse than none.
	original, err := r.localFile(local.Cwd)
	if err != nil || original.Role == local.Role {
		return true
	}
	original, err = r.claiming(local.Cwd)
	return err != nil || original.Role == local.Role
}

// fallback names a session that no file claims. SWARPH_CELL often comes from a
// shared profile, so it may not name a cell that is known to live elsewhere.
func (r *Resolver) fallback(dir string) (Cell, error) {
	name, source := r.env.fallbackRole()
	role, err := cellyaml.ParseRole(name)
	if err != nil {
		return Cell{}, fmt.Errorf("%s: %w", source, err)
	}
	if owner := r.fileOf(role); owner != "" {
		return Cell{}, message.WithHint(
			fmt.Errorf("%s has no cell file, and the fallback role %s (%s) belongs to %s", dir, role, source, owner),
			`run "swarph init" there to give it a role of its own`)
	}
	return newCell(cellyaml.File{Role: role}, source, dir, r.env.tempDir(dir)), nil
}

// fileOf returns the path of a cell file that is known to have the role, or "".
func (r *Resolver) fileOf(role cellyaml.Role) string {
	if claims := r.registry().byRole[role]; len(claims) > 0 {
		return claims[0].Path
	}
	if path := r.recall(role).fromFile.CellFile; r.stillNames(path, role) {
		return path
	}
	return ""
}

// stillNames reports whether a journalled cell file is still the role's. One
// that has since broken keeps its claim until it is mended or removed.
func (r *Resolver) stillNames(path string, role cellyaml.Role) bool {
	if path == "" {
		return false
	}
	loaded, err := cellyaml.Load(path, r.env.Home())
	if loaded.Role != "" {
		return loaded.Role == role
	}
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
