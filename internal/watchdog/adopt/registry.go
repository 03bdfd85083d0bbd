package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// registered is as much of a registered file as can be read.
type registered struct{ cellyaml.File }

func (r registered) stem() string { return strings.TrimSuffix(filepath.Base(r.Path), ".yaml") }

// role is the one that the resolver lists the file under.
func (r registered) role() cellyaml.Role { return cmp.Or(r.Role, cellyaml.Role(r.stem())) }

func readRegistry(env hooks.Env) (registry []registered, err error) {
	paths, err := cellyaml.Registered(env.RegistryDir())
	for _, path := range paths {
		f, _ := cellyaml.LoadRegistered(path, env.Home())
		registry = append(registry, registered{f})
	}
	return registry, err
}

func (p *Plan) registeredAt(dir string) (registered, bool) {
	for _, entry := range p.registry {
		if file.SameDir(entry.Cwd, dir) {
			return entry, true
		}
	}
	return registered{}, false
}

// hasBrokenCellFile leaves out another program's cell.yaml, which gives way to a registration.
func hasBrokenCellFile(dir string) bool {
	_, err := cellyaml.Load(filepath.Join(dir, cellyaml.Name), "/")
	return err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, cellyaml.ErrForeign)
}

// register makes the candidate's directory resolve to its role and its tmux session,
// or leaves the registry as it was.
func register(env hooks.Env, c *Candidate) (err error) {
	path := cmp.Or(c.file, filepath.Join(env.RegistryDir(), string(c.Role)+".yaml"))
	if c.file == "" {
		if _, err := hooks.NewResolver(env).Create(path, c.Role, c.Dir); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				err = errors.Join(err, os.Remove(path))
			}
		}()
	}
	switch cell, err := hooks.NewResolver(env).FromRole(c.Role, ""); {
	case err != nil:
		return err
	case cell.TmuxSession != c.TmuxSession:
		return addTmuxSession(path, c.TmuxSession)
	}
	return nil
}

// sessionKey quotes only where it must, since plain words are the quickest for the hook.
func sessionKey(name string) string {
	if _, err := cellyaml.ParseRole(name); err != nil || strings.EqualFold(name, "null") {
		name = strconv.Quote(name)
	}
	return "tmux_session: " + name
}

// addTmuxSession appends the key to a file that the user may have written, once the
// result is seen to read as intended.
func addTmuxSession(path, name string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	text, err := file.Read(path, 1)
	if err != nil {
		return err
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	if _, err := fmt.Fprintf(draft, "%s\n%s\n", strings.TrimSuffix(string(text), "\n"), sessionKey(name)); err != nil {
		return err
	}
	if f, err := cellyaml.Load(draft.Name(), "/"); err != nil || f.TmuxSession != name {
		return fmt.Errorf("%s cannot take another line, and is unchanged. Put %q in it, then: swarph adopt", path, sessionKey(name))
	}
	return draft.CloseAtomicallyReplace()
}
