package adopt

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

const (
	memoryVersion = 1
	memoryLimitMB = 16
	// maxDeclined bounds how many forgotten sessions are kept in mind. The oldest go first.
	maxDeclined = 4096
)

// memory is what passes keep between them of sessions that have no record.
type memory struct {
	Version int `json:"v"`
	// Adopted has a digest of each registered file that a pass wrote, to tell if it has been edited.
	Adopted map[cellyaml.Role]string `json:"adopted,omitempty"`
	// Declined are the sessions that the operator has had forgotten, oldest first.
	Declined []declined `json:"declined,omitempty"`
	// Told are the clients that are no cell, and of whose trouble the operator knows.
	Told []proc.ID `json:"told,omitempty"`
	// Owed is the client whose notice has failed, and is tried again at the next pass.
	Owed proc.ID `json:"owed,omitzero"`
	// Sending is how the notices about such clients have been getting out.
	Sending rule.Sending `json:"sending,omitzero"`

	path  string
	saved []byte
}

// declined has both names of a session: /clear changes its conversation, and --resume its process.
type declined struct {
	Conversation string  `json:"conversation,omitempty"`
	Process      proc.ID `json:"process,omitzero"`
}

// memoryBase is the path of the memory's files, less their endings. No role begins with a dot,
// so they are no cell's.
func memoryBase(env hooks.Env) string { return filepath.Join(env.StateDir(), "watchdog", ".adoption") }

// withMemory runs do as the only swarph that has the memory.
func withMemory(ctx context.Context, env hooks.Env, patience time.Duration, do func(*memory) error) error {
	base := memoryBase(env)
	if err := os.MkdirAll(filepath.Dir(base), 0o700); err != nil {
		return err
	}
	unlock, err := file.Lock(ctx, base+".lock", patience)
	if err != nil {
		return fmt.Errorf("%s.lock: %w", base, err)
	}
	defer unlock()
	m, err := loadMemory(base + ".json")
	if err != nil {
		return err
	}
	return do(m)
}

// loadMemory starts afresh from a garbled file, which must not keep sessions unprotected
// or a cell from being forgotten.
func loadMemory(path string) (*memory, error) {
	text, err := file.Read(path, memoryLimitMB)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var m memory
	if err := json.Unmarshal(text, &m); err != nil {
		m = memory{}
	}
	if m.Version > memoryVersion {
		return nil, fmt.Errorf("%s is in format %d, from a newer swarph", path, m.Version)
	}
	m.Version, m.path = memoryVersion, path
	if m.Adopted == nil {
		m.Adopted = map[cellyaml.Role]string{}
	}
	m.saved, err = json.Marshal(m)
	return &m, err
}

// save writes the memory, if it has changed.
func (m *memory) save() error {
	text, err := json.Marshal(m)
	if err != nil || bytes.Equal(text, m.saved) {
		return err
	}
	if err := file.Replace(m.path, text, 0o600); err != nil {
		return err
	}
	m.saved = text
	return nil
}

func (m *memory) decline(cell Stored) {
	if cell.conversation != "" {
		m.Declined = append(m.Declined, declined{Conversation: cell.conversation})
	}
	for _, s := range cell.Running {
		m.Declined = append(m.Declined, declined{Conversation: s.ID, Process: s.Running})
	}
	m.Declined = m.Declined[max(len(m.Declined)-maxDeclined, 0):]
}

func (m *memory) isDeclined(s *inventory.Session) bool {
	return slices.ContainsFunc(m.Declined, func(d declined) bool {
		return d.Conversation == s.ID || d.Process == s.Running
	})
}

// digest identifies a file's text. It is "" for one that cannot be read.
func digest(path string) string {
	text, err := file.Read(path, 1)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
