package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/watchdog/spec"
)

// handover registers a successor as the cell of its predecessor's worktree. Two files
// may never claim one directory, so the successor's is written under another name, the
// predecessor's is set aside, and only then does the new one take effect.
type handover struct {
	// path is the successor's registered file, and registered says that it is in place.
	path       string
	registered bool
	// dir is the successor's directory, and text its file unless that is written already.
	dir  string
	text []byte
	// old is the predecessor's registered file, if it still has one, and aside is where that is kept.
	old, aside string
}

func (h handover) staged() string { return h.path + ".new" }

// planHandover changes nothing. It picks up where an interrupted one left off.
func (r *replacer) planHandover(ctx context.Context) (handover, error) {
	env := r.Cells.Machine.Env
	registry := env.RegistryDir()
	if registry == "" {
		return handover{}, errors.New("HOME is not set to an absolute path")
	}
	h := handover{
		path:  filepath.Join(registry, fmt.Sprintf("%s.yaml", r.successorRole())),
		aside: filepath.Join(registry, fmt.Sprintf("%s.yaml.replaced-by-%s", r.predecessorRole(), r.successorRole())),
	}
	var oldCell hooks.Cell
	if r.lane.Match.HasCell() {
		oldCell = r.lane.Match.Cell
	}
	if oldCell.Source == hooks.SourceRegistered {
		h.old = oldCell.File
	}
	for _, path := range []string{h.path, h.staged()} {
		written, err := cellyaml.LoadRegistered(path, env.Home())
		if !errors.Is(err, fs.ErrNotExist) {
			h.dir = written.Cwd
			h.registered = path == h.path
			return h, err
		}
	}

	if h.old != "" && !file.SameDir(filepath.Dir(h.old), registry) {
		return h, fmt.Errorf("%s is not in %s; run this with the cell's own XDG_CONFIG_HOME", h.old, registry)
	}
	var err error
	h.dir, err = r.successorsDir(ctx, oldCell)
	if err != nil {
		return h, err
	}
	h.text, err = successorsFile(env, oldCell, r.successorRole(), h.dir)
	return h, err
}

// successorsDir is the lane's worktree, or its cell's directory if that is inside
// it or there is none.
func (r *replacer) successorsDir(ctx context.Context, oldCell hooks.Cell) (string, error) {
	dir, err := r.newProbes(r.census).worktreeOf(ctx, r.lane)
	if err != nil {
		return "", err
	}
	insideOrNoWorktree := dir == "" || file.IsWithin(oldCell.Dir, dir)
	if oldCell.File != "" && insideOrNoWorktree {
		dir = oldCell.Dir
	}
	if dir == "" {
		err := errors.New("its worktree was not found")
		return "", message.WithHint(err, "make one on its branch, or leave out --start")
	}
	return dir, r.checkDirIsFree(dir)
}

// checkDirIsFree fails if a file other than the predecessor's registered one makes dir a cell.
func (r *replacer) checkDirIsFree(dir string) error {
	// What the resolver finds wrong there is left to the start, which reports it.
	there, _ := hooks.NewResolver(r.Cells.Machine.Env).FromDir(dir)
	switch {
	case there.File == "" || !file.SameDir(there.Dir, dir):
		return nil
	case there.Role != r.predecessorRole():
		return fmt.Errorf("%s is cell %s, by %s", dir, there.Role, there.File)
	case there.Source == hooks.SourceCellFile:
		err := fmt.Errorf("%s would make the successor cell %s too, and a worktree is never changed",
			there.File, there.Role)
		return message.WithHint(err, `run "swarph init --register" there, and remove that file`)
	}
	return nil
}

// cellFile is the keys of a successor's registered file.
type cellFile struct {
	SchemaVersion string        `yaml:"schema_version"`
	Name          cellyaml.Role `yaml:"name"`
	Role          cellyaml.Role `yaml:"role"`
	Cwd           string        `yaml:"cwd"`
	TmuxSession   string        `yaml:"tmux_session,omitempty"`
	// Watchdog is copied without being read.
	Watchdog map[string]any `yaml:"watchdog,omitempty"`
}

// successorsFile keeps the predecessor's tmux session and its "watchdog:" block, whose
// command may be all that confines it. The marker is not kept, since each cell has its own.
func successorsFile(env hooks.Env, old hooks.Cell, role cellyaml.Role, dir string) ([]byte, error) {
	trusted, err := readTrustedFile(env, old)
	if err != nil {
		return nil, err
	}
	keys := cellFile{SchemaVersion: cellyaml.SchemaVersion, Name: role, Role: role, Cwd: dir}
	keys.Watchdog = trusted.Watchdog
	if old.TmuxSession != string(old.Role) {
		keys.TmuxSession = old.TmuxSession
	}
	return yaml.Marshal(keys)
}

// readTrustedFile reads the file from which the watchdog takes a cell's settings, if there
// is one. Only such a file's block may be copied into another that the watchdog will trust.
func readTrustedFile(env hooks.Env, cell hooks.Cell) (cellFile, error) {
	var keys cellFile
	settings, err := spec.Read(env, cell.Role, cell)
	if err != nil || settings.File == "" {
		return keys, err
	}
	text, err := file.ReadText(settings.File, 1)
	if err != nil {
		return keys, err
	}
	err = yaml.Unmarshal([]byte(text), &keys)
	return keys, err
}

// apply takes the steps that are still to be taken.
func (h handover) apply() error {
	if h.registered {
		return nil
	}
	if h.text != nil {
		if err := os.MkdirAll(filepath.Dir(h.path), 0o755); err != nil {
			return err
		}
		if err := file.Replace(h.staged(), h.text, 0o600); err != nil {
			return err
		}
	}
	if h.old != "" {
		if err := os.Rename(h.old, h.aside); err != nil {
			return err
		}
	}
	return os.Rename(h.staged(), h.path)
}
