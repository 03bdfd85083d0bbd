package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
	"swarph/internal/watchdog/spec"
)

// handover registers a successor as the cell of its predecessor's worktree. Two files
// may never claim one directory, so the successor's is written under another name, the
// predecessor's is set aside, and only then does the new one take effect.
type handover struct {
	// path is the successor's registered file, and aside is where the predecessor's is kept.
	path, aside string
	// dir is the successor's directory, and text its file unless that is written already.
	dir  string
	text []byte
	// old is the predecessor's registered file, if it still has one.
	old        string
	registered bool
}

func (h handover) staged() string { return h.path + ".new" }

// planHandover changes nothing. It picks up where an interrupted one left off.
func (m *Monitor) planHandover(ctx context.Context, lane *Lane, successor rundir.Name) (h handover, err error) {
	env := m.Cells.Env
	registry := env.RegistryDir()
	if registry == "" {
		return h, errors.New("HOME is not set to an absolute path")
	}
	h.path = filepath.Join(registry, string(successor)+".yaml")
	h.aside = filepath.Join(registry, string(lane.Name)+".yaml.replaced-by-"+string(successor))
	var cell hooks.Cell
	if lane.Cell != nil {
		cell = lane.Cell.Cell
	}
	if cell.Source == hooks.SourceRegistered {
		h.old = cell.File
	}
	for _, path := range []string{h.path, h.staged()} {
		if written, err := cellyaml.LoadRegistered(path, env.Home()); !errors.Is(err, fs.ErrNotExist) {
			h.dir, h.registered = written.Cwd, path == h.path
			return h, err
		}
	}

	if h.old != "" && !file.SameDir(filepath.Dir(h.old), registry) {
		return h, fmt.Errorf("%s is not in %s; run this with the cell's own XDG_CONFIG_HOME", h.old, registry)
	}
	if h.dir, err = m.successorsDir(ctx, lane, cell); err != nil {
		return h, err
	}
	h.text, err = successorsFile(env, cell, cellyaml.Role(successor), h.dir)
	return h, err
}

// successorsDir is the lane's worktree, or its cell's directory if that is inside
// it or there is none. No other cell may live there.
func (m *Monitor) successorsDir(ctx context.Context, lane *Lane, cell hooks.Cell) (string, error) {
	dir, err := m.newProbes(ctx, time.Now(), nil).worktreeOf(ctx, lane)
	if cell.File != "" && strings.HasPrefix(cell.Dir+"/", dir+"/") {
		dir = cell.Dir
	}
	if err != nil || dir == "" {
		return "", cmp.Or(err, message.WithHint(errors.New("its worktree was not found"), "make one on its branch, or leave out --start"))
	}
	// What the resolver finds wrong there is left to the start, which reports it.
	switch there, _ := hooks.NewResolver(m.Cells.Env).FromDir(dir); {
	case there.File == "" || !file.SameDir(there.Dir, dir):
	case there.Role != cellyaml.Role(lane.Name):
		return "", fmt.Errorf("%s is cell %s, by %s", dir, there.Role, there.File)
	case there.Source == hooks.SourceCellFile:
		return "", message.WithHint(fmt.Errorf("%s would make the successor cell %s too, and a worktree is never changed", there.File, there.Role),
			`run "swarph init --register" there, and remove that file`)
	}
	return dir, nil
}

// successorsFile keeps the predecessor's tmux session and its "watchdog:" block, whose
// command may be all that confines it. Its marker stays its own.
func successorsFile(env hooks.Env, old hooks.Cell, role cellyaml.Role, dir string) ([]byte, error) {
	var kept, keys struct {
		SchemaVersion string         `yaml:"schema_version"`
		Name          cellyaml.Role  `yaml:"name"`
		Role          cellyaml.Role  `yaml:"role"`
		Cwd           string         `yaml:"cwd"`
		TmuxSession   string         `yaml:"tmux_session,omitempty"`
		Watchdog      map[string]any `yaml:"watchdog,omitempty"`
	}
	// Only a block that the watchdog trusts may be copied into a file that it will trust.
	settings, err := spec.Read(env, old.Role, old)
	if settings.File != "" {
		text, readErr := file.ReadText(settings.File, 1)
		err = cmp.Or(readErr, yaml.Unmarshal([]byte(text), &kept))
	}
	if err != nil {
		return nil, err
	}
	keys.SchemaVersion, keys.Name, keys.Role, keys.Cwd, keys.Watchdog = cellyaml.SchemaVersion, role, role, dir, kept.Watchdog
	if old.TmuxSession != string(old.Role) {
		keys.TmuxSession = old.TmuxSession
	}
	return yaml.Marshal(keys)
}

func (h handover) apply() (err error) {
	if h.text != nil {
		if err = os.MkdirAll(filepath.Dir(h.path), 0o755); err == nil {
			err = file.Replace(h.staged(), h.text, 0o600)
		}
	}
	if err == nil && h.old != "" {
		err = os.Rename(h.old, h.aside)
	}
	if err != nil {
		return err
	}
	return os.Rename(h.staged(), h.path)
}
