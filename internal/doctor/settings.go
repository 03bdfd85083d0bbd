package doctor

import (
	"errors"
	"io/fs"
	"slices"

	"swarph/bundles"
	"swarph/hooks"
	"swarph/installer"
	"swarph/internal/claude"
	"swarph/internal/command"
)

const mendSettingsFirst = "mend the settings first"

// installCommand installs a bundle again, which mends whatever the installer owns.
func (e *examination) installCommand(target installer.Target, bundle string) string {
	args := []string{"swarph", "hooks", "install", bundle}
	if target.Settings != claude.SettingsPath(e.env) {
		args = append(args, "--settings", target.Settings)
	}
	return command.Join(args...)
}

// eachTarget makes a check of the user's settings, and of each other such file that a cell loads.
func (e *examination) eachTarget(check func(installer.Target) Check) []Check {
	checks := []Check{check(e.Target)}
	checked := map[string]bool{e.Target.Settings: true}
	for _, c := range e.clients {
		if !checked[c.settings] {
			checked[c.settings] = true
			checks = append(checks, check(installer.Target{Home: e.Target.Home, Settings: c.settings}))
		}
	}
	return checks
}

func (e *examination) settings(target installer.Target) Check {
	doc, err := claude.ReadSettings(target.Settings)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return broken("%v", err).withAdvice("make it a regular file that you can read")
	}
	if err != nil {
		const advice = "mend that line; each install left a copy of the file in ~/.swarph/backups"
		return broken("%v; Claude Code ignores the whole file", err).withAdvice(advice)
	}
	for _, event := range doc.Root().Member("hooks").Children() {
		if !slices.Contains(claude.Events(), event.Key) {
			err := event.Errorf("unknown event %q, at which the client stops with a dialog", event.Key)
			return warning("%v", err).withAdvice("correct its name, unless your client is newer and knows it")
		}
	}
	return fine("%s is valid JSON, and its hooks and commonest keys have the right types", target.Settings)
}

func (e *examination) bindings(target installer.Target) Check {
	install := e.installCommand(target, bundles.ActivityMarkerName)
	status, err := target.Status(bundles.ActivityMarker(e.Binary))
	switch {
	case err != nil:
		return unchecked("%v", err).withAdvice(mendSettingsFirst)
	case !status.BoundOnce:
		return broken("in %s, the hook is %s", target.Settings, status.Bindings).withFix(install)
	case status.Bindings != "":
		return warning("%s", status.Bindings).withFix(install)
	}
	return fine("PreToolUse, Stop and StopFailure are bound once each in %s", target.Settings)
}

// sessionEvents is a warning only where there are cells, since the marker needs no second bundle.
func (e *examination) sessionEvents(target installer.Target) Check {
	const gain = "without it, a client that is killed or crashes can look as if you had ended it, and stay down"
	install := e.installCommand(target, bundles.SessionEventsName)
	status, err := target.Status(bundles.SessionEvents(e.Binary))
	switch {
	case err != nil:
		return unchecked("%v", err).withAdvice(mendSettingsFirst)
	case status.State == installer.Installed:
		return fine("SessionStart and SessionEnd are bound once each in %s", target.Settings)
	case status.State == installer.Available && len(e.registered) == 0:
		return fine("it is not installed, and only the watchdog needs it")
	case status.State == installer.Available:
		return warning("it is not in %s; %s", target.Settings, gain).withFix(install)
	}
	return warning("it is %s in %s", status.State, target.Settings).withFix(install)
}

// hookEnv is this environment as the hook gets it, with the settings' "env" on top.
func (e *examination) hookEnv() hooks.Env {
	env := e.env
	doc, err := claude.ReadSettings(e.Target.Settings)
	if err != nil {
		return env
	}
	for _, variable := range doc.Root().Member("env").Children() {
		env = env.With(variable.Key, variable.String())
	}
	return env
}
