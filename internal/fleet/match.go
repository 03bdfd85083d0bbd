package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/watchdog/rule"
)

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
		return fmt.Sprintf(`%s is not a cell, so run "swarph adopt"`, m.Local)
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
		lane.Match = p.census.match(lane, file.RealPath(worktree), p.repositoryOf(lane), locals)
	}
}

// repositoryOf is the directory on which all worktrees of a lane's clone agree, or "" if it has no clone.
func (m *Monitor) repositoryOf(lane *Lane) string {
	clone := file.RealPath(m.Config.Clone(lane.Config.Repo))
	if lane.Config.Repo == "" || !file.Exists(clone) {
		return ""
	}
	return cmp.Or(git.Home(clone), clone)
}

// match finds a lane's session: the one that it registered, that is in its worktree, or that has
// its name in its repository. A namesake anywhere else may belong to another project.
func (c *Census) match(lane *Lane, worktree, repository string, locals []*Local) Match {
	var fits, namesakes []*Local
	for _, local := range locals {
		switch {
		case local.isRegisteredAs(lane), local.isIn(worktree):
			fits = append(fits, local)
		case local.hasNameOf(lane) && local.worksOn(repository):
			fits = append(fits, local)
		case local.hasNameOf(lane):
			namesakes = append(namesakes, local)
		}
	}
	switch {
	case len(fits) > 0:
		return c.choose(lane, fits)
	case repository == "":
		return c.choose(lane, namesakes)
	}
	for _, local := range namesakes {
		if local.State != rule.Stopped {
			return Match{Doubt: namesakeDoubt(lane, local)}
		}
	}
	return Match{}
}

func namesakeDoubt(lane *Lane, local *Local) string {
	register := fmt.Sprintf("swarph fleet register %s '%s'", lane.Name, cellAddress(local.role()))
	return fmt.Sprintf(`%s has the lane's name, but is not in its repository; if it is the lane's, run "%s"`,
		local, register)
}

// choose never chooses between two live sessions, since the other could be the one at work.
func (c *Census) choose(lane *Lane, candidates []*Local) Match {
	var sessions, helpers, stopped []*Local
	for _, local := range candidates {
		switch {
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
