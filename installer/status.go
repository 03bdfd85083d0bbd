package installer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"swarph/bundles"
	"swarph/internal/claude"
)

// State is how much of a bundle is in place.
type State string

// The states of a bundle. Installing again mends the two in the middle.
const (
	Installed       State = "installed"
	PartlyInstalled State = "partly installed"
	Outdated        State = "outdated"
	Available       State = "available"
)

// Status is a bundle's state and what keeps it from being installed.
type Status struct {
	State State
	// Bindings and Script say what installing again would change in each, or are "".
	Bindings, Script string
	// BoundOnce reports whether each binding is there exactly once, and no other.
	BoundOnce bool
	// Command is what the settings run, as they spell it, or "".
	Command string
}

// Status compares what is in place with what Install would leave.
func (t Target) Status(b bundles.Bundle) (Status, error) {
	doc, err := claude.ReadSettings(t.Settings)
	if err != nil {
		return Status{}, err
	}
	found, err := t.entries(doc, b)
	if err != nil {
		return Status{}, err
	}
	script, err := readFile(t.ScriptPath(b))
	if err != nil {
		return Status{}, err
	}
	missing := missingEvents(found, b)
	runnable := script.modeOr(0)&0o100 != 0

	s := Status{
		Bindings:  t.bindingsProblem(found, b),
		Script:    scriptProblem(script, runnable, b),
		BoundOnce: len(missing) == 0 && len(found) == len(b.Bindings),
	}
	if len(found) > 0 {
		s.Command = found[0].Member("command").Str
	}
	switch {
	case len(found) == 0:
		s.State = Available
	case len(missing) > 0 || !runnable:
		s.State = PartlyInstalled
	case s.Bindings != "" || s.Script != "":
		s.State = Outdated
	default:
		s.State = Installed
	}
	// All that can still differ is "async". An entry without it works, so the state stays as it is.
	_, differs := t.nextEdit(doc, b, found, b.Bindings)
	if differs && s.Bindings == "" {
		waiters := "tool calls"
		if b.Name == bundles.SessionEventsName {
			waiters = "new sessions"
		}
		s.Bindings = fmt.Sprintf("it works, but %s wait for it; install it again to run it in the background", waiters)
	}
	return s, nil
}

// missingEvents returns the events of the bindings that no entry provides.
func missingEvents(found []entry, b bundles.Bundle) []string {
	var missing []string
	for _, binding := range b.Bindings {
		if !slices.ContainsFunc(found, func(e entry) bool { return e.provides(binding) }) {
			missing = append(missing, binding.Event)
		}
	}
	return missing
}

func (t Target) bindingsProblem(found []entry, b bundles.Bundle) string {
	missing := missingEvents(found, b)
	isStale := func(e entry) bool { return !t.shellRuns(e.Member("command").Str, b) || !e.hasTimeout(b) }
	switch {
	case len(missing) > 0:
		return "not bound to " + strings.Join(missing, ", ")
	case len(found) > len(b.Bindings):
		return fmt.Sprintf("bound %d times, not %d", len(found), len(b.Bindings))
	case slices.ContainsFunc(found, isStale):
		return "an entry's command or timeout is not the current one"
	default:
		return ""
	}
}

func scriptProblem(script snapshot, runnable bool, b bundles.Bundle) string {
	switch {
	case !script.exists():
		return "the script is missing"
	case !runnable:
		return "the script is not executable"
	case !bytes.Equal(script.text, b.Script):
		return "the script is not the one this swarph would write"
	default:
		return ""
	}
}
