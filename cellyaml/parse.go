package cellyaml

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

// parse returns a file's top-level mapping. The watchdog's block is not ours to
// judge, so a slip in it is no fault here, even one that is not YAML.
func parse(path, text string) (*yaml.Node, error) {
	ours := withoutPolicy(text)
	if keys, ok := parseFlat(ours); ok {
		return keys, nil
	}
	var document yaml.Node
	err := yaml.Unmarshal([]byte(text), &document)
	if err != nil {
		err = yaml.Unmarshal([]byte(ours), &document)
	}
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if located, ok := strings.CutPrefix(cause, "line "); ok {
			return nil, fmt.Errorf("%s:%s", path, located)
		}
		return nil, fmt.Errorf("%s: %s (a cell file is YAML, saved as UTF-8)", path, cause)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, foreign{fmt.Errorf(`%s:1: expected keys such as "role: lab"`, path)}
	}
	return document.Content[0], nil
}

// withoutPolicy empties the "watchdog:" line and those under it, and keeps the line numbers.
func withoutPolicy(text string) string {
	var kept strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		under := strings.IndexByte(" \t\r\n#", line[0]) >= 0 || strings.HasPrefix(line, "- ")
		if inside = inside && under || strings.HasPrefix(line, "watchdog:"); inside {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// parseFlat reads what Create writes, lines of "key: word", as the YAML parser
// would, and declines all else. The hook reads every registered file on each tool
// call, and that parser would be most of its work.
func parseFlat(text string) (*yaml.Node, bool) {
	keys, number := &yaml.Node{Kind: yaml.MappingNode}, 0
	for line := range strings.SplitSeq(text, "\n") {
		if number++; line == "" {
			continue
		}
		key, value, _ := strings.Cut(line, ": ")
		if !isWord(key) || !isWord(value) {
			return nil, false
		}
		keys.Content = append(keys.Content, &yaml.Node{Value: key, Line: number}, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
	}
	return keys, len(keys.Content) > 0
}

// isWord reports whether text means nothing to YAML but itself.
func isWord(text string) bool {
	for i, c := range []byte(text) {
		if !isAlphanumeric(c) && c != '/' && (i == 0 || c != '.' && c != '_' && c != '-') {
			return false
		}
	}
	return text != "" && !strings.EqualFold(text, "null")
}
