// Package spec reads what the operator has set under "watchdog:", for one cell in its
// registered file and for the whole machine in config.yaml. These settings can name
// commands, so they are taken only from a file that the user owns and that cannot have
// come with a cell's repository.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"swarph/internal/message"
	"swarph/internal/message/span"
)

const section = "watchdog"

// Settings are the keys that a cell can have. Whatever is not set is zero.
type Settings struct {
	// File is the registered file, if it has the section.
	File string

	Command, PendingCmd                      string
	Threshold, Cycle, ToolCeiling, ToolLimit time.Duration
	// IgnoreEnv names variables that a respawn need not bring back. Each entry is a name
	// or a shell pattern.
	IgnoreEnv []string
	// NoRespawn is "respawn: false".
	NoRespawn bool
	// allowsRespawn is "respawn: true", with which a cell overrides config.yaml.
	allowsRespawn bool

	// Fault is set in the defaults when config.yaml is bad, so that they are not known.
	Fault error
}

// Or fills in what a cell has not set from the machine's defaults. Both lists of ignored
// variables apply. If the defaults are not known, the error says why, and the cell must be
// left alone, just as if its own file were bad.
func (s Settings) Or(defaults Settings) (Settings, error) {
	if defaults.Fault != nil {
		return Settings{}, defaults.Fault
	}
	s.Command = cmp.Or(s.Command, defaults.Command)
	s.PendingCmd = cmp.Or(s.PendingCmd, defaults.PendingCmd)
	s.IgnoreEnv = slices.Concat(s.IgnoreEnv, defaults.IgnoreEnv)
	if !s.allowsRespawn {
		s.NoRespawn = s.NoRespawn || defaults.NoRespawn
	}
	return s, nil
}

// Ignores reports whether ignore_env covers a variable.
func (s Settings) Ignores(variable string) bool {
	return slices.ContainsFunc(s.IgnoreEnv, func(pattern string) bool {
		matches, _ := path.Match(pattern, variable) // Patterns were checked when they were read.
		return matches
	})
}

func cellKeys() []string {
	return []string{
		"command", "threshold", "cycle", "tool_ceiling", "tool_limit", "pending_cmd", "ignore_env", "respawn",
	}
}

// mentionsSettings is a quick test that spares most cell files the parser.
func mentionsSettings(text string) bool {
	hasKey := func(key string) bool { return strings.Contains(text, key+":") }
	return strings.Contains(text, section) || slices.ContainsFunc(cellKeys(), hasKey)
}

// parseCell returns the section of a registered file, or the zero Settings if it has none.
func parseCell(file, text string) (Settings, error) {
	root, err := parseYAML(file, text)
	if err != nil {
		return Settings{}, err
	}
	var settings Settings
	afterEmptySection := false
	err = eachKey(file, root, func(key string, value *yaml.Node) error {
		// Other keys belong to other programs, but these two slips would silently arm a respawn.
		switch {
		case afterEmptySection && slices.Contains(cellKeys(), key):
			return errNotIndented
		case isMisspeltSection(key, value):
			return fmt.Errorf("unknown key; did you mean %q?", section)
		case key != section:
			return nil
		}
		settings.File = file
		afterEmptySection = isNull(value)
		return eachSetting(file, value, settings.setForCell)
	})
	return settings, err
}

func isMisspeltSection(key string, value *yaml.Node) bool {
	holdsSettings := len(value.Content) > 0 && slices.Contains(cellKeys(), value.Content[0].Value)
	return key != section && holdsSettings && message.Nearest(key, []string{section}) != ""
}

func (s *Settings) setForCell(key string, value *yaml.Node) error {
	switch {
	case slices.Contains(machineKeys(), key):
		return errors.New("this is set for the whole machine; move it to " + configName)
	case !slices.Contains(cellKeys(), key):
		return unknownKey(key, cellKeys())
	}
	return s.set(key, value)
}

// set takes one of the cellKeys.
func (s *Settings) set(key string, value *yaml.Node) (err error) {
	switch key {
	case "command":
		s.Command, err = shellCommand(value)
	case "pending_cmd":
		s.PendingCmd, err = shellCommand(value)
	case "threshold":
		s.Threshold, err = span.Parse(value.Value, false)
	case "cycle":
		s.Cycle, err = span.Parse(value.Value, false)
	case "tool_ceiling":
		s.ToolCeiling, err = span.Parse(value.Value, false)
	case "tool_limit":
		s.ToolLimit, err = span.Parse(value.Value, false)
	case "ignore_env":
		s.IgnoreEnv, err = variablePatterns(value)
	case "respawn":
		s.allowsRespawn, err = boolean(value)
		s.NoRespawn = !s.allowsRespawn
	}
	return err
}
