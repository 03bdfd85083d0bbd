// Package claude reads what Claude Code, the client, keeps on disk and shows on
// screen. It decides nothing.
package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"swarph/internal/file"
	"swarph/internal/jsondoc"
)

// ConfigDir is the directory of the user's settings and the session files.
func ConfigDir(getenv func(string) string) string {
	return cmp.Or(getenv("CLAUDE_CONFIG_DIR"), DefaultConfigDir(getenv("HOME")))
}

// DefaultConfigDir is ConfigDir when no variable moves it.
func DefaultConfigDir(home string) string { return filepath.Join(home, ".claude") }

// SettingsPath is the user-level settings file.
func SettingsPath(getenv func(string) string) string {
	return filepath.Join(ConfigDir(getenv), "settings.json")
}

// SettingsLimitMB is the size of the largest settings file that is read.
const SettingsLimitMB = 16

// LoadLimitMB is the size of the largest that the client loads.
const LoadLimitMB = 2

// ReadSettings reads a settings file as the client does, UTF-16 included. The
// result is for looking at: it may not be the file's own bytes.
func ReadSettings(path string) (jsondoc.Doc, error) {
	text, err := file.ReadText(path, LoadLimitMB)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return jsondoc.Doc{}, err
	}
	return ParseSettings(path, []byte(text))
}

// ParseSettings refuses what the client would not load, as far as the types of its
// commonest keys go. An empty file is {}.
func ParseSettings(path string, text []byte) (jsondoc.Doc, error) {
	if jsondoc.Blank(text) {
		text = append(text[:len(text):len(text)], "{}\n"...)
	}
	doc, err := jsondoc.Parse(path, text)
	if err != nil {
		return doc, err
	}
	root := doc.Root()
	err = cmp.Or(
		root.Member("hooks").Expect(jsondoc.Object),
		root.Member("permissions").Expect(jsondoc.Object),
		root.Member("env").Expect(jsondoc.Object),
		root.Member("model").Expect(jsondoc.String),
		root.Member("disableAllHooks").Expect(jsondoc.Boolean),
		root.Member("includeCoAuthoredBy").Expect(jsondoc.Boolean),
		root.Member("cleanupPeriodDays").Expect(jsondoc.Number),
		root.Member("apiKeyHelper").Expect(jsondoc.String),
		root.Member("statusLine").Expect(jsondoc.Object),
		root.Member("permissions").Member("allow").Expect(jsondoc.Array),
		root.Member("permissions").Member("ask").Expect(jsondoc.Array),
		root.Member("permissions").Member("deny").Expect(jsondoc.Array),
	)
	// Under the events that can deny a tool, one malformed entry voids the whole
	// file. Under any other, the client passes over it.
	for _, event := range [...]string{"PreToolUse", "PermissionRequest", "PreSkillShellCommand"} {
		err = cmp.Or(err, checkEvent(root.Member("hooks").Member(event)))
	}
	return doc, err
}

func checkEvent(event jsondoc.Value) error {
	if err := event.Expect(jsondoc.Array); err != nil {
		return err
	}
	for _, group := range event.Children() {
		entries := group.Member("hooks")
		err := cmp.Or(
			group.Expect(jsondoc.Object),
			group.Member("matcher").Expect(jsondoc.String),
			entries.Expect(jsondoc.Array),
		)
		if err != nil {
			return err
		}
		if !entries.Exists() {
			return group.Errorf(`a group under %q has no "hooks"`, event.Key)
		}
		for _, entry := range entries.Children() {
			if err := CheckEntry(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckEntry is an error for a hook entry that the client would not run.
func CheckEntry(entry jsondoc.Value) error {
	kind, command, timeout := entry.Member("type"), entry.Member("command"), entry.Member("timeout")
	err := cmp.Or(
		entry.Expect(jsondoc.Object),
		kind.Expect(jsondoc.String),
		command.Expect(jsondoc.String),
		timeout.Expect(jsondoc.Number),
		entry.Member("async").Expect(jsondoc.Boolean),
		entry.Member("if").Expect(jsondoc.String),
		entry.Member("args").Expect(jsondoc.Array),
	)
	switch {
	case err != nil:
		return err
	case !kind.Exists():
		return entry.Errorf(`a hook has no "type"`)
	case kind.Str == "command" && !command.Exists():
		return entry.Errorf(`a hook has no "command"`)
	case timeout.Exists() && timeout.Num <= 0:
		return timeout.Errorf(`"timeout" must be above 0`)
	}
	return nil
}
