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
	"swarph/internal/message"
)

// FromRole returns the cell with this role, as its own hook resolves it. It
// finds the cell's directory and then does what FromDir does; the role never
// changes. workDir, which may be "", is the last place it looks.
func (r *Resolver) FromRole(role cellyaml.Role, workDir string) (Cell, error) {
	return r.FromJournal(role, workDir, r.journal(role))
}

// FromJournal is FromRole for a caller that is reading the role's journal anyway.
// The entries come as ReadJournal gives them.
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

// locate tries the role's registered file, then its journal, then workDir. Failing those, the defaults apply.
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
	here, _ := r.FromDir(workDir)
	if here.Role == role && here.File != "" {
		return here, nil
	}
	if past.last.Time.IsZero() {
		if err := r.mistakenName(role, here); err != nil {
			return Cell{}, err
		}
	}
	return newCell(cellyaml.File{Role: role}, SourceDefault, past.last.ProjectDir, r.env.tempDir(workDir)), nil
}

// mistakenName is an error if what was asked for is no role, but another name of a cell:
// its registered file's name, or its "name" key.
func (r *Resolver) mistakenName(asked cellyaml.Role, here Cell) error {
	mistake := func(role cellyaml.Role, path string) error {
		err := fmt.Errorf("%s is not a role, but the name of cell %s, in %s", asked, role, path)
		return message.WithHint(err, fmt.Sprintf("use the role: %s", role))
	}
	if c := r.registry().byOtherName()[string(asked)]; c != nil {
		return mistake(c.role, c.Path)
	}
	if name, _ := cellyaml.Labels(here.File); name == string(asked) {
		return mistake(here.Role, here.File)
	}
	return nil
}

// byRegistration returns the cell that a role's registered file leads to, or the zero Cell if it has none.
func (r *Resolver) byRegistration(role cellyaml.Role) (Cell, error) {
	claims := r.registry().byRole[role]
	switch {
	case len(claims) == 0:
		return Cell{}, r.registry().err
	case len(claims) > 1:
		return Cell{}, registeredTwice(claims)
	case claims[0].err != nil:
		return Cell{}, claims[0].err
	}
	registered := claims[0]
	cell, err := r.FromDir(registered.Cwd)
	if err != nil {
		return Cell{}, err
	}
	if cell.Role != role {
		return Cell{}, fmt.Errorf("%s registers %s for %s, but %s makes that directory cell %s",
			registered.Path, role, registered.Cwd, cell.File, cell.Role)
	}
	// A cell.yaml may be shared through a repository, but a tmux session is one machine's.
	if cell.tmuxUnnamed {
		cell.TmuxSession = cmp.Or(registered.TmuxSession, cell.TmuxSession)
	}
	return cell, nil
}

// byJournal returns the cell that a journalled cell file leads to, or the zero Cell.
func (r *Resolver) byJournal(role cellyaml.Role, path string) (Cell, error) {
	if !r.stillNames(path, role) {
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
		// A journal that has just been rotated has only its older file.
		name, isJournal := strings.CutSuffix(strings.TrimSuffix(journal.Name(), ".1"), journalSuffix)
		role, err := cellyaml.ParseRole(name)
		if isJournal && err == nil {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles), nil
}
