package cellyaml

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"swarph/internal/file"
)

// mapping reads a file's top-level keys and keeps the first fault. It walks the
// nodes itself, because they carry the line numbers.
type mapping struct {
	node *yaml.Node
	path string
	home string
	err  error
	// hasCellKey is set once the file has a key that was asked for, or a merge key that could hide one.
	hasCellKey bool
}

// scalar is the value of one key. Its zero value is a key that is left out.
type scalar struct {
	key  string
	line int
	// text is "" for null.
	text string
	// isTilde marks a bare ~, which YAML reads as null.
	isTilde bool
}

func (m *mapping) fail(line int, cause error) {
	if m.err == nil {
		m.err = fmt.Errorf("%s:%d: %w", m.path, line, cause)
	}
}

func (m *mapping) scalar(key string) scalar {
	var found scalar
	for pair := range slices.Chunk(m.node.Content, 2) {
		name, value := pair[0], pair[1]
		switch name.Value {
		case "<<":
			m.hasCellKey = true
			m.fail(name.Line, errors.New(`a merge key ("<<") is not read at the top level; write the keys out`))
		case key:
			m.hasCellKey = true
			if found.line != 0 {
				m.fail(name.Line, fmt.Errorf("%s is already set on line %d", key, found.line))
			}
			found = m.decode(name, cmp.Or(value.Alias, value))
		}
	}
	return found
}

func (m *mapping) decode(name, value *yaml.Node) scalar {
	s := scalar{key: name.Value, line: name.Line, text: value.Value}
	switch value.Tag {
	case "!!null":
		s.text = ""
		s.isTilde = value.Value == "~"
	case "!!binary":
		// This is how YAML writes a path that is not UTF-8.
		decoded, _ := base64.StdEncoding.DecodeString(value.Value)
		s.text = string(decoded)
	}
	if value.Kind != yaml.ScalarNode || strings.ContainsFunc(s.text, unicode.IsControl) {
		m.fail(s.line, fmt.Errorf("%s must be one line of text", s.key))
		s.text = ""
	}
	return s
}

func (m *mapping) role() Role {
	value := m.scalar("role")
	if value.text == "" {
		value = m.scalar("name")
	}
	if value.text == "" {
		m.fail(max(value.line, 1), errors.New(`no "role" or "name"`))
		return ""
	}
	role, err := ParseRole(value.text)
	if err != nil {
		m.fail(value.line, err)
	}
	return role
}

// location returns the absolute path that a key gives, or "".
func (m *mapping) location(key string) string { return m.absolute(m.scalar(key)) }

// directory is location for a key that names a directory, where a bare ~ can only mean home.
func (m *mapping) directory(key string) string {
	value := m.scalar(key)
	if value.isTilde {
		value.text = "~"
	}
	dir := m.absolute(value)
	// $HOME is a fault, but the file still claims the directory that was meant, so that
	// a session there is told of the fault and does not become another cell.
	first, rest, _ := strings.Cut(value.text, "/")
	if m.home != "" && (first == "$HOME" || first == "${HOME}") {
		return filepath.Join(m.home, rest)
	}
	return dir
}

func (m *mapping) absolute(value scalar) string {
	path, err := file.Expand(value.text, filepath.Dir(m.path), m.home)
	if err != nil {
		m.fail(value.line, fmt.Errorf("%s %w", value.key, err))
	}
	return path
}
