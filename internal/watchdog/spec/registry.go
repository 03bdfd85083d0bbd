package spec

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

const limitMB = 1

// Reader reads the settings of many cells. It searches the registry at most once, so
// make a new one to see later changes. It is safe for concurrent use.
type Reader struct {
	env hooks.Env
	// byRole lists the registered files that mention the section.
	byRole func() (map[cellyaml.Role]string, error)
}

// NewReader returns a reader of the user's registry.
func NewReader(env hooks.Env) Reader {
	return Reader{env, sync.OnceValues(func() (map[cellyaml.Role]string, error) {
		paths, err := cellyaml.Registered(env.RegistryDir())
		byRole := map[cellyaml.Role]string{}
		for _, path := range paths {
			// The resolver reports a file that cannot be read, or has a fault elsewhere.
			if text, _ := file.ReadText(path, limitMB); mentions(text) {
				registered, _ := cellyaml.Load(path, env.Home())
				byRole[registered.Role] = path
			}
		}
		return byRole, err
	})}
}

// Read is Reader.Read for a single cell.
func Read(env hooks.Env, role cellyaml.Role, cell hooks.Cell) (Settings, error) {
	return NewReader(env).Read(role, cell)
}

// Read returns a cell's settings. On an error, none of them is set.
func (r Reader) Read(role cellyaml.Role, cell hooks.Cell) (Settings, error) {
	path := cell.File
	if cell.Source != hooks.SourceRegistered {
		byRole, err := r.byRole()
		if path = byRole[role]; path == "" {
			return Settings{}, err
		}
	}
	text, err := file.ReadText(path, limitMB)
	if err != nil || !mentions(text) {
		return Settings{}, err
	}
	settings, err := parse(path, []byte(text))
	if err != nil || settings.File == "" {
		return Settings{}, err
	}
	if err := r.distrust(path, cell.Dir); err != nil {
		return Settings{}, fmt.Errorf(`%s: "%s:" is not honoured, because %w; make it a plain file of your own in %s`, path, section, err, r.env.RegistryDir())
	}
	return settings, nil
}

// distrust says why someone other than the user may have written a registered file.
func (r Reader) distrust(path, cellDir string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Geteuid() {
		return errors.New("another user owns the file")
	}
	if info.Mode()&0o002 != 0 {
		return errors.New("anyone may write to the file")
	}
	steps := route(path)
	if target := steps[len(steps)-1]; filepath.Base(target) == cellyaml.Name && !file.SameDir(filepath.Dir(target), r.env.RegistryDir()) {
		return errors.New("it is " + target + ", which can come with a clone")
	}
	// A cell in the home directory has the registry within it, and that is no clone.
	if crosses(route(r.env.Home()), cellDir) || !crosses(steps, cellDir) {
		return nil
	}
	return errors.New("it is reached through the cell's own directory")
}

func crosses(steps []string, dir string) bool {
	for _, step := range steps {
		if file.SameDir(step, dir) {
			return true
		}
	}
	return false
}

// route lists every place that the kernel passes on its way to a file, ending with the
// file. The real path alone would not show a link that leads in and out again.
func route(path string) (steps []string) {
	const maxLinks = 40 // As in Linux.
	at, ahead := "/", strings.Split(path, "/")
	for links := 0; len(ahead) > 0; {
		next := filepath.Join(at, ahead[0])
		ahead = ahead[1:]
		if target, err := os.Readlink(next); err == nil && links < maxLinks {
			if links, ahead, next = links+1, append(strings.Split(target, "/"), ahead...), at; filepath.IsAbs(target) {
				next = "/"
			}
		}
		at, steps = next, append(steps, next)
	}
	return steps
}
