package spec

import (
	"fmt"
	"sync"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// limitMB is the size above which a file of settings is refused.
const limitMB = 1

// Reader reads the settings of many cells. It searches the registry at most once, so
// make a new one to see later changes. It is safe for concurrent use.
type Reader struct {
	env hooks.Env
	// files lists the registered files that may hold settings.
	files func() (map[cellyaml.Role]string, error)
}

// NewReader returns a reader of the user's registry.
func NewReader(env hooks.Env) Reader {
	search := func() (map[cellyaml.Role]string, error) { return filesWithSettings(env) }
	return Reader{env: env, files: sync.OnceValues(search)}
}

func filesWithSettings(env hooks.Env) (map[cellyaml.Role]string, error) {
	paths, err := cellyaml.Registered(env.RegistryDir())
	files := map[cellyaml.Role]string{}
	for _, path := range paths {
		// The resolver reports a file that cannot be read, or that has a fault elsewhere.
		text, _ := file.ReadText(path, limitMB)
		if mentionsSettings(text) {
			registered, _ := cellyaml.Load(path, env.Home())
			files[registered.Role] = path
		}
	}
	return files, err
}

// Read is Reader.Read for a single cell.
func Read(env hooks.Env, role cellyaml.Role, cell hooks.Cell) (Settings, error) {
	return NewReader(env).Read(role, cell)
}

// Read returns a cell's own settings. On an error, none of them is set.
func (r Reader) Read(role cellyaml.Role, cell hooks.Cell) (Settings, error) {
	path := cell.File
	if cell.Source != hooks.SourceRegistered {
		files, err := r.files()
		path = files[role]
		if path == "" {
			return Settings{}, err
		}
	}
	text, err := file.ReadText(path, limitMB)
	if err != nil || !mentionsSettings(text) {
		return Settings{}, err
	}
	settings, err := parseCell(path, text)
	if err != nil || settings.File == "" {
		return Settings{}, err
	}
	if err := checkCellFile(r.env, path, cell.Dir); err != nil {
		const format = `%s: "%s:" is not honoured, because %w; make it a plain file of your own in %s`
		return Settings{}, fmt.Errorf(format, path, section, err, r.env.RegistryDir())
	}
	return settings, nil
}
