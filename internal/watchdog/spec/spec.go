// Package spec reads what the operator has set for one cell, under "watchdog:" in its
// registered file. That can name commands, so it is taken only from a file that the
// user owns and that cannot have come with the cell's repository.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"swarph/internal/message"
	"swarph/internal/message/span"
)

const section = "watchdog"

// Settings are a cell's own. Whatever is not set is zero.
type Settings struct {
	// File is the registered file, if it has the section.
	File                                     string
	Command, PendingCmd                      string
	Threshold, Cycle, ToolCeiling, ToolLimit time.Duration
	NoRespawn                                bool
}

func keys() []string {
	return []string{"command", "threshold", "cycle", "tool_ceiling", "tool_limit", "pending_cmd", "respawn"}
}

// mentions spares most files the parser.
func mentions(text string) bool {
	return strings.Contains(text, section) || slices.ContainsFunc(keys(), func(key string) bool { return strings.Contains(text, key+":") })
}

// parse returns the section of a registered file, or the zero Settings.
func parse(path string, text []byte) (s Settings, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if len(document.Content) == 0 {
		return s, nil
	}
	empty := false
	err = eachKey(path, document.Content[0], func(key string, value *yaml.Node) error {
		switch {
		// Other keys are other programs', but these slips would silently arm a respawn.
		case empty && slices.Contains(keys(), key):
			return fmt.Errorf(`indent it under "%s:"`, section)
		case key != section && len(value.Content) > 0 && slices.Contains(keys(), value.Content[0].Value) && message.Nearest(key, []string{section}) != "":
			return fmt.Errorf("unknown key; did you mean %q?", section)
		case key != section:
			return nil
		case value.Kind != yaml.MappingNode && value.Tag != "!!null":
			return errors.New(`want keys under it, such as "threshold: 30m"`)
		}
		s.File, empty = path, value.Tag == "!!null"
		return eachKey(path, value, s.set)
	})
	return s, err
}

// fault is an error that has its file and line.
type fault struct{ error }

// eachKey visits a mapping, and gives the first error its place.
func eachKey(path string, mapping *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	lines := map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		err := visit(key.Value, cmp.Or(value.Alias, value))
		if first := lines[key.Value]; first != 0 {
			err = fmt.Errorf("already set on line %d", first)
		}
		if _, placed := errors.AsType[fault](err); placed {
			return err
		} else if err != nil {
			return fault{fmt.Errorf("%s:%d: %s: %w", path, key.Line, message.Line(key.Value), err)}
		}
		lines[key.Value] = key.Line
	}
	return nil
}

func (s *Settings) set(key string, value *yaml.Node) (err error) {
	times := map[string]*time.Duration{"threshold": &s.Threshold, "cycle": &s.Cycle, "tool_ceiling": &s.ToolCeiling, "tool_limit": &s.ToolLimit}
	commands := map[string]*string{"command": &s.Command, "pending_cmd": &s.PendingCmd}
	switch {
	case times[key] != nil:
		*times[key], err = span.Parse(value.Value, false)
		return err
	case commands[key] != nil:
		if *commands[key] = strings.TrimSpace(value.Value); *commands[key] == "" || value.Tag == "!!null" || strings.Contains(value.Value, "\x00") {
			return errors.New("want a shell command, as text")
		}
		return nil
	case key == "respawn":
		var respawn bool
		if value.Tag == "!!null" || value.Decode(&respawn) != nil {
			return errors.New("want true or false")
		}
		s.NoRespawn = !respawn
		return nil
	}
	return errors.New("unknown key; " + cmp.Or(message.DidYouMean(key, keys()), "the keys are "+strings.Join(keys(), ", ")))
}
