package watchdog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"swarph/cellyaml"
	"swarph/internal/file"
)

const memoryVersion = 1

var errGarbled = errors.New(`the watchdog's state is garbled; "swarph watchdog release" starts it afresh`)

func (w *Watchdog) stateDir() string { return filepath.Join(w.Env.StateDir(), "watchdog") }

func (w *Watchdog) stateFile(role cellyaml.Role, extension string) string {
	return filepath.Join(w.stateDir(), string(role)+extension)
}

func (w *Watchdog) load(role cellyaml.Role) (m Memory, err error) {
	path := w.stateFile(role, ".json")
	text, err := file.Read(path, 16)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Memory{}, nil
	case err != nil:
		return Memory{}, err
	}
	err = json.Unmarshal(text, &m)
	switch {
	case m.Version > memoryVersion:
		return Memory{}, fmt.Errorf("%s is in format %d, from a newer swarph", path, m.Version)
	case err != nil || m.Version < 1:
		return Memory{}, fmt.Errorf("%s: %w", path, errGarbled)
	}
	return m, nil
}

func (w *Watchdog) save(role cellyaml.Role, m Memory) error {
	m.Version = memoryVersion
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return w.writeState(role, ".json", append(text, '\n'))
}

func (w *Watchdog) writeState(role cellyaml.Role, extension string, text []byte) error {
	return renameio.WriteFile(w.stateFile(role, extension), text, 0o600, renameio.WithTempDir(w.stateDir()))
}

var errBusy = errors.New("another watchdog is looking after it")

// lock makes this process the only one that acts on a cell or writes its state.
func (w *Watchdog) lock(ctx context.Context, role cellyaml.Role, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(w.stateDir(), 0o700); err != nil {
		return nil, err
	}
	if unlock, err = file.Lock(ctx, w.stateFile(role, ".lock"), patience); errors.Is(err, file.ErrLocked) {
		err = errBusy
	}
	return unlock, err
}
