package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/bundles"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
)

func edit(path string) string { return "${EDITOR:-vi} " + command.Word(path) }

// editNamed edits the file that an error begins with, as a parser's does.
func editNamed(err error, otherwise string) string {
	path, _, _ := strings.Cut(err.Error(), ":")
	if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() {
		return edit(path)
	}
	return otherwise
}

// reinstall mends whatever the installer owns.
func (e examination) reinstall() string {
	args := []string{"swarph", "hooks", "install", bundles.ActivityMarkerName}
	if e.Target.Settings != claude.SettingsPath(e.env) {
		args = append(args, "--settings", e.Target.Settings)
	}
	return command.Join(args...)
}

// eachTarget makes a check of our own settings, and of each other file that a cell loads.
func (e examination) eachTarget(check func(examination) Check) []Check {
	checks, seen := []Check{check(e)}, []string{e.Target.Settings}
	for _, c := range e.clients {
		if !slices.Contains(seen, c.settings) {
			e.Target.Settings, seen = c.settings, append(seen, c.settings)
			checks = append(checks, check(e))
		}
	}
	return checks
}

func (e examination) settings() Check {
	doc, err := claude.ReadSettings(e.Target.Settings)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return found(Broken, "ls -lL "+command.Word(e.Target.Settings), "%v", err)
	} else if err != nil {
		return found(Broken, edit(e.Target.Settings)+"  # each install left a copy in ~/.swarph/backups", "%v; Claude Code ignores the whole file", err)
	}
	for _, event := range doc.Root().Member("hooks").Children() {
		if !slices.Contains(claude.Events(), event.Key) {
			return found(Warning, edit(e.Target.Settings), "%v", event.Errorf("unknown event %q; unless your client is newer and knows it, it stops at a dialog", event.Key))
		}
	}
	return fine("%s is valid JSON, and its hooks and commonest keys have the right types", e.Target.Settings)
}

func (e examination) bindings() Check {
	switch status, err := e.Target.Status(bundles.ActivityMarker(e.Binary)); {
	case err != nil:
		return found(CouldNotCheck, edit(e.Target.Settings), "%v", err)
	case !status.BoundOnce:
		return found(Broken, e.reinstall(), "in %s, the hook is %s", e.Target.Settings, status.Bindings)
	case status.Bindings != "":
		return found(Warning, e.reinstall(), "%s", status.Bindings)
	}
	return fine("PreToolUse, Stop and StopFailure are bound once each in %s", e.Target.Settings)
}

// hookEnv is this environment as the hook gets it, with the settings' "env" on top.
func (e examination) hookEnv() hooks.Env {
	env := e.env
	if doc, err := claude.ReadSettings(e.Target.Settings); err == nil {
		for _, variable := range doc.Root().Member("env").Children() {
			env = env.With(variable.Key, variable.String())
		}
	}
	return env
}

func (e examination) hooksEnabled() (faults []Check) {
	for _, c := range e.clients {
		faults = append(faults, e.silencers(c)...)
	}
	return orElse(faults, fine("no setting, flag or variable silences the hook"))
}
