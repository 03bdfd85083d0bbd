package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"swarph/internal/message"
)

var errNotIndented = errors.New(`indent it under "` + section + `:"`)

// lineError is a fault in a file of settings.
type lineError struct {
	file  string
	line  int
	cause error
}

func (e lineError) Error() string { return fmt.Sprintf("%s:%d: %v", e.file, e.line, e.cause) }

func (e lineError) Unwrap() error { return e.cause }

// parseYAML returns the mapping at the top of a file. An empty file gives an empty node.
func parseYAML(file, text string) (*yaml.Node, error) {
	root := &yaml.Node{}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return nil, syntaxError(file, err)
		}
		switch top := document.Content[0]; {
		case isNull(top):
		case root.Kind != 0:
			return nil, lineError{file, document.Line, errors.New(`remove this "---", which starts a second document`)}
		case top.Kind != yaml.MappingNode:
			return nil, lineError{file, top.Line, fmt.Errorf(`want "%s:" with keys under it`, section)}
		default:
			root = top
		}
	}
}

// syntaxError restates an error of the parser's, which names no line when it is the first.
func syntaxError(file string, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return lineError{file, line, errors.New("not valid YAML: " + cause)}
}

// eachKey visits every key of a mapping, and returns the first error with its line.
func eachKey(file string, mapping *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	var firstErr error
	seenOnLine := map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		var err error
		if line, seen := seenOnLine[key.Value]; seen {
			err = fmt.Errorf("already set on line %d", line)
		} else {
			seenOnLine[key.Value] = key.Line
			err = visit(key.Value, cmp.Or(value.Alias, value))
		}
		if _, hasLine := errors.AsType[lineError](err); err != nil && !hasLine {
			err = lineError{file, key.Line, fmt.Errorf("%s: %w", keyName(key), err)}
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// keyName is a key as an error may show it. Where the space after the colon is missing,
// YAML reads the value as part of the key, and the value may be a secret.
func keyName(key *yaml.Node) string {
	name, _, _ := strings.Cut(key.Value, ":")
	return message.Line(name)
}

// eachSetting is eachKey for what stands under "watchdog:".
func eachSetting(file string, block *yaml.Node, set func(key string, value *yaml.Node) error) error {
	if block.Kind != yaml.MappingNode && !isNull(block) {
		return errors.New(`want keys under it, such as "threshold: 30m"`)
	}
	return eachKey(file, block, set)
}

func unknownKey(key string, known []string) error {
	advice := cmp.Or(message.DidYouMean(key, known), "the keys are "+strings.Join(known, ", "))
	return errors.New("unknown key; " + advice)
}

func isNull(value *yaml.Node) bool { return value.Tag == "!!null" }

func boolean(value *yaml.Node) (bool, error) {
	var result bool
	if isNull(value) || value.Decode(&result) != nil {
		return false, errors.New("want true or false")
	}
	return result, nil
}

func shellCommand(value *yaml.Node) (string, error) {
	command := strings.TrimSpace(value.Value)
	if command == "" || isNull(value) || strings.Contains(command, "\x00") {
		return "", errors.New("want a shell command, as text")
	}
	return command, nil
}

// variablePatterns reads a list of names and shell patterns. A single one needs no list.
func variablePatterns(value *yaml.Node) ([]string, error) {
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	var patterns []string
	for _, item := range items {
		item = cmp.Or(item.Alias, item)
		// A shell negates a class with "!", and path.Match with "^".
		pattern := strings.ReplaceAll(item.Value, "[!", "[^")
		if isNull(item) || !isVariablePattern(pattern) {
			return nil, errors.New(`want a list of names or shell patterns, such as [BUILD_ID, "OTEL_*"]`)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func isVariablePattern(pattern string) bool {
	_, err := path.Match(pattern, "")
	isOneName := !strings.ContainsAny(pattern, ",=$") && !strings.ContainsFunc(pattern, unicode.IsSpace)
	return err == nil && pattern != "" && isOneName
}
