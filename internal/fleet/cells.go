package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"swarph/cellyaml"
	"swarph/internal/git"
	"swarph/internal/watchdog"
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

func (l *Local) isIn(worktree string) bool {
	return slices.ContainsFunc(l.dirs, func(dir string) bool { return git.InWorktree(worktree, dir) })
}

// Match is what this machine has of a lane's session.
type Match struct {
	// Local is the one session or cell that is the lane's, or nil.
	*Local
	// Doubt says why the lane's session cannot be told. Local is then nil.
	Doubt string

	// helpers are the headless sessions and teammates that run beside it.
	helpers []*Local
}

// HasCell reports whether the lane's session is a cell, on which the watchdog can act.
func (m Match) HasCell() bool { return m.Local != nil && m.IsCell }

// isNothing reports that nothing on this machine could be the lane's.
func (m Match) isNothing() bool { return m.Local == nil && m.Doubt == "" }

// whyNoCell explains a Match that has no cell.
func (m Match) whyNoCell() string {
	switch {
	case m.Doubt != "":
		return m.Doubt
	case m.Local != nil:
		return fmt.Sprintf(`%s is not a cell yet, which "swarph adopt" mends`, m.Local)
	}
	return "it is not a cell on this machine"
}

// findSessions sets the Match of some lanes, from one look at the machine.
func (p *probes) findSessions(ctx context.Context, lanes []*Lane) {
	if len(lanes) == 0 {
		return
	}
	locals, err := p.readLocals(ctx)
	for _, lane := range lanes {
		if err != nil {
			lane.Match = Match{Doubt: "this machine's sessions could not be listed: " + err.Error()}
			continue
		}
		// A worktree that cannot be found is unread as an artifact of its own.
		worktree, _ := p.assignedWorktree(ctx, lane)
		lane.Match = p.census.match(lane, worktree, locals)
	}
}

// match chooses a lane's session: the one that has its name, that it registered, or that is
// in its worktree. It never chooses between two, since the other could be the one at work.
func (c *Census) match(lane *Lane, worktree string, locals []*Local) Match {
	var sessions, helpers, stopped []*Local
	for _, local := range locals {
		switch {
		case !local.hasNameOf(lane) && !local.isRegisteredAs(lane) && !local.isIn(worktree):
			continue
		case local.isHelper:
			helpers = append(helpers, local)
		case local.State == rule.Stopped:
			stopped = append(stopped, local)
		default:
			sessions = append(sessions, local)
		}
	}
	switch {
	case len(sessions) > 0:
		match := c.onlyOne(lane, sessions)
		match.helpers = helpers
		return match
	case len(helpers) > 0:
		return c.onlyOne(lane, helpers)
	case len(stopped) > 0:
		return c.onlyOne(lane, stopped)
	}
	return Match{}
}

// onlyOne is the Match for a lane's candidates, of which there is at least one.
func (c *Census) onlyOne(lane *Lane, candidates []*Local) Match {
	if len(candidates) > 1 {
		return Match{Doubt: "more than one session could be the lane's: " + listLocals(candidates)}
	}
	local := candidates[0]
	if local.hasNameOf(lane) || local.isRegisteredAs(lane) {
		return Match{Local: local}
	}
	for _, other := range c.where((*Lane).isCurrent) {
		if local.hasNameOf(other) || local.isRegisteredAs(other) {
			return Match{Doubt: fmt.Sprintf("%s is in the lane's worktree, but is lane %s", local, other.Name)}
		}
	}
	return Match{Local: local}
}

func listLocals(locals []*Local) string {
	var names []string
	for _, local := range locals {
		names = append(names, fmt.Sprintf("%s (%s)", local, local.State))
	}
	return strings.Join(names, ", ")
}

// readLocals judges every cell and every live session of this machine.
func (m *Monitor) readLocals(ctx context.Context) ([]*Local, error) {
	if m.Cells.Env.Home() == "" {
		return nil, nil // Sessions are found through HOME.
	}
	cells, err := m.Cells.Status(ctx)
	if err != nil {
		return nil, err
	}
	inventory := m.Cells.Inventory()
	live, err := inventory.Live()
	var locals []*Local
	own := map[int]bool{}
	for _, report := range cells {
		local := &Local{Report: report, IsCell: true}
		// A cell that has never run is nobody's session, wherever its directory is.
		if report.Cell.File != "" && report.Client.Known() {
			local.dirs = []string{report.Cell.Dir}
		}
		if report.Live {
			own[report.PID] = true
			own[report.Client.Process.PID] = true
		}
		locals = append(locals, local)
	}
	for _, session := range live {
		if !own[session.PID] {
			verdict := rule.Verdict{Evidence: []string{"it has not been adopted"}}
			report := watchdog.Report{Verdict: verdict, PID: session.PID, SessionID: session.ID}
			locals = append(locals, &Local{Report: report, isHelper: !session.CanBeCell()})
		}
	}
	for _, local := range locals {
		session := inventory.Process(local.PID)
		if session != nil {
			local.title = session.Name
			local.dirs = append(local.dirs, session.Dir, session.Cwd)
		}
	}
	return locals, err
}

// watchdog returns the watchdog, which in a dry run only checks that it could act.
func (m *Monitor) watchdog(dryRun bool) *watchdog.Watchdog {
	cells := *m.Cells
	cells.DryRun = dryRun
	return &cells
}
