package cellyaml

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

// parse returns a file's top-level mapping. The "watchdog:" block is read elsewhere, so a
// slip in it is no fault here, even one that is not YAML.
func parse(path, text string) (*yaml.Node, error) {
	ours := withoutWatchdogBlock(text)
	if keys, ok := parseFlat(ours); ok {
		return keys, nil
	}
	// The whole text is tried first, since a key may refer to an anchor in that block.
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

// withoutWatchdogBlock empties the "watchdog:" line and those under it, and keeps the line numbers.
func withoutWatchdogBlock(text string) string {
	var kept strings.Builder
	inBlock := false
	for line := range strings.Lines(text) {
		if startsTopLevelKey(line) {
			inBlock = strings.HasPrefix(line, "watchdog:")
		}
		if inBlock {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// startsTopLevelKey is false for a line that is indented, empty, a comment or an item of a list.
func startsTopLevelKey(line string) bool {
	return !strings.ContainsAny(line[:1], " \t\r\n#") && !strings.HasPrefix(line, "- ")
}

// parseFlat reads what Create writes, lines of "key: word", as the YAML parser
// would, and declines all else. The hook reads every registered file on each tool
// call, and that parser would be most of its work.
func parseFlat(text string) (*yaml.Node, bool) {
	keys := &yaml.Node{Kind: yaml.MappingNode}
	for i, line := range strings.Split(text, "\n") {
		if line == "" {
			continue
		}
		key, value, _ := strings.Cut(line, ": ")
		if !isWord(key) || !isWord(value) {
			return nil, false
		}
		keys.Content = append(keys.Content,
			&yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: i + 1},
			&yaml.Node{Kind: yaml.ScalarNode, Value: value})
	}
	return keys, len(keys.Content) > 0
}

// isWord reports whether text means nothing to YAML but itself.
func isWord(text string) bool {
	return isMadeOf(text, "/", "/._-") && !strings.EqualFold(text, "null")
}
