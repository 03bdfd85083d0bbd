package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

// Local is a cell of this machine, or a live session here that has not been adopted as one.
type Local struct {
	watchdog.Report
	// IsCell is false for a session that is no cell's own. swarph never types into one, or stops it.
	IsCell bool

	// title is the name that the session has been given, if any.
	title string
	// dirs are where it was started, and where it works now.
	dirs []string
	// worktrees are the real paths of the worktrees that hold those directories.
	worktrees []string
	// isHelper is set for a headless session or a teammate, which another session may have started.
	isHelper bool
}

func (l *Local) role() cellyaml.Role { return l.Cell.Role }

func (l *Local) String() string {
	if l.IsCell {
		return "cell " + string(l.role())
	}
	return fmt.Sprintf("the session with pid %d", l.PID)
}

// isAtWork reports whether the watchdog sees it making progress.
func (l *Local) isAtWork() bool { return l.State == rule.Working || l.State == rule.InTool }

// hasNameOf reports whether its role is the lane's name.
func (l *Local) hasNameOf(lane *Lane) bool { return string(l.role()) == string(lane.Name) }

// isRegisteredAs reports whether it is the session that the lane's registry row names.
func (l *Local) isRegisteredAs(lane *Lane) bool {
	address := lane.Row.Session
	conversation := cmp.Or(l.SessionID, l.Client.Conversation.ID)
	return address.Names(conversation, l.title) || (l.IsCell && address == cellAddress(l.role()))
}

func (l *Local) addDir(dir string) {
	l.dirs = append(l.dirs, dir)
	l.worktrees = append(l.worktrees, git.WorktreesOf(dir)...)
}

// isIn reports whether it is in the worktree with this real path.
func (l *Local) isIn(worktree string) bool { return slices.Contains(l.worktrees, worktree) }

// worksOn reports whether it is in a worktree of a repository, or in a directory that holds the repository.
func (l *Local) worksOn(repository string) bool {
	return slices.ContainsFunc(append([]string{l.Cell.Dir}, l.dirs...), func(dir string) bool {
		isItsWorktree := func(worktree string) bool { return file.SameDir(git.Home(worktree), repository) }
		holdsIt := file.IsWithin(repository, file.RealPath(dir))
		return holdsIt || slices.ContainsFunc(git.WorktreesOf(dir), isItsWorktree)
	})
}

// readLocals judges every cell and every live session of this machine.
func (m *Monitor) readLocals(ctx context.Context) ([]*Local, error) {
	if m.Cells.Machine.Env.Home() == "" {
		return nil, nil // Sessions are found through HOME.
	}
	cells, strays, err := m.Cells.Overview(ctx)
	if err != nil {
		return nil, err
	}
	list := localList{sessions: m.Cells.Machine.Inventory(), listed: map[int]bool{}}
	for _, cell := range cells {
		// A role without a cell file may describe a session that is not its own.
		if cell.Cell.File != "" || !cell.Guest {
			list.addCell(cell)
		}
	}
	for _, stray := range strays {
		list.add(&Local{Report: stray.Report})
	}
	// What is left is headless, a teammate, or too new to have been judged.
	live, err := list.sessions.Live()
	for _, session := range live {
		verdict := rule.Verdict{Evidence: []string{"the watchdog does not judge it"}}
		report := watchdog.Report{Verdict: verdict, PID: session.PID, SessionID: session.ID}
		list.add(&Local{Report: report, isHelper: !session.CanBeCell()})
	}
	return list.locals, err
}

// localList has each live session once.
type localList struct {
	locals   []*Local
	sessions *inventory.Inventory
	// listed has the pids of the sessions in locals.
	listed map[int]bool
}

func (list *localList) addCell(cell watchdog.Report) {
	local := &Local{Report: cell, IsCell: true}
	// A cell that has never run is nobody's session, wherever its directory is.
	if cell.Cell.File != "" && cell.Client.Known() {
		local.addDir(cell.Cell.Dir)
	}
	list.add(local)
	if cell.Live {
		// A conversation that is parked in the background has a second process, which shows it.
		list.listed[cell.Client.Process.PID] = true
		list.listed[cell.Client.Place.Viewer.PID] = true
	}
}

func (list *localList) add(local *Local) {
	if !local.IsCell && list.listed[local.PID] {
		return
	}
	session := list.sessions.Process(local.PID)
	if session != nil {
		local.title = session.Name
		local.addDir(session.Dir)
		local.addDir(session.Cwd)
	}
	list.locals = append(list.locals, local)
	list.listed[local.PID] = true
}

// watchdog returns the watchdog, which in a dry run only checks that it could act.
func (m *Monitor) watchdog(dryRun bool) *watchdog.Watchdog {
	cells := *m.Cells
	cells.DryRun = dryRun
	return &cells
}
