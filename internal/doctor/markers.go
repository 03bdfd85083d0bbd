package doctor

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"swarph/hooks"
	"swarph/internal/command"
)

func (e examination) markerPaths() (faults []Check) {
	hookEnv := e.hookEnv()
	hookResolver := hooks.NewResolver(hookEnv)
	for _, cell := range e.cells {
		pin := "cd " + command.Word(cell.Dir) + " && swarph init  # and set activity_marker_path"
		if cell.File != "" {
			pin = edit(cell.File) + "  # and set activity_marker_path"
		}
		if _, err := cell.Touched(); err != nil {
			if info, err := os.Lstat(cell.Marker); err == nil && !info.IsDir() {
				pin = "rm " + command.Word(cell.Marker)
			}
			faults = append(faults, found(Broken, pin, "%v", err))
		} else if err := touchable(cell.Marker); err != nil {
			faults = append(faults, found(Broken, pin, "%s's marker cannot be touched: %v", cell.Role, err))
		}

		ours, hook := e.resolver, hookResolver
		if cell.File == "" {
			ours, hook = namedResolver(e.env, cell), namedResolver(hookEnv, cell)
		}
		here, err := ours.FromDir(cell.Dir)
		if err != nil || here.Role != cell.Role {
			continue
		}
		const differs = "%s's hook touches %s, but this environment gives %s; swarph follows the hook, other programs will not"
		switch theirs, err := hook.FromDir(cell.Dir); {
		case err != nil || theirs.Role != cell.Role:
			faults = append(faults, found(Broken, edit(e.Target.Settings), `with the settings' "env", the hook does not find cell %s in %s`, cell.Role, cell.Dir))
		case cell.Marker != here.Marker:
			faults = append(faults, found(Warning, pin, differs, cell.Role, cell.Marker, here.Marker))
		case theirs.Marker != here.Marker:
			faults = append(faults, found(Warning, pin, differs, cell.Role, theirs.Marker, here.Marker))
		}
	}
	return orElse(faults, fine("each can be touched, and the hook's environment and this one give the same paths"))
}

// namedResolver resolves as a session does that has its role from the environment.
func namedResolver(env hooks.Env, cell hooks.Cell) *hooks.Resolver {
	return hooks.NewResolver(env.With(string(hooks.SourceSelfVariable), string(cell.Role)))
}

// touchable asks for write access to a marker, or to the nearest directory above it.
func touchable(path string) error {
	err := unix.Access(path, unix.W_OK)
	if os.IsNotExist(err) && path != filepath.Dir(path) {
		return touchable(filepath.Dir(path))
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
