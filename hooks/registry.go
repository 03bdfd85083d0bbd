package hooks

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"swarph/cellyaml"
	"swarph/internal/parallel"
)

// dirID is the same for every path to one directory, and zero for a missing one.
type dirID struct{ device, inode uint64 }

func identify(dir string) dirID {
	var st unix.Stat_t
	if dir == "" || unix.Stat(dir, &st) != nil {
		return dirID{}
	}
	return dirID{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev is 32 bits on macOS.
}

// claim is a registered file. One with a fault goes by the role in its name.
type claim struct {
	cellyaml.File
	role cellyaml.Role
	dir  dirID
	err  error
}

type registry struct {
	byRole map[cellyaml.Role][]*claim
	byDir  map[dirID][]*claim
	broken []*claim
	err    error
}

func readRegistry(env Env) *registry {
	reg := &registry{byRole: map[cellyaml.Role][]*claim{}, byDir: map[dirID][]*claim{}}
	var paths []string
	if dir := env.RegistryDir(); dir != "" {
		paths, reg.err = cellyaml.Registered(dir)
	}
	home := env.Home()
	for _, c := range parallel.Map(paths, parallel.Cores(), func(path string) *claim {
		file, err := cellyaml.LoadRegistered(path, home)
		named, _ := cellyaml.ParseRole(strings.TrimSuffix(filepath.Base(path), ".yaml"))
		return &claim{File: file, role: cmp.Or(file.Role, named), dir: identify(file.Cwd), err: err}
	}) {
		if c.dir != (dirID{}) {
			reg.byDir[c.dir] = append(reg.byDir[c.dir], c)
		}
		if c.role == "" {
			continue
		}
		reg.byRole[c.role] = append(reg.byRole[c.role], c)
		if c.err != nil {
			reg.broken = append(reg.broken, c)
		}
	}
	return reg
}

// claiming returns the registered file whose cwd is dir, or the zero File.
func (reg *registry) claiming(dir string) (cellyaml.File, error) {
	if len(reg.byDir) == 0 {
		return cellyaml.File{}, reg.err
	}
	switch claims := reg.byDir[identify(dir)]; len(claims) {
	case 0:
		return cellyaml.File{}, reg.err
	case 1:
		return claims[0].File, claims[0].err
	default:
		return cellyaml.File{}, fmt.Errorf("two registered files claim %s: %s and %s", dir, claims[0].Path, claims[1].Path)
	}
}
