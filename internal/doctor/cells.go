package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

// recentSpan is how far back errors and journals are looked at.
const recentSpan = 24 * time.Hour

func (e examination) findCells() (cells []hooks.Cell) {
	for _, r := range e.reports {
		if r.Cell.Marker != "" {
			cells = append(cells, r.Cell)
		}
	}
	here, err := e.resolver.FromDir(e.Cells.WorkDir)
	if err == nil && here.File != "" && !slices.ContainsFunc(cells, func(c hooks.Cell) bool { return c.Dir == here.Dir }) {
		cells = append(cells, here)
	}
	return cells
}

func (e examination) cellFiles() (faults []Check) {
	registered, err := cellyaml.Registered(e.env.RegistryDir())
	if err = cmp.Or(err, e.listErr); err != nil {
		return []Check{found(CouldNotCheck, "ls -l "+command.Word(e.env.RegistryDir()), "%v", err)}
	}
	report := func(err error, fix string) {
		if err != nil && !slices.ContainsFunc(faults, func(c Check) bool { return strings.HasPrefix(c.Detail, err.Error()) }) {
			if !errors.Is(err, fs.ErrNotExist) {
				fix = editNamed(err, fix)
			}
			faults = append(faults, found(Broken, fix, "%s", strings.TrimSuffix(err.Error()+"; "+message.Hint(err), "; ")))
		}
	}
	for _, path := range registered {
		_, err := cellyaml.LoadRegistered(path, e.env.Home())
		report(err, edit(path))
	}
	// A refusal that comes with a hint is about this directory, and faults no file.
	if _, err := e.resolver.FromDir(e.Cells.WorkDir); message.Hint(err) == "" {
		report(err, "swarph hooks marker-path  # works once what it names is mended")
	}
	for _, r := range e.reports {
		_, err := e.resolver.FromRole(r.Cell.Role, "")
		fix := "swarph hooks marker-path --cell " + string(r.Cell.Role) + "  # works once what it names is mended"
		if path := filepath.Join(e.env.RegistryDir(), string(r.Cell.Role)+".yaml"); errors.Is(err, fs.ErrNotExist) && slices.Contains(registered, path) {
			fix = edit(path) + "  # or, if the cell is gone: swarph forget " + string(r.Cell.Role)
		}
		report(err, fix)
	}
	files := registered
	for _, cell := range e.cells {
		files = append(files, cell.File)
	}
	for _, path := range files {
		if _, version := cellyaml.Labels(path); version != "" && version != cellyaml.SchemaVersion {
			faults = append(faults, found(Warning, edit(path)+"  # or upgrade swarph", "%s has schema_version %.40q, and is read as %s, the only one known", path, version, cellyaml.SchemaVersion))
		}
	}
	return orElse(faults, fine("%d cell(s) resolve, and every cell file parses", len(e.cells)))
}

func (e examination) sharedRoles() (faults []Check) {
	const fix = "swarph adopt  # gives each running session a role of its own"
	for _, r := range e.reports {
		dirs := map[string]bool{}
		for _, dir := range r.OtherDirs {
			dirs[dir], dirs[r.Cell.Dir] = true, true
		}
		if r.Cell.File == "" {
			// A busy session soon pushes a quiet one out of the part that status reads.
			if err := hooks.ReadJournal(e.env, r.Cell.Role, file.WholeLog, func(entry hooks.Entry) bool {
				if time.Since(entry.Time) < recentSpan && entry.CellFile == "" {
					dirs[entry.ProjectDir] = true
				}
				return true
			}); err != nil {
				faults = append(faults, found(CouldNotCheck, "swarph status --cell "+string(r.Cell.Role), "%v", err))
			}
		}
		maps.DeleteFunc(dirs, func(dir string, _ bool) bool {
			now, err := e.resolver.FromDir(dir) // It may have been given a role of its own since.
			return err == nil && now.File != "" && now.Role != r.Cell.Role
		})
		if len(dirs) > 1 {
			faults = append(faults, found(Warning, fix, "role %s is in use from %s, which keep each other's marker fresh",
				r.Cell.Role, strings.Join(slices.Sorted(maps.Keys(dirs)), " and ")))
		}
	}
	return orElse(faults, fine("no role is in use from several directories"))
}
