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
	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// recentSpan is how far back errors and journals are looked at.
const recentSpan = 24 * time.Hour

const mendNamedFile = "mend the file that is named here"

// registeredFiles maps each registered role to its file. One that cannot be read goes
// by its name. The cell-files check reports every error that is passed over here.
func (e *examination) registeredFiles() map[cellyaml.Role]string {
	files := map[cellyaml.Role]string{}
	paths, _ := cellyaml.Registered(e.env.RegistryDir())
	for _, path := range paths {
		f, _ := cellyaml.LoadRegistered(path, e.env.Home())
		named, _ := cellyaml.ParseRole(strings.TrimSuffix(filepath.Base(path), ".yaml"))
		if role := cmp.Or(f.Role, named); role != "" {
			files[role] = path
		}
	}
	return files
}

func (e *examination) cellFiles() (faults []Check) {
	paths, err := cellyaml.Registered(e.env.RegistryDir())
	err = cmp.Or(err, e.listErr)
	if err != nil {
		return []Check{broken("the cells cannot be listed: %v", err).withAdvice("make that directory readable")}
	}

	reported := map[string]bool{}
	report := func(err error, advice string) {
		if err != nil && !reported[err.Error()] {
			reported[err.Error()] = true
			faults = append(faults, broken("%v", err).withAdvice(cmp.Or(message.Hint(err), advice)))
		}
	}
	for _, r := range e.reports {
		_, err := e.resolver.FromRole(r.Cell.Role, "")
		switch dirIsGone := errors.Is(err, fs.ErrNotExist); {
		case dirIsGone && r.State == rule.Stopped:
			reported[err.Error()] = true // Nobody wants that cell back.
		case dirIsGone:
			report(err, "if the cell has moved, run swarph adopt; if it is gone, swarph forget "+string(r.Cell.Role))
		default:
			report(err, mendNamedFile)
		}
	}
	for _, path := range paths {
		_, err := cellyaml.LoadRegistered(path, e.env.Home())
		report(err, mendNamedFile)
	}
	// A refusal that comes with a hint is about this directory, and faults no file.
	if _, err := e.resolver.FromDir(e.Cells.Machine.WorkDir); message.Hint(err) == "" {
		report(err, mendNamedFile)
	}

	for _, r := range e.resolved {
		paths = append(paths, r.Cell.File)
	}
	faults = append(faults, unknownSchemas(paths)...)
	return orElse(faults, fine("%d cell(s) resolve, and every cell file parses", len(e.resolved)))
}

func unknownSchemas(paths []string) (faults []Check) {
	const text = "%s has schema_version %.40q, and is read as %s, the only one known"
	for _, path := range paths {
		_, version := cellyaml.Labels(path)
		if version != "" && version != cellyaml.SchemaVersion {
			check := warning(text, path, version, cellyaml.SchemaVersion)
			faults = append(faults, check.withAdvice("correct it, or upgrade swarph"))
		}
	}
	return faults
}

func (e *examination) sharedRoles() (faults []Check) {
	for _, r := range e.reports {
		dirs, err := e.dirsUsingRole(r)
		if err != nil {
			faults = append(faults, unchecked("%v", err).withAdvice("make that journal readable"))
		}
		if len(dirs) > 1 {
			const text = "role %s is in use from %s, which keep each other's marker fresh"
			const advice = "give each directory a role of its own, with swarph adopt or swarph init"
			faults = append(faults, warning(text, r.Cell.Role, strings.Join(dirs, " and ")).withAdvice(advice))
		}
	}
	return orElse(faults, fine("no role is in use from several directories"))
}

// dirsUsingRole lists the directories whose sessions have lately used a cell's role.
func (e *examination) dirsUsingRole(r watchdog.Report) (_ []string, err error) {
	dirs := map[string]bool{}
	for _, dir := range r.OtherDirs {
		dirs[dir] = true
		dirs[r.Cell.Dir] = true
	}
	if r.Cell.File == "" {
		// Status reads only the journal's end, and a busy session soon pushes a quiet one out of that.
		err = hooks.ReadJournal(e.env, r.Cell.Role, file.WholeLog, func(entry hooks.Entry) bool {
			if time.Since(entry.Time) < recentSpan && entry.CellFile == "" {
				dirs[entry.ProjectDir] = true
			}
			return true
		})
	}
	hasOwnRoleNow := func(dir string, _ bool) bool {
		cell, err := e.resolver.FromDir(dir)
		return err == nil && cell.File != "" && cell.Role != r.Cell.Role
	}
	maps.DeleteFunc(dirs, hasOwnRoleNow)
	return slices.Sorted(maps.Keys(dirs)), err
}

func (e *examination) config() Check {
	if e.Config.Fault != nil {
		const advice = "mend that line; a watchdog that starts before then does nothing"
		return broken("%v", e.Config.Fault).withAdvice(advice)
	}
	return fine("config.yaml is valid, or there is none")
}

func (e *examination) policies() (faults []Check) {
	for _, r := range e.reports {
		fromConfig := e.Config.Fault != nil && r.SpecErr != nil && r.SpecErr.Error() == e.Config.Fault.Error()
		if r.SpecErr != nil && !fromConfig {
			faults = append(faults, broken("%s gets no action: %v", r.Cell.Role, r.SpecErr).withAdvice(mendNamedFile))
		}
	}
	return orElse(faults, fine(`every cell's "watchdog:" block is valid`))
}
