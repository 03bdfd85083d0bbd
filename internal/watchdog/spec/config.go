package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

const configName = "config.yaml"

// Config is config.yaml: defaults for every cell, and the settings of the machine.
type Config struct {
	Settings
	NotifyCmd string
	// NotifyURL is a secret. It must reach no log, error or command line.
	NotifyURL string
	// Adopt has each pass adopt the new sessions in tmux.
	Adopt bool
	// RefusesAdopt is "adopt: false", as opposed to no such key.
	RefusesAdopt bool
}

// ConfigPath is where config.yaml is, or "" without a home.
func ConfigPath(env hooks.Env) string {
	if env.ConfigHome() == "" {
		return ""
	}
	return filepath.Join(env.ConfigHome(), "swarph", configName)
}

// ReadConfig reads config.yaml. A missing file sets nothing. For a bad file the result has
// only its Fault, which names the line, and whichever ways to notify could still be read.
func ReadConfig(env hooks.Env) Config {
	path := ConfigPath(env)
	text, err := readConfigText(path)
	if err != nil {
		return Config{Settings: Settings{Fault: err}}
	}
	return parseConfig(path, text)
}

// readConfigText gives "" for a missing file. A link that leads nowhere is an error.
func readConfigText(path string) (string, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		misnamed := strings.TrimSuffix(path, ".yaml") + ".yml"
		if path != "" && file.Exists(misnamed) {
			return "", fmt.Errorf("%s is not read; rename it to %s", misnamed, configName)
		}
		return "", nil
	}
	text, err := file.ReadText(path, limitMB)
	if err != nil {
		return "", err
	}
	if err := checkOwner(path); err != nil {
		return "", fmt.Errorf("%s is not honoured, because %w; make it a file that only you can change", path, err)
	}
	return text, nil
}

func parseConfig(path, text string) Config {
	var config Config
	root, err := parseYAML(path, text)
	if err == nil {
		err = eachKey(path, root, func(key string, value *yaml.Node) error {
			switch {
			case key == section:
				return eachSetting(path, value, config.set)
			case slices.Contains(configKeys(), key):
				return errNotIndented
			}
			return unknownKey(key, []string{section})
		})
	}
	if err != nil {
		return Config{Settings: Settings{Fault: err}, NotifyCmd: config.NotifyCmd, NotifyURL: config.NotifyURL}
	}
	return config
}

func machineKeys() []string { return []string{"notify_cmd", "notify_url", "adopt"} }

func configKeys() []string { return slices.Concat(cellKeys(), machineKeys()) }

func (c *Config) set(key string, value *yaml.Node) (err error) {
	switch key {
	case "notify_cmd":
		c.NotifyCmd, err = shellCommand(value)
	case "notify_url":
		url := strings.TrimSpace(value.Value)
		if err := CheckURL(url); err != nil {
			return err
		}
		c.NotifyURL = url
	case "adopt":
		c.Adopt, err = boolean(value)
		c.RefusesAdopt = !c.Adopt
	default:
		if !slices.Contains(cellKeys(), key) {
			return unknownKey(key, configKeys())
		}
		return c.Settings.set(key, value)
	}
	return err
}

// CheckURL is an error if a text will not do as notify_url. The error does not repeat it.
func CheckURL(url string) error {
	scheme, rest, _ := strings.Cut(url, "://")
	isWeb := strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")
	hasGap := strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if !isWeb || rest == "" || hasGap {
		return errors.New("want an address that starts with https:// or http:// and has no spaces")
	}
	return nil
}

// Policy returns a policy with the times that the file sets.
func (c Config) Policy(p rule.Policy) rule.Policy {
	p.Threshold = cmp.Or(c.Threshold, p.Threshold)
	p.Cycle = cmp.Or(c.Cycle, p.Cycle)
	p.ToolCeiling = cmp.Or(c.ToolCeiling, p.ToolCeiling)
	p.ToolLimit = cmp.Or(c.ToolLimit, p.ToolLimit)
	return p
}
