package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/parallel"
)

// Resolver finds cells. It reads the registered files once, on first need, so
// make a new one to see later changes. It is safe for concurrent use.
type Resolver struct {
	env          Env
	uid          uint32
	identify     func(dir string) dirID
	registry     func() *registry
	realHome     func() string
	byConfigHome parallel.Memo[string, *Resolver]
}

// NewResolver returns a resolver for the given environment.
func NewResolver(env Env) *Resolver {
	r := &Resolver{
		env:      env,
		uid:      uint32(os.Geteuid()),
		identify: identify,
		realHome: sync.OnceValue(func() string {
			if home, err := filepath.EvalSymlinks(env.Home()); err == nil && filepath.IsAbs(home) {
				return home
			}
			return env.Home()
		}),
	}
	r.registry = sync.OnceValue(r.readRegistry)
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
	var copied cellyaml.File
	for dir := start; dir != ""; dir = r.parent(dir) {
		file, err := r.localFile(dir, dir != start)
		if err != nil {
			return Cell{}, err
		}
		if file.Path != "" {
			if !r.isCopy(file, dir) {
				return newCell(file, SourceCellFile, dir, r.env.tempDir(dir)), nil
			}
			copied = file
		}
		if file, err = r.claiming(dir); err != nil {
			return Cell{}, err
		} else if file.Path != "" {
			return newCell(file, SourceRegistered, dir, r.env.tempDir(dir)), nil
		}
		if err := r.doubtfulClaim(dir); err != nil {
			return Cell{}, err
		}
	}
	if copied.Path != "" {
		return Cell{}, message.WithHint(
			fmt.Errorf("%s is a copy: cell %s lives in %s", copied.Path, copied.Role, copied.Cwd),
			`to make this directory a cell of its own, run "swarph init --register ROLE" in it`)
	}
	return r.fallback(start)
}

// parent is the next directory to try, or "" at a repository's root and where
// it would be the home directory or one above it.
func (r *Resolver) parent(dir string) string {
	if git, err := os.Stat(filepath.Join(dir, ".git")); err == nil && git.IsDir() {
		return ""
	}
	parent := filepath.Dir(dir)
	if parent == "/" || strings.HasPrefix(r.realHome()+"/", parent+"/") {
		return ""
	}
	return parent
}

// localFile loads dir's cell.yaml, and returns the zero File when there is none.
// Another program's gives way to a registration, and only to that: it may be a
// cell file with its one key misspelt.
func (r *Resolver) localFile(dir string, mustOwn bool) (cellyaml.File, error) {
	path := filepath.Join(dir, cellyaml.Name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return cellyaml.File{}, nil
	}
	if err == nil && mustOwn {
		if target, err := os.Stat(path); !r.owns(info) || err == nil && !r.owns(target) {
			return cellyaml.File{}, nil
		}
	}
	file, err := cellyaml.Load(path, r.env.Home())
	if !errors.Is(err, cellyaml.ErrForeign) {
		return file, err
	}
	if registered, err := r.claiming(dir); err != nil || registered.Path != "" {
		return cellyaml.File{}, err
	}
	return file, message.WithHint(err, `add a role or, if the file is another program's, run "swarph init --register" beside it`)
}

func (r *Resolver) owns(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && st.Uid == r.uid
}

// isCopy reports whether a cell.yaml in dir came there with a clone or a
// worktree: its cwd is another directory that holds a file for the same role.
func (r *Resolver) isCopy(file cellyaml.File, dir string) bool {
	if file.Cwd == "" || file.Cwd == dir {
		return false
	}
	if original := r.identify(file.Cwd); original == (dirID{}) || original == r.identify(dir) {
		return false
	}
	// An original with a fault may well be this role's, and a wrong touch is
	// worse than none.
	if original, err := r.localFile(file.Cwd, false); err != nil || original.Role == file.Role {
		return true
	}
	original, err := r.claiming(file.Cwd)
	return err != nil || original.Role == file.Role
}

// fallback names a session that no file claims. SWARPH_CELL often comes from a
// shared profile, so it may not name a cell that is known to live elsewhere.
func (r *Resolver) fallback(dir string) (Cell, error) {
	name, source := r.env.fallbackRole()
	role, err := cellyaml.ParseRole(name)
	if err != nil {
		return Cell{}, fmt.Errorf("%s: %w", source, err)
	}
	var elsewhere string
	if claims := r.registry().byRole[role]; len(claims) > 0 {
		elsewhere = claims[0].Path
	} else if file, ok := r.stillNames(r.recall(role).fromFile.CellFile, role); ok {
		elsewhere = file.Path
	}
	if elsewhere != "" {
		return Cell{}, message.WithHint(
			fmt.Errorf("%s has no cell file, and the fallback role %s (%s) belongs to %s", dir, role, source, elsewhere),
			`run "swarph init" there to give it a role of its own`)
	}
	return newCell(cellyaml.File{Role: role}, source, dir, r.env.tempDir(dir)), nil
}

// stillNames reports whether a journalled cell file is still the role's. One
// that has since broken keeps its claim until it is mended or removed.
func (r *Resolver) stillNames(path string, role cellyaml.Role) (cellyaml.File, bool) {
	if path == "" {
		return cellyaml.File{}, false
	}
	file, err := cellyaml.Load(path, r.env.Home())
	broken := err != nil && !errors.Is(err, fs.ErrNotExist)
	return file, file.Role == role || broken && file.Role == ""
}
