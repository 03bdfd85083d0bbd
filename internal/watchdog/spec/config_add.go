package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"swarph/hooks"
	"swarph/internal/file"
)

// TurnOnAdopt adds "adopt: true" to config.yaml, which must not have the key yet.
func TurnOnAdopt(env hooks.Env) error {
	return addKey(env, "adopt", "true", func(c *Config) { c.Adopt = true })
}

// AddNotifyURL adds notify_url to config.yaml, which must not have the key yet.
func AddNotifyURL(env hooks.Env, url string) error {
	return addKey(env, "notify_url", strconv.Quote(url), func(c *Config) { c.NotifyURL = url })
}

// addKey adds a key under "watchdog:" and keeps every line that is there. It writes the file
// only if that reads back as the old settings with just the intended change.
func addKey(env hooks.Env, key, value string, change func(*Config)) error {
	path := ConfigPath(env)
	text, err := readConfigText(path)
	if err != nil {
		return err
	}
	want := parseConfig(path, text)
	if want.Fault != nil {
		return want.Fault
	}
	change(&want)

	root, _ := parseYAML(path, text) // It has just been parsed without a fault.
	text = withEntry(text, root, key+": "+value)
	if !reflect.DeepEqual(parseConfig(path, text), want) {
		return fmt.Errorf(`%s: %s cannot be added to this layout; add it under "%s:" yourself`, path, key, section)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// An existing file keeps its mode when it is replaced, and the URL is a secret.
	if want.NotifyURL != "" && file.Exists(path) {
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return file.Replace(file.RealPath(path), []byte(text), 0o600)
}

// withEntry makes an entry the first one in the section, in the file's own style.
func withEntry(text string, root *yaml.Node, entry string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	if len(root.Content) == 0 {
		return text + section + ":" + newline + "  " + entry + newline
	}

	heading, block := root.Content[0], root.Content[1]
	lines := slices.Collect(strings.Lines(text))
	if block.Style == yaml.FlowStyle {
		line := []rune(lines[block.Line-1])
		lines[block.Line-1] = string(line[:block.Column]) + entry + ", " + string(line[block.Column:])
		return strings.Join(lines, "")
	}
	indent := "  "
	if len(block.Content) > 0 {
		indent = strings.Repeat(" ", block.Content[0].Column-1)
	}
	return strings.Join(slices.Insert(lines, heading.Line, indent+entry+newline), "")
}
