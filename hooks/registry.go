package hooks

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/parallel"
)

// claim is a registered file. One with a fault goes by the role in its name.
type claim struct {
	cellyaml.File
	role cellyaml.Role
	err  error
}

// stem is the file's name, which the Python swarph takes from the "name" key.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), ".yaml") }

// registry is the registered files. Reading it looks at no cell's directory.
type registry struct {
	all    []*claim
	byRole map[cellyaml.Role][]*claim
	byCwd  map[string][]*claim
	dirs   func() directories
	err    error
}

// directories is where the registered files lead, once links are followed.
type directories struct {
	byID map[dirID][]*claim
	// doubtful files have a fault, or a directory that did not answer.
	doubtful []*claim
}

func (r *Resolver) readRegistry() *registry {
	reg := &registry{byRole: map[cellyaml.Role][]*claim{}, byCwd: map[string][]*claim{}}
	var paths []string
	if dir := r.env.RegistryDir(); dir != "" {
		paths, reg.err = cellyaml.Registered(dir)
	}
	home := r.env.Home()
	reg.all = parallel.Map(paths, parallel.Cores(), func(path string) *claim {
		file, err := cellyaml.LoadRegistered(path, home)
		named, _ := cellyaml.ParseRole(stem(path))
		return &claim{File: file, role: cmp.Or(file.Role, named), err: err}
	})
	for _, c := range reg.all {
		if c.Cwd != "" {
			reg.byCwd[c.Cwd] = append(reg.byCwd[c.Cwd], c)
		}
		if c.role != "" {
			reg.byRole[c.role] = append(reg.byRole[c.role], c)
		}
	}
	reg.dirs = sync.OnceValue(func() directories {
		dirs := directories{byID: map[dirID][]*claim{}}
		ids := identifyOthers(slices.Collect(maps.Keys(reg.byCwd)), r.identify)
		for _, c := range reg.all {
			id, answered := ids[c.Cwd]
			if id != (dirID{}) {
				dirs.byID[id] = append(dirs.byID[id], c)
			}
			if c.role != "" && (c.err != nil || !answered) {
				dirs.doubtful = append(dirs.doubtful, c)
			}
		}
		return dirs
	})
	return reg
}

// claiming returns the registered file whose cwd is dir, or the zero File. Only if
// none spells the path out does it follow the others' links.
func (r *Resolver) claiming(dir string) (cellyaml.File, error) {
	reg := r.registry()
	claims := reg.byCwd[dir]
	if len(claims) == 0 && len(reg.byCwd) > 0 {
		claims = reg.dirs().byID[r.identify(dir)]
	}
	switch len(claims) {
	case 0:
		return cellyaml.File{}, reg.err
	case 1:
		return claims[0].File, claims[0].err
	default:
		return cellyaml.File{}, fmt.Errorf("two registered files claim %s: %s and %s", dir, claims[0].Path, claims[1].Path)
	}
}

// doubtfulClaim is the fault of a registered file whose directory cannot be told,
// if the journal shows that it used to serve a session started in dir.
func (r *Resolver) doubtfulClaim(dir string) error {
	for _, c := range r.registry().dirs().doubtful {
		switch last := r.recall(c.role).fromFile; {
		case last.CellFile != c.Path:
		case last.ProjectDir == dir, c.err != nil && identifyOthers([]string{last.ProjectDir}, r.identify)[last.ProjectDir] == r.identify(dir):
			return cmp.Or(c.err, fmt.Errorf("%s: its directory %s does not answer", c.Path, c.Cwd))
		}
	}
	return nil
}

// sharedMarker is an error if a cell's role is registered for another directory
// too, and the hook there would touch the same marker.
func (r *Resolver) sharedMarker(cell Cell) error {
	claims := r.registry().byRole[cell.Role]
	if len(claims) < 2 {
		return nil
	}
	for _, c := range claims {
		if identifyOthers([]string{c.Cwd}, r.identify)[c.Cwd] == (dirID{}) {
			continue
		}
		if other, err := r.nearest(c.Cwd); err == nil && other.Dir != cell.Dir && other.Marker == cell.Marker {
			return registeredTwice(claims)
		}
	}
	return nil
}

func registeredTwice(claims []*claim) error {
	return message.WithHint(fmt.Errorf("role %s is registered twice: in %s and in %s", claims[0].role, claims[0].Path, claims[1].Path),
		"give one of the two another role, or remove it")
}
