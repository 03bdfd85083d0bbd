package doctor

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"swarph/hooks"
	"swarph/internal/command"
)

func (e *examination) markerPaths() (faults []Check) {
	hookEnv := e.hookEnv()
	hookResolver := hooks.NewResolver(hookEnv)
	for _, r := range e.resolved {
		cell := r.Cell
		faults = append(faults, e.markerAccess(cell)...)
		ours, theHooks := e.resolver, hookResolver
		if cell.File == "" {
			ours, theHooks = namedResolver(e.env, cell), namedResolver(hookEnv, cell)
		}
		faults = append(faults, e.markerAgreement(cell, ours, theHooks)...)
	}
	return orElse(faults, fine("each can be touched, and the hook's environment and this one give the same paths"))
}

// markerAccess sees that the hook can touch a cell's marker.
func (e *examination) markerAccess(cell hooks.Cell) []Check {
	if err := e.resolver.CheckMarker(cell); err != nil {
		marker := command.Word(cell.Marker)
		create := "mkdir -p " + command.Word(filepath.Dir(cell.Marker)) + " && touch " + marker
		// This is no fix to paste: the path may have come with a clone, and only a person can vouch for it.
		advice := "change activity_marker_path or, if you do want a file there, create it once: " + create
		return []Check{warning("the hook refuses %s's marker: %v", cell.Role, err).withAdvice(advice)}
	}
	if _, err := cell.Touched(); err != nil {
		info, statErr := os.Lstat(cell.Marker)
		if statErr == nil && !info.IsDir() {
			return []Check{broken("%v", err).withFix("rm " + command.Word(cell.Marker))}
		}
		return []Check{broken("%v", err).withAdvice(pinMarker(cell))}
	}
	path := nearestExisting(cell.Marker)
	if err := unix.Access(path, unix.W_OK); err != nil {
		check := broken("%s's marker cannot be touched: %s: %v", cell.Role, path, err)
		return []Check{check.withAdvice("make that writable, or " + pinMarker(cell))}
	}
	return nil
}

// markerAgreement sees that this environment and the hook's give a cell the same marker.
func (e *examination) markerAgreement(cell hooks.Cell, ours, theHooks *hooks.Resolver) []Check {
	here, err := ours.FromDir(cell.Dir)
	if err != nil || here.Role != cell.Role {
		return nil
	}
	inHook, err := theHooks.FromDir(cell.Dir)
	if err != nil || inHook.Role != cell.Role {
		check := broken(`with the settings' "env", the hook does not find cell %s in %s`, cell.Role, cell.Dir)
		return []Check{check.withAdvice(`correct "env" in ` + e.Target.Settings)}
	}
	// cell.Marker is where the journal says that the hook last touched.
	for _, touched := range []string{cell.Marker, inHook.Marker} {
		if touched != here.Marker {
			const text = "%s's hook touches %s, but this environment gives %s; " +
				"swarph follows the hook, other programs will not"
			return []Check{warning(text, cell.Role, touched, here.Marker).withAdvice(pinMarker(cell))}
		}
	}
	return nil
}

func pinMarker(cell hooks.Cell) string {
	if cell.File == "" {
		return "run swarph init in " + cell.Dir + ", and set activity_marker_path in its cell.yaml"
	}
	return "set activity_marker_path in " + cell.File
}

// namedResolver resolves as a session does that has its role from the environment.
func namedResolver(env hooks.Env, cell hooks.Cell) *hooks.Resolver {
	return hooks.NewResolver(env.With(string(hooks.SourceSelfVariable), string(cell.Role)))
}
