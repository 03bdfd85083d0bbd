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
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/store"
)

const (
	// recentSpan is how far back errors and journals are looked at.
	recentSpan = 24 * time.Hour
	// passOverdue is when a watchdog is taken to have stopped, as in the alert rules.
	passOverdue = 15 * time.Minute
)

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
		if err != nil && !slices.ContainsFunc(faults, func(c Check) bool { return c.Detail == err.Error() }) {
			faults = append(faults, found(Broken, cmp.Or(message.Hint(err), fix), "%v", err))
		}
	}
	for _, path := range registered {
		_, err := cellyaml.LoadRegistered(path, e.env.Home())
		report(err, edit(path))
	}
	// A refusal that comes with a hint is about this directory, and faults no file.
	if _, err := e.resolver.FromDir(e.Cells.WorkDir); message.Hint(err) == "" {
		report(err, "mend what it names, until this works: swarph hooks marker-path")
	}
	for _, r := range e.reports {
		_, err := e.resolver.FromRole(r.Cell.Role, "")
		fix := "mend what it names, until this works: swarph hooks marker-path --cell " + string(r.Cell.Role)
		if path := filepath.Join(e.env.RegistryDir(), string(r.Cell.Role)+".yaml"); errors.Is(err, fs.ErrNotExist) && slices.Contains(registered, path) {
			fix = edit(path) + "  # or remove it, if the cell is gone"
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
	const fix = "swarph init --register  # in each directory, with a role of its own"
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

func (e examination) watchdog() (checks []Check) {
	// Installing again would drop the flags that the service was given.
	start := "swarph watchdog --install-service --all"
	if installed, _ := e.Service.Installed(); installed {
		start = e.Service.Restart()
	}
	if registered, _ := e.resolver.Registered(); len(registered) == 0 {
		start = `"swarph init --register" in each cell's directory, then: ` + start
	}
	var last time.Time
	for _, r := range e.reports {
		if r.Checked.After(last) {
			last = r.Checked
		}
		if r.RecordErr != nil {
			checks = append(checks, found(Broken, mendRecord(r), "%s is not watched: %v", r.Cell.Role, r.RecordErr))
		}
		if r.BreakerOpen && !r.Held {
			checks = append(checks, found(Warning, "swarph watchdog release "+string(r.Cell.Role), "%s's breaker is open", r.Cell.Role))
		}
	}
	switch ago := time.Since(last); {
	case last.IsZero():
		return append(checks, found(Warning, start, "it has never checked a cell, other than in a dry run"))
	case ago > passOverdue:
		return append(checks, found(Warning, start, "it last ran %s ago", span.Format(ago)))
	default:
		return append(checks, fine("it last ran %s ago", span.Format(ago)))
	}
}

func mendRecord(r watchdog.Report) string {
	if errors.Is(r.RecordErr, store.ErrGarbled) {
		return "swarph watchdog release " + string(r.Cell.Role)
	}
	return "make it readable or upgrade swarph; or remove it, and the watchdog starts afresh"
}
