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

// claim is a registered file: one that claims a directory for a role.
type claim struct {
	cellyaml.File
	// role is the file's role or, if a fault hides that, the role in the file's name.
	role cellyaml.Role
	err  error
}

// stem is a registered file's name without ".yaml". The Python swarph takes it from the "name" key.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), ".yaml") }

// registry is the registered files, indexed so that no look-up has to go through them all.
// Reading it looks at no cell's directory.
type registry struct {
	all     []*claim
	byRole  map[cellyaml.Role][]*claim
	byCwd   map[string][]*claim
	markers map[string]bool
	err     error

	// These cost more than reading the files, so each is worked out on first need.
	directories func() directories
	byOtherName func() map[string]*claim
}

// directories is where the registered files lead, once links are followed.
type directories struct {
	byID map[dirID][]*claim
	// A file is doubtful if it has a fault, or if its directory did not answer. These give its
	// fault for the directory where the journal last saw it used, by path and by identity.
	doubtfulByPath map[string]error
	doubtfulByID   map[dirID]error
}

func (r *Resolver) readRegistry() *registry {
	reg := &registry{
		byRole:  map[cellyaml.Role][]*claim{},
		byCwd:   map[string][]*claim{},
		markers: map[string]bool{},
	}
	reg.directories = sync.OnceValue(func() directories { return r.readDirectories(reg) })
	reg.byOtherName = sync.OnceValue(reg.readOtherNames)

	var paths []string
	if dir := r.env.RegistryDir(); dir != "" {
		paths, reg.err = cellyaml.Registered(dir)
	}
	reg.all = parallel.Map(paths, parallel.Cores(), r.readClaim)
	for _, c := range reg.all {
		if c.Cwd != "" {
			reg.byCwd[c.Cwd] = append(reg.byCwd[c.Cwd], c)
		}
		if c.role != "" {
			reg.byRole[c.role] = append(reg.byRole[c.role], c)
		}
		if c.Marker != "" {
			reg.markers[c.Marker] = true
		}
	}
	return reg
}

func (r *Resolver) readClaim(path string) *claim {
	file, err := cellyaml.LoadRegistered(path, r.env.Home())
	roleInName, _ := cellyaml.ParseRole(stem(path))
	return &claim{File: file, role: cmp.Or(file.Role, roleInName), err: err}
}

func (r *Resolver) readDirectories(reg *registry) directories {
	dirs := directories{
		byID:           map[dirID][]*claim{},
		doubtfulByPath: map[string]error{},
		doubtfulByID:   map[dirID]error{},
	}
	ids := identifyOthers(slices.Collect(maps.Keys(reg.byCwd)), r.identify)
	var lastUsedByFaulty []string
	for _, c := range reg.all {
		id, answered := ids[c.Cwd]
		if id.exists() {
			dirs.byID[id] = append(dirs.byID[id], c)
		}
		isSound := c.err == nil && answered
		if isSound || c.role == "" {
			continue
		}
		lastUse := r.recall(c.role).fromFile
		if lastUse.CellFile != c.Path {
			continue
		}
		if c.err == nil {
			dirs.doubtfulByPath[lastUse.ProjectDir] = fmt.Errorf("%s: its directory %s does not answer", c.Path, c.Cwd)
			continue
		}
		dirs.doubtfulByPath[lastUse.ProjectDir] = c.err
		lastUsedByFaulty = append(lastUsedByFaulty, lastUse.ProjectDir)
	}
	for dir, id := range identifyOthers(lastUsedByFaulty, r.identify) {
		if id.exists() {
			dirs.doubtfulByID[id] = dirs.doubtfulByPath[dir]
		}
	}
	return dirs
}

// readOtherNames indexes the files by what a person could mistake for their role:
// the file's own name, and its "name" key.
func (reg *registry) readOtherNames() map[string]*claim {
	byName := map[string]*claim{}
	for _, c := range reg.all {
		nameKey, _ := cellyaml.Labels(c.Path)
		for _, name := range []string{nameKey, stem(c.Path)} {
			if c.role != "" && name != string(c.role) && byName[name] == nil {
				byName[name] = c
			}
		}
	}
	return byName
}

// claiming returns the registered file whose cwd is dir, or the zero File. It follows
// the files' links only if none of them spells the path out.
func (r *Resolver) claiming(dir string) (cellyaml.File, error) {
	reg := r.registry()
	claims := reg.byCwd[dir]
	if len(claims) == 0 && len(reg.byCwd) > 0 {
		claims = reg.directories().byID[r.identify(dir)]
	}
	switch len(claims) {
	case 0:
		return cellyaml.File{}, reg.err
	case 1:
		return claims[0].File, claims[0].err
	default:
		err := fmt.Errorf("two registered files claim %s: %s and %s", dir, claims[0].Path, claims[1].Path)
		return cellyaml.File{}, err
	}
}

// doubtfulClaim is the fault of a registered file whose directory cannot be told,
// if the journal shows that it used to serve a session started in dir.
func (r *Resolver) doubtfulClaim(dir string) error {
	dirs := r.registry().directories()
	if err := dirs.doubtfulByPath[dir]; err != nil {
		return err
	}
	if len(dirs.doubtfulByID) == 0 {
		return nil
	}
	return dirs.doubtfulByID[r.identify(dir)]
}

// registeredElsewhere returns an existing directory for which a role is registered, unless the
// role is registered for dir. It looks at no directory if a file spells dir out.
func (r *Resolver) registeredElsewhere(role cellyaml.Role, dir string) string {
	if role == "" {
		return ""
	}
	var others []string
	for _, c := range r.registry().byRole[role] {
		if c.Cwd == dir {
			return ""
		}
		others = append(others, c.Cwd)
	}
	ids := identifyOthers(others, r.identify)
	elsewhere := ""
	for _, other := range others {
		if !ids[other].exists() {
			continue
		}
		if ids[other] == r.identify(dir) {
			return ""
		}
		elsewhere = other
	}
	return elsewhere
}

// sharedMarker is an error if a cell's role is registered for another directory
// too, and the hook there would touch the same marker.
func (r *Resolver) sharedMarker(cell Cell) error {
	claims := r.registry().byRole[cell.Role]
	if len(claims) < 2 {
		return nil
	}
	for _, c := range claims {
		id := identifyOthers([]string{c.Cwd}, r.identify)[c.Cwd]
		if !id.exists() {
			continue
		}
		other, err := r.nearest(c.Cwd)
		if err == nil && other.Dir != cell.Dir && other.Marker == cell.Marker {
			return registeredTwice(claims)
		}
	}
	return nil
}

func registeredTwice(claims []*claim) error {
	first, second := claims[0], claims[1]
	err := fmt.Errorf("role %s is registered twice: in %s and in %s", first.role, first.Path, second.Path)
	return message.WithHint(err, "give one of the two another role, or remove it")
}
