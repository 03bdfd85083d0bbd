package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"swarph/internal/fleet/rundir"
	"swarph/internal/git"
	"swarph/internal/parallel"
)

// unassignedNotes lists each repository's branches and open pull requests in full, and
// notes those that no assignment names.
func (p *probes) unassignedNotes(ctx context.Context) []string {
	if p.Offline {
		return nil
	}
	roster := p.census.roster
	named := namedBranchesOf(roster)
	repos := map[string]bool{}
	for _, lane := range roster.Lanes {
		if lane.Config.Repo != "" {
			repos[lane.Config.Repo] = true
		}
	}
	var listings []func() string
	for _, repo := range slices.Sorted(maps.Keys(repos)) {
		listings = append(listings,
			func() string { return p.unassignedBranches(ctx, repo, named).note() },
			func() string { return p.unassignedPulls(ctx, repo, named).note() })
	}
	notes := parallel.Map(listings, probeWorkers, func(list func() string) string { return list() })
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

type repoBranch struct{ repo, branch string }

// namedBranches are the branches that have ever been assigned, and the lanes' bases.
type namedBranches map[repoBranch]bool

func namedBranchesOf(roster *rundir.Roster) namedBranches {
	named := namedBranches{}
	for _, lane := range roster.Lanes {
		named[repoBranch{lane.Config.Repo, lane.Config.Base}] = true
	}
	for _, a := range roster.Assignments {
		named[repoBranch{roster.Lane(a.Lane).Config.Repo, a.Branch}] = true
	}
	return named
}

// has counts the branch of a lane whose repository is not known as named in every one.
func (n namedBranches) has(repo, branch string) bool {
	return n[repoBranch{repo, branch}] || n[repoBranch{"", branch}]
}

// listing is a repository's branches, or its open pull requests.
type listing struct {
	repo, what string
	total      int
	unassigned []string
	err        error
}

// note is "" if there is nothing to say.
func (l listing) note() string {
	switch {
	case errors.Is(l.err, errNoForge), errors.Is(l.err, git.ErrNoRemote):
		return ""
	case l.err != nil:
		return fmt.Sprintf("%s: its %s were not read: %v", l.repo, l.what, l.err)
	case len(l.unassigned) > 0:
		return fmt.Sprintf("%s: no assignment names %d of its %d %s: %s",
			l.repo, len(l.unassigned), l.total, l.what, strings.Join(l.unassigned, ", "))
	}
	return ""
}

func (p *probes) unassignedBranches(ctx context.Context, repo string, named namedBranches) listing {
	remote, err := p.remote(ctx, repo)
	list := listing{repo: repo, what: "branches", total: len(remote.Heads), err: err}
	for _, branch := range slices.Sorted(maps.Keys(remote.Heads)) {
		if !named.has(repo, branch) && branch != remote.Default {
			list.unassigned = append(list.unassigned, branch)
		}
	}
	return list
}

func (p *probes) unassignedPulls(ctx context.Context, repo string, named namedBranches) listing {
	pulls, err := p.openPulls(ctx, repo)
	list := listing{repo: repo, what: "open pull requests", total: len(pulls), err: err}
	for _, pull := range pulls {
		branch := pull.Head.Branch
		fromFork := !pull.From(p.forgeRepo(repo), branch)
		if fromFork || !named.has(repo, branch) {
			list.unassigned = append(list.unassigned, fmt.Sprintf("#%d (%s)", pull.Number, branch))
		}
	}
	return list
}
