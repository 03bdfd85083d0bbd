package probe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

const (
	// recentEntries is enough to see who has been using the role lately.
	recentEntries = 16
	// recentWindow is how many lines are searched for those.
	recentWindow = 128
	// recentSpan is how long another directory's use of the role is worth telling.
	recentSpan = 24 * time.Hour
	// unnamedRole is the hook's role for a session that nobody has named.
	unnamedRole cellyaml.Role = "lab"
)

// subject is what is known of a cell before its session is looked for.
type subject struct {
	cell   hooks.Cell
	record rule.Record
	// recent is the end of its journal, newest first.
	recent lines
	// unresolved says why its cell file cannot be used. Its client is then still looked for,
	// in the directory where it was last seen, so that it can be stopped.
	unresolved error
}

// identify finds a role's cell as its hook does, and reads the end of its journal.
func (s *Snapshot) identify(role cellyaml.Role, record rule.Record, journal *journal) (subject, error) {
	sub := subject{cell: hooks.Cell{Role: role}, record: record}
	entries := s.stillUnder(role, journal)
	remembered := record.Client.Launch.Dir
	cell, err := s.resolve(role, remembered, entries)
	switch {
	case err == nil:
		sub.cell = cell
	case !record.Client.Known():
		return sub, err
	case isGone(remembered):
		sub.cell.Dir, sub.unresolved = remembered, s.explainGoneDir(role, record.Client, err)
	default:
		sub.cell.Dir, sub.unresolved = remembered, err
	}
	sub.cell.Marker = cmp.Or(s.machine.Overrides.Marker, cell.Marker)
	sub.cell.Cursor = cmp.Or(s.machine.Overrides.Cursor, cell.Cursor)
	sub.cell.TmuxSession = cmp.Or(s.machine.Overrides.TmuxSession, cell.TmuxSession)
	for e := range entries {
		sub.recent = append(sub.recent, e)
		if len(sub.recent) == recentEntries {
			break
		}
	}
	return sub, nil
}

// stillUnder yields the end of a role's journal, less the lines from directories that have
// since become cells of their own.
func (s *Snapshot) stillUnder(role cellyaml.Role, journal *journal) iter.Seq[hooks.Entry] {
	return func(yield func(hooks.Entry) bool) {
		read := 0
		for e := range journal.entries {
			read++
			if read > recentWindow {
				return
			}
			adopted := e.CellFile == "" && isOtherCell(s.cellAt(e.ProjectDir), role)
			if !adopted && !yield(e) {
				return
			}
		}
	}
}

func isOtherCell(cell hooks.Cell, role cellyaml.Role) bool {
	return cell.File != "" && cell.Role != role
}

// resolve uses the hook's resolver. For a cell that is not registered and whose
// hook has yet to run, it offers the directories that the watchdog knows of.
func (s *Snapshot) resolve(role cellyaml.Role, remembered string, entries iter.Seq[hooks.Entry]) (hooks.Cell, error) {
	resolver := s.inv.Resolver
	cell, err := resolver.FromJournal(role, cmp.Or(remembered, s.machine.WorkDir), entries)
	if err != nil {
		return hooks.Cell{}, err
	}
	if remembered != "" && !file.SameDir(remembered, cell.Dir) {
		// The journal follows whichever directory used the role last, such as a clone.
		registered, _ := resolver.Registered()
		own := s.cellAt(remembered)
		if own.Role == role && own.File != "" && !slices.Contains(registered, role) {
			return own, nil
		}
	}
	if cell.File != "" {
		return cell, nil
	}
	live := s.inv.UnderRole(role)
	if len(live) > 0 {
		return resolver.FromJournal(role, live[0].Cell.Dir, entries)
	}
	// Any session may use a fallback role, so the journal's last is not always its own.
	cell.Dir = cmp.Or(remembered, cell.Dir)
	return cell, nil
}

func isGone(dir string) bool {
	_, err := os.Stat(dir)
	return dir != "" && errors.Is(err, fs.ErrNotExist)
}

func (s *Snapshot) explainGoneDir(role cellyaml.Role, client rule.Client, cause error) error {
	live := s.inv.Process(client.Process.PID)
	if live.Live() && s.IsRunning(client.Process) && live.MovedFrom != "" {
		return fmt.Errorf("its directory has moved to %s; to follow it: swarph adopt", live.Dir)
	}
	return fmt.Errorf("%w; if the cell is done with: swarph forget %s", cause, role)
}

// homeOf is the directory of the cell that wrote an entry.
func homeOf(e hooks.Entry, cell hooks.Cell) string {
	fileDir := filepath.Dir(e.CellFile)
	switch {
	case e.CellFile != "" && e.CellFile == cell.File:
		return cell.Dir
	case filepath.Base(e.CellFile) == cellyaml.Name && file.IsWithin(e.ProjectDir, fileDir):
		return fileDir
	case cell.File != "" && file.IsWithin(e.ProjectDir, cell.Dir):
		return cell.Dir
	}
	return cmp.Or(e.ProjectDir, cell.Dir)
}

func (s *Snapshot) identityOf(sub subject, found sighting) Identity {
	watch := sub.record.Watch
	stillRuns := watch.Every == 0 || s.inv.Table.Has(proc.ID(watch.Process))
	id := Identity{
		Cell:      sub.cell,
		OtherDirs: s.otherDirs(sub, found),
		Watched:   stillRuns && !watch.Overdue(s.now()),
		Vacant:    isVacant(sub, found),
	}
	id.Cell.TmuxSession = cmp.Or(found.client.Place.Session, sub.cell.TmuxSession)
	return id
}

func isVacant(sub subject, found sighting) bool {
	inOperatorsCare := sub.record.Held || !sub.record.Watch.Checked.IsZero()
	if sub.cell.File != "" || found.client.Known() || inOperatorsCare {
		return false
	}
	if found.onlyGuests {
		// Only a role can stand for a loop of "claude -p", whose sessions come and go.
		return !found.session.Live() || found.session.Interactive
	}
	// A "claude -p" that someone ran once, and that has ended, is no cell to look after.
	wasOneOff := sub.cell.Role == unnamedRole && len(sub.recent) > 0 && endsClient(sub.recent[0])
	return wasOneOff || !slices.ContainsFunc(sub.recent, isActivity)
}

// otherDirs are the other directories that have used the cell's role lately.
func (s *Snapshot) otherDirs(sub subject, found sighting) (others []string) {
	var homes []string
	for _, e := range sub.recent {
		if isActivity(e) && s.now().Sub(e.Time) < recentSpan {
			homes = append(homes, homeOf(e, sub.cell))
		}
	}
	for _, guest := range found.guests {
		if guest.Cell.File != "" {
			homes = append(homes, guest.Cell.Dir)
		}
	}
	for _, dir := range homes {
		if !file.SameDir(dir, sub.cell.Dir) && !slices.Contains(others, dir) && file.Exists(dir) {
			others = append(others, dir)
		}
	}
	return others
}

func otherDirNotes(id Identity) (notes []string) {
	for _, dir := range id.OtherDirs {
		note := fmt.Sprintf("role %s is in use from two directories: %s and %s", id.Cell.Role, id.Cell.Dir, dir)
		notes = append(notes, note)
	}
	return notes
}
