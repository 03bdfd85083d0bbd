// Package store keeps the watchdog's files: each cell's lock and record, and the
// log. It does not know what a state means.
package store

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
	"github.com/tidwall/gjson"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

const (
	recordVersion = 3
	recordLimitMB = 16
)

// LockPatience outlasts a respawn by another swarph.
const LockPatience = 2 * time.Minute

// ErrGarbled reports a record that is not one.
var ErrGarbled = errors.New("the watchdog's record is garbled")

// Files is the store under a user's home.
type Files struct {
	Env hooks.Env
	// Log is the JSON-lines log, or "" for none.
	Log string
}

func path(env hooks.Env, role cellyaml.Role, extension string) string {
	return filepath.Join(env.StateDir(), "watchdog", string(role)+extension)
}

// RecordPath is a cell's record.
func RecordPath(env hooks.Env, role cellyaml.Role) string { return path(env, role, ".json") }

func write(path string, text []byte) error {
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Load reads a cell's record. A cell that has none has the zero Record.
func (f Files) Load(role cellyaml.Role) (rule.Record, error) {
	path := RecordPath(f.Env, role)
	text, err := file.Read(path, recordLimitMB)
	if errors.Is(err, fs.ErrNotExist) {
		return rule.Record{}, nil
	}
	if err != nil {
		return rule.Record{}, err
	}
	version := gjson.GetBytes(text, "v").Int()
	if version > recordVersion && gjson.ValidBytes(text) {
		return rule.Record{}, fmt.Errorf("%s is in format %d, from a newer swarph", path, version)
	}
	record, err := decodeRecord(version, text)
	if err != nil {
		afresh := "to start it afresh: swarph watchdog release " + string(role)
		return rule.Record{}, fmt.Errorf("%s: %w; %s", path, ErrGarbled, afresh)
	}
	return record, nil
}

func decodeRecord(version int64, text []byte) (record rule.Record, err error) {
	switch version {
	case 1:
		var old format1
		err = json.Unmarshal(text, &old)
		return old.migrate(), err
	case 2:
		var old format2
		err = json.Unmarshal(text, &old)
		return old.migrate(), err
	case recordVersion:
		err = json.Unmarshal(text, &record)
		return record, err
	}
	return record, fmt.Errorf("there is no format %d", version)
}

// Save replaces a cell's record, whole or not at all. The caller holds its lock.
func (f Files) Save(role cellyaml.Role, r rule.Record) error {
	r.Version = recordVersion
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return write(RecordPath(f.Env, role), append(text, '\n'))
}

// Lock makes this process the only one that acts on a cell or writes its record.
func (f Files) Lock(ctx context.Context, role cellyaml.Role, patience time.Duration) (unlock func(), err error) {
	dir := filepath.Dir(path(f.Env, role, ""))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return file.Lock(ctx, path(f.Env, role, ".lock"), patience)
}

// Tidy removes what killed writes and earlier releases have left among the records. It
// lists their directory, so it is for once in a pass and not for each cell.
func Tidy(env hooks.Env) {
	file.ClearAbandoned(filepath.Dir(path(env, "", ".json")))
	removeOldScripts(env)
}
