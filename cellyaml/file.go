// Package cellyaml reads and creates cell files: the cell.yaml in a cell's
// directory, and the registered files that name a directory from outside it.
//
// A cell file can come from any cloned repository, so it holds only names and
// paths. No command is ever read from one.
package cellyaml

import (
	"cmp"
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

// Load reads the cell file at an absolute path, expanding "~" to home. On an
// error the File still holds its Path and whatever was read before the fault.
func Load(path, home string) (File, error) {
	f := File{Path: path}
	text, err := file.Read(path, limitMB)
	if err != nil {
		return f, err
	}
	err = f.parse(text, home)
	return f, err
}

func (f *File) parse(text []byte, home string) error {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if located, ok := strings.CutPrefix(cause, "line "); ok {
			return fmt.Errorf("%s:%s", f.Path, located)
		}
		return fmt.Errorf("%s: %s (a cell file is YAML, saved as UTF-8)", f.Path, cause)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return fmt.Errorf(`%s:1: expected keys such as "role: lab"`, f.Path)
	}
	keys := mapping{node: document.Content[0], path: f.Path, home: home}

	// The directory comes first, so that a file with a fault still claims it.
	f.Cwd = keys.location("cwd")
	f.Role = keys.role()
	f.Marker = keys.location("activity_marker_path")
	f.Cursor = keys.location("cursor_path")
	f.TmuxSession, _ = keys.text("tmux_session")
	return keys.err
}

// mapping reads a file's top-level keys and keeps the first fault. It walks the
// nodes itself, because they carry the line numbers.
type mapping struct {
	node       *yaml.Node
	path, home string
	err        error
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
