// Package cellyaml reads and creates cell files: the cell.yaml in a cell's
// directory, and the registered files that name a directory from outside it.
//
// A cell file can come from any cloned repository, so it holds only names and
// paths. No command is ever read from one.
package cellyaml

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"swarph/internal/file"
)

// Name is the name of the cell file in a cell's own directory.
const Name = "cell.yaml"

const limitMB = 1

// File is a cell file. Its paths are absolute, and a key it leaves out is "".
type File struct {
	Path        string
	Role        Role
	Cwd         string
	Marker      string
	Cursor      string
	TmuxSession string
}

// ErrForeign marks the fault of a file that has none of a File's keys, and so may
// be another program's.
var ErrForeign = errors.New("not a cell file")

type foreign struct{ error }

func (foreign) Is(target error) bool { return target == ErrForeign }

// Load reads the cell file at an absolute path, expanding "~" to home. On an
// error the File still holds its Path and whatever was read before the fault.
func Load(path, home string) (File, error) {
	text, err := file.ReadText(path, limitMB)
	if err != nil {
		return File{Path: path}, err
	}
	return fromText(path, text, home)
}

func fromText(path, text, home string) (File, error) {
	f := File{Path: path}
	node, err := parse(path, text)
	if err != nil {
		f.Cwd = salvageCwd(path, text, home)
		return f, err
	}
	keys := mapping{node: node, path: path, home: home}

	// The directory comes first, so that a file with a fault still claims it.
	f.Cwd = keys.location("cwd")
	f.Role = keys.role()
	f.Marker = keys.location("activity_marker_path")
	f.Cursor = keys.location("cursor_path")
	f.TmuxSession, _ = keys.text("tmux_session")
	if !keys.ours {
		return f, foreign{keys.err}
	}
	return f, keys.err
}

// salvageCwd reads the "cwd" line alone, so that a file that is not YAML still
// claims its directory.
func salvageCwd(path, text, home string) string {
	_, rest, _ := strings.Cut("\n"+text, "\ncwd:")
	value, _, _ := strings.Cut(rest, "\n")
	node, err := parse(path, "cwd:"+value)
	if err != nil {
		return ""
	}
	return (&mapping{node: node, path: path, home: home}).location("cwd")
}

// SchemaVersion is the only format of cell files so far.
const SchemaVersion = "v1"

// Labels returns two keys that do not bear on where a cell is: "name" and
// "schema_version". One that is left out, or cannot be read, is "".
func Labels(path string) (name, schemaVersion string) {
	text, _ := file.ReadText(path, limitMB)
	if node, err := parse(path, text); err == nil {
		keys := mapping{node: node}
		name, _ = keys.text("name")
		schemaVersion, _ = keys.text("schema_version")
	}
	return name, schemaVersion
}

// mapping reads a file's top-level keys and keeps the first fault. It walks the
// nodes itself, because they carry the line numbers.
type mapping struct {
	node       *yaml.Node
	path, home string
	err        error
	// ours is set once the file has, or could hide, a key that was asked for.
	ours bool
}

func (m *mapping) fail(line int, cause error) {
	if m.err == nil {
		m.err = fmt.Errorf("%s:%d: %w", m.path, line, cause)
	}
}

// scalar returns a key's value and its line, or an empty node and line 0.
func (m *mapping) scalar(key string) (value yaml.Node, line int) {
	for i := 0; i+1 < len(m.node.Content); i += 2 {
		k, v := m.node.Content[i], m.node.Content[i+1]
		m.ours = m.ours || k.Value == key || k.Value == "<<"
		if k.Value == "<<" {
			m.fail(k.Line, errors.New(`a merge key ("<<") is not read at the top level; write the keys out`))
		}
		if k.Value != key {
			continue
		}
		if line != 0 {
			m.fail(k.Line, fmt.Errorf("%s is already set on line %d", key, line))
		}
		value, line = *cmp.Or(v.Alias, v), k.Line
		if value.Tag == "!!binary" { // That is how YAML writes a path that is not UTF-8.
			decoded, _ := base64.StdEncoding.DecodeString(value.Value)
			value.Value = string(decoded)
		}
		if value.Kind != yaml.ScalarNode || strings.ContainsFunc(value.Value, unicode.IsControl) {
			m.fail(line, fmt.Errorf("%s must be one line of text", key))
			value = yaml.Node{}
		}
	}
	return value, line
}

func (m *mapping) text(key string) (string, int) {
	value, line := m.scalar(key)
	if value.Tag == "!!null" {
		return "", line
	}
	return value.Value, line
}

func (m *mapping) role() Role {
	text, line := m.text("role")
	if text == "" {
		text, line = m.text("name")
	}
	if text == "" {
		m.fail(max(line, 1), errors.New(`no "role" or "name"`))
		return ""
	}
	role, err := ParseRole(text)
	if err != nil {
		m.fail(line, err)
	}
	return role
}

func (m *mapping) location(key string) string {
	path, line := m.text(key)
	// YAML reads a bare ~ as null, but as a directory it can only mean home.
	if value, _ := m.scalar(key); key == "cwd" && value.Value == "~" {
		path = "~"
	}
	switch {
	case path == "":
		return ""
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case path[0] != '~':
		return filepath.Join(filepath.Dir(m.path), path)
	case path != "~" && path[1] != '/':
		m.fail(line, fmt.Errorf("%s: another user's home (%s) is not expanded; write the full path", key, path))
	case m.home == "":
		m.fail(line, fmt.Errorf("%s starts with ~, but HOME is not set", key))
	default:
		return filepath.Join(m.home, path[1:])
	}
	return ""
}
