package doctor

import (
	"slices"
	"strings"

	"swarph/internal/jsondoc"
)

// The rules in this file were measured. TestDoctorAgreesWithTheClient holds them to the real client.

func (e *examination) hooksEnabled() (faults []Check) {
	managed := managedLayers()
	for _, c := range e.clients {
		faults = append(faults, c.launchSilencers()...)
		faults = append(faults, settingSilencers(slices.Concat(managed, c.layers(e.env.Home())))...)
	}
	return orElse(faults, fine("no setting, flag or variable silences the hook"))
}

// launchSilencers finds what silences hooks among a client's flags and variables.
func (c client) launchSilencers() (faults []Check) {
	report := func(what string) {
		faults = append(faults, broken("%s silences the hook for %s", what, c.name).withAdvice(c.relaunchAdvice))
	}
	modes := []struct{ flag, variable string }{
		{"--bare", "CLAUDE_CODE_SIMPLE"},
		{"--safe-mode", "CLAUDE_CODE_SAFE_MODE"},
		{"--restricted", "CLAUDE_CODE_RESTRICTED"},
	}
	for _, mode := range modes {
		if _, given := c.flag(mode.flag); given {
			report(mode.flag)
		} else if isOn(c.getenv(mode.variable)) {
			report(mode.variable + " in the client's environment")
		}
	}
	if !c.loads(userSource) {
		report(`--setting-sources without "user"`)
	}
	return faults
}

// settingSilencers finds what silences hooks in some layers, which come strongest first.
// The strongest layer to set a key decides it.
func settingSilencers(layers []layer) (faults []Check) {
	decided := map[string]bool{}
	for _, l := range layers {
		if l.err != nil {
			faults = append(faults, unchecked("%v", l.err).withAdvice(l.advice))
			continue
		}
		for _, s := range l.switches() {
			if !s.value.Exists() || decided[s.value.Key] {
				continue
			}
			decided[s.value.Key] = true
			if s.silences {
				err := s.value.Errorf("%s silences the hook for %s", s.value.Key, l.affects)
				faults = append(faults, broken("%v", err).withAdvice(l.advice))
			}
		}
	}
	return faults
}

// hookSwitch is a setting that can turn hooks off.
type hookSwitch struct {
	value    jsondoc.Value
	silences bool
}

// switches returns the settings that the client heeds in this layer, whether they are set or not.
func (l layer) switches() (switches []hookSwitch) {
	// A file that can arrive with a clone may turn hooks off, but not on again.
	disable := l.root.Member("disableAllHooks")
	if disable.Bool() || l.source != projectSource {
		switches = append(switches, hookSwitch{disable, disable.Bool()})
	}
	if l.source != projectSource && l.source != localSource {
		for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
			variable := l.root.Member("env").Member(name)
			switches = append(switches, hookSwitch{variable, isOn(variable.String())})
		}
	}
	if l.source == managedSource {
		only := l.root.Member("allowManagedHooksOnly")
		strict := l.root.Member("strictPluginOnlyCustomization")
		strictForHooks := strict.Bool() || strings.Contains(strict.Raw, `"hooks"`)
		switches = append(switches, hookSwitch{only, only.Bool()}, hookSwitch{strict, strictForHooks})
	}
	return switches
}

// isOn reads a variable as the client does.
func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}
