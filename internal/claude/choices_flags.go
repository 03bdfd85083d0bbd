package claude

import (
	"slices"
	"strings"
)

const (
	modeFlag        = "--permission-mode"
	modelFlag       = "--model"
	effortFlag      = "--effort"
	bypassFlag      = "--dangerously-skip-permissions"
	allowBypassFlag = "--allow-dangerously-skip-permissions"

	bypassMode = "bypassPermissions"
	autoEffort = "auto"
)

// modesByStrictness lists the permission modes, from the one that allows least.
func modesByStrictness() []string {
	return []string{"plan", "dontAsk", "default", "acceptEdits", "auto", bypassMode}
}

// Apply turns the flags that a client was launched with into those that bring it back
// with these choices. getenv is the new client's environment.
func (c Choices) Apply(launched []Flag, getenv func(string) string) []Flag {
	flags := slices.Clone(launched)
	if c.Effort != "" {
		flags = withoutFlags(flags, effortFlag)
	}
	if slices.Contains([]string{"low", "medium", "high", "xhigh", "max"}, c.Effort) {
		flags = slices.Insert(flags, 0, Flag{effortFlag, c.Effort})
	}
	launchedModel := flagValue(launched, modelFlag)
	if model := c.modelFor(launchedModel, getenv); model != launchedModel {
		flags = withoutFlags(flags, modelFlag)
		if model != "" {
			flags = slices.Insert(flags, 0, Flag{modelFlag, model})
		}
	}
	if c.Mode == "" {
		return flags
	}
	return append(c.modeFlags(launched), withoutFlags(flags, modeFlag, bypassFlag, allowBypassFlag)...)
}

// ModeFlag sets the chosen mode. It is nil for bypass, which only a launch's own flags
// may grant, and for a mode that is not known.
func (c Choices) ModeFlag() Flag {
	if c.Mode == bypassMode || !slices.Contains(modesByStrictness(), c.Mode) {
		return nil
	}
	return Flag{modeFlag, c.Mode}
}

// LaunchedMode returns the mode that flags set, or "" if that is bypass or none that is known.
func LaunchedMode(flags []Flag) string {
	launched := Choices{Mode: flagValue(flags, modeFlag)}
	if launched.ModeFlag() == nil {
		return ""
	}
	return launched.Mode
}

// modeFlags name the mode outright. --resume never restores bypass, and it restores
// another mode as the client last saved it, which after a crash can be many turns ago.
func (c Choices) modeFlags(launched []Flag) (flags []Flag) {
	offersBypass := func(flag Flag) bool { return flag.Name() == bypassFlag || flag.Name() == allowBypassFlag }
	mayBypass := slices.ContainsFunc(launched, offersBypass) || flagValue(launched, modeFlag) == bypassMode
	if mayBypass && c.Mode == bypassMode {
		return []Flag{{bypassFlag}}
	}
	if mode := c.ModeFlag(); mode != nil {
		flags = append(flags, mode)
	}
	if mayBypass {
		flags = append(flags, Flag{allowBypassFlag})
	}
	return flags
}

// modelFor returns the value for --model, or "" if no flag is needed.
func (c Choices) modelFor(launched string, getenv func(string) string) string {
	// --resume restores the last model that answered, except on these providers.
	// ANTHROPIC_MODEL overrides what it restores.
	isProvider := func(name string) bool { return getenv("CLAUDE_CODE_USE_"+name) != "" }
	fromEnvironment := getenv("ANTHROPIC_MODEL")
	isRestored := fromEnvironment == "" && !slices.ContainsFunc([]string{"BEDROCK", "VERTEX", "FOUNDRY"}, isProvider)
	switch {
	case c.PickedLast, standsFor(c.Picked, c.Model):
		return c.Picked
	case c.Model == "", standsFor(launched, c.Model):
		return launched
	case isRestored, launched == "" && standsFor(fromEnvironment, c.Model):
		return ""
	case c.Requested:
		return c.Model
	case c.Picked != "":
		return c.Picked
	}
	return launched
}

// standsFor reports whether a name for --model, which may be an alias, can mean this model.
func standsFor(name, model string) bool {
	family, _, _ := strings.Cut(name, "[")
	if family == "opusplan" {
		return strings.Contains(model, "opus") || strings.Contains(model, "sonnet")
	}
	return family != "" && strings.Contains(model, family)
}

// flagValue returns the value of the last flag with a name, or "".
func flagValue(flags []Flag, name string) (value string) {
	for _, flag := range flags {
		if flag.Name() == name {
			value = strings.Join(flag.Values(), "")
		}
	}
	return value
}

func withoutFlags(flags []Flag, names ...string) []Flag {
	return slices.DeleteFunc(flags, func(flag Flag) bool { return slices.Contains(names, flag.Name()) })
}
