package hooks

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/cellyaml"
)

// FromRole returns the cell with this role, as its own hook resolves it. It
// finds the cell's directory and then does what FromDir does; the role never
// changes. workDir, which may be "", is the last place it looks.
func (r *Resolver) FromRole(role cellyaml.Role, workDir string) (Cell, error) {
	return r.FromJournal(role, workDir, r.journal(role))
}

// FromJournal is FromRole for a caller that is reading the role's journal anyway.
// The entries come newest first.
func (r *Resolver) FromJournal(role cellyaml.Role, workDir string, entries iter.Seq[Entry]) (Cell, error) {
	if _, err := cellyaml.ParseRole(string(role)); err != nil {
		return Cell{}, err
	}
	past := recollect(entries)
	cell, err := r.locate(role, past, workDir)
	if err == nil && past.inTemp.Marker != "" {
		cell.useTemp(filepath.Dir(past.inTemp.Marker))
	}
	return cell, err
}

func (r *Resolver) locate(role cellyaml.Role, past recollection, workDir string) (Cell, error) {
	cell, registeredErr := r.byRegistration(role)
	if cell.Role == role {
		return cell, nil
	}
	cell, journalErr := r.byJournal(role, past.fromFile.CellFile)
	if cell.Role == role {
		return cell, nil
	}
	if err := cmp.Or(registeredErr, journalErr); err != nil {
		return Cell{}, err
	}
	if workDir != "" {
		if cell, err := r.FromDir(workDir); err == nil && cell.Role == role && cell.File != "" {
			return cell, nil
		}
	}
	return newCell(cellyaml.File{Role: role}, SourceDefault, past.last.ProjectDir, r.env.tempDir(workDir)), nil
}

func (r *Resolver) byRegistration(role cellyaml.Role) (Cell, error) {
	claims := r.registry().byRole[role]
	switch {
	case len(claims) == 0:
		return Cell{}, r.registry().err
	case len(claims) > 1:
		return Cell{}, fmt.Errorf("role %s is registered twice: in %s and in %s", role, claims[0].Path, claims[1].Path)
	case claims[0].err != nil:
		return Cell{}, claims[0].err
	}
	cell, err := r.FromDir(claims[0].Cwd)
	if err == nil && cell.Role != role {
		return Cell{}, fmt.Errorf("%s registers %s for %s, but %s makes that directory cell %s",
			claims[0].Path, role, claims[0].Cwd, cell.File, cell.Role)
	}
	return cell, err
}

func (r *Resolver) byJournal(role cellyaml.Role, path string) (Cell, error) {
	if _, ok := r.stillNames(path, role); !ok {
		return Cell{}, nil
	}
	configHome, registered := strings.CutSuffix(filepath.Dir(path), "/"+registryPath)
	if !registered {
		return r.FromDir(filepath.Dir(path))
	}
	// The hook's XDG_CONFIG_HOME may differ from ours, as it does under cron.
	theirs, _ := r.byConfigHome.Get(configHome, func() (*Resolver, error) {
		return NewResolver(r.env.With("XDG_CONFIG_HOME", configHome)), nil
	})
	return theirs.byRegistration(role)
}

// recollection is what the end of a role's journal says of where it lives: the
// newest entry, the newest from a cell file, and the newest under TMPDIR.
type recollection struct{ last, fromFile, inTemp Entry }

// These bound the search, which the hook makes for a fallback role. No fallback
// is journalled while a cell file claims the role, so an entry from a file that
// still counts is among the newest.
const (
	recallWindow  = 32 << 10
	recallEntries = 128
)

// journal yields nothing from a journal that cannot be read; ReadJournal reports it.
func (r *Resolver) journal(role cellyaml.Role) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { _ = ReadJournal(r.env, role, recallWindow, yield) }
}

func (r *Resolver) recall(role cellyaml.Role) recollection { return recollect(r.journal(role)) }

func recollect(entries iter.Seq[Entry]) (past recollection) {
	read := 0
	for e := range entries {
		if read++; read == 1 {
			past.last = e
		}
		if e.markerInTemp && past.inTemp.Marker == "" {
			past.inTemp = e
		}
		if e.CellFile != "" {
			past.fromFile = e
		}
		if e.CellFile != "" || read == recallEntries {
			break
		}
	}
	return past
}

// Registered lists the roles that have a registered file, sorted.
func (r *Resolver) Registered() ([]cellyaml.Role, error) {
	return slices.Sorted(maps.Keys(r.registry().byRole)), r.registry().err
}

// Known lists the roles that are registered or have a journal, sorted.
func (r *Resolver) Known() ([]cellyaml.Role, error) {
	roles, err := r.Registered()
	if err != nil {
		return nil, err
	}
	journals, err := os.ReadDir(journalDir(r.env))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	for _, journal := range journals {
		name, ok := strings.CutSuffix(strings.TrimSuffix(journal.Name(), ".1"), journalSuffix)
		if role, err := cellyaml.ParseRole(name); ok && err == nil {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles), nil
}
