package doctor

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"swarph/bundles"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
)

func edit(path string) string { return "${EDITOR:-vi} " + command.Word(path) }

// reinstall mends whatever the installer owns.
func (e examination) reinstall() string {
	args := []string{"swarph", "hooks", "install", bundles.ActivityMarkerName}
	if e.Target.Settings != claude.SettingsPath(e.env) {
		args = append(args, "--settings", e.Target.Settings)
	}
	return command.Join(args...)
}

func (e examination) settings() Check {
	doc, err := claude.ReadSettings(e.Target.Settings)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return found(Broken, "ls -lL "+command.Word(e.Target.Settings), "%v", err)
	} else if err != nil {
		return found(Broken, edit(e.Target.Settings), "%v; Claude Code ignores the whole file", err)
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
		return found(Broken, e.reinstall(), "the hook is %s", status.Bindings)
	case status.Bindings != "":
		return found(Warning, e.reinstall(), "%s", status.Bindings)
	}
	return fine("PreToolUse, Stop and StopFailure are bound once each")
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

// hooksEnabled follows the client's order: the first of these files to set the key counts.
func (e examination) hooksEnabled() (faults []Check) {
	check := func(whose string, paths ...string) {
		for _, path := range paths {
			doc, err := claude.ReadSettings(path)
			if err != nil {
				faults = append(faults, found(CouldNotCheck, edit(path), "%v", err))
				continue
			}
			if bare := doc.Root().Member("env").Member("CLAUDE_CODE_SIMPLE"); bare.Bool() {
				faults = append(faults, found(Broken, edit(path), "%v", bare.Errorf("CLAUDE_CODE_SIMPLE silences the hook for %s", whose)))
			}
			if setting := doc.Root().Member("disableAllHooks"); setting.Exists() {
				if setting.Bool() {
					faults = append(faults, found(Broken, edit(path), "%v", setting.Errorf("disableAllHooks silences the hook for %s", whose)))
				}
				return
			}
		}
	}
	check("every cell", e.Target.Settings)
	for _, cell := range e.cells {
		project := filepath.Join(cell.Dir, ".claude/settings.json")
		if cell.Dir != "" && project != e.Target.Settings {
			check("cell "+string(cell.Role), filepath.Join(cell.Dir, ".claude/settings.local.json"), project)
		}
	}
	return orElse(faults, fine("disableAllHooks is not set for the user or in any cell's project"))
}
