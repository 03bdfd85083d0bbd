package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"swarph/internal/fleet/forge"
	"swarph/internal/fleet/rundir"
	"swarph/internal/git"
	"swarph/internal/parallel"
)

var (
	errOffline = errors.New("--offline")
	errNoRepo  = errors.New("the config names no repo for it")
	errNoForge = errors.New("the config names no forge")
)

// probes reads what lies outside the run directory, each thing once for all lanes.
type probes struct {
	*Monitor
	now time.Time
	// wanted are, by repository, the branches whose heads may have to be dated.
	wanted map[string][]string
	// pattern is compiled here and not at init, which the hook would pay for.
	pattern *regexp.Regexp

	remotes   parallel.Memo[string, git.Remote]
	commits   parallel.Memo[string, map[string]git.Commit]
	worktrees parallel.Memo[string, map[string]string]
	hosts     parallel.Memo[string, forge.Host]
	logins    parallel.Memo[forge.Host, forge.GitHub]
	pulls     parallel.Memo[string, []forge.Pull]
	items     parallel.Memo[reference, forge.Item]
}

// newProbes prepares to read the artifacts of some lanes.
func (m *Monitor) newProbes(ctx context.Context, now time.Time, lanes []*Lane) *probes {
	m.findCells(ctx, lanes)
	p := &probes{Monitor: m, now: now, wanted: map[string][]string{}, pattern: regexp.MustCompile(referencePattern)}
	for _, lane := range lanes {
		p.wanted[lane.Config.Repo] = append(p.wanted[lane.Config.Repo], lane.Assignment.Branch)
	}
	return p
}

func (p *probes) git() git.Git { return git.Git{Program: "git", Env: p.Environ, Deadline: p.Deadline} }

func (p *probes) clone(repo string) git.Clone {
	return p.git().Clone(filepath.Join(p.Config.RepoRoot, repo))
}

func (p *probes) remote(ctx context.Context, repo string) (git.Remote, error) {
	return p.remotes.Get(repo, func() (git.Remote, error) {
		switch {
		case repo == "":
			return git.Remote{}, errNoRepo
		case p.Offline:
			return git.Remote{}, errOffline
		}
		return p.clone(repo).ReadRemote(ctx)
	})
}

func (p *probes) heads(ctx context.Context, repo string, remote git.Remote) (map[string]git.Commit, error) {
	return p.commits.Get(repo, func() (map[string]git.Commit, error) {
		var hashes []string
		for _, branch := range p.wanted[repo] {
			if hash := remote.Heads[branch]; hash != "" {
				hashes = append(hashes, hash)
			}
		}
		return p.clone(repo).Commits(ctx, hashes)
	})
}

// worktreeOf is where a lane's branch is checked out, or "". With no assignment,
// it is the repository that its cell is in.
func (p *probes) worktreeOf(ctx context.Context, lane *Lane) (string, error) {
	switch repo := lane.Config.Repo; {
	case lane.Assignment.Branch == "" && lane.Cell != nil && lane.Cell.Cell.Dir != "" && git.Top(lane.Cell.Cell.Dir) != "":
		return lane.Cell.Cell.Dir, nil
	case lane.Assignment.Branch == "":
		return "", nil
	case repo == "":
		return "", errNoRepo
	default:
		trees, err := p.worktrees.Get(repo, func() (map[string]string, error) { return p.clone(repo).Worktrees(ctx) })
		return trees[lane.Assignment.Branch], err
	}
}

func (p *probes) openPulls(ctx context.Context, repo string) ([]forge.Pull, error) {
	return p.pulls.Get(repo, func() ([]forge.Pull, error) {
		gh, err := p.forge(ctx, p.hostOf(ctx, repo))
		switch {
		case err != nil:
			return nil, err
		case repo == "":
			return nil, errNoRepo
		}
		return gh.OpenPulls(ctx, p.forgeRepo(repo))
	})
}

// pullsOf are the open pull requests from a lane's branch.
func (p *probes) pullsOf(ctx context.Context, lane *Lane) ([]forge.Pull, error) {
	all, err := p.openPulls(ctx, lane.Config.Repo)
	return slices.DeleteFunc(slices.Clone(all), func(pull forge.Pull) bool {
		return !pull.From(p.forgeRepo(lane.Config.Repo), lane.Assignment.Branch)
	}), err
}

// noteUnassigned lists each repository's branches and open pull requests in full, and
// notes those that no assignment names.
func (p *probes) noteUnassigned(ctx context.Context, roster *rundir.Roster) []string {
	if p.Offline {
		return nil
	}
	type branch struct{ repo, name string }
	named, repos := map[branch]bool{}, map[string]bool{}
	for _, lane := range roster.Lanes {
		repos[lane.Config.Repo], named[branch{lane.Config.Repo, lane.Config.Base}] = true, true
	}
	delete(repos, "")
	for _, a := range roster.Assignments {
		named[branch{roster.Lane(a.Lane).Config.Repo, a.Branch}] = true
	}

	var listings []func() string
	for _, repo := range slices.Sorted(maps.Keys(repos)) {
		note := func(what string, strays []string, total int, err error) string {
			if err != nil && !errors.Is(err, errNoForge) {
				return fmt.Sprintf("%s: its %s were not read: %v", repo, what, err)
			} else if len(strays) > 0 {
				return fmt.Sprintf("%s: no assignment names %d of its %d %s: %s", repo, len(strays), total, what, strings.Join(strays, ", "))
			}
			return ""
		}
		isNamed := func(name string) bool { return named[branch{repo, name}] || named[branch{"", name}] }
		listings = append(listings, func() string {
			remote, err := p.remote(ctx, repo)
			strays := slices.DeleteFunc(slices.Sorted(maps.Keys(remote.Heads)), func(name string) bool { return isNamed(name) || name == remote.Default })
			return note("branches", strays, len(remote.Heads), err)
		}, func() string {
			pulls, err := p.openPulls(ctx, repo)
			var strays []string
			for _, pull := range pulls {
				if name := pull.Head.Branch; !isNamed(name) || !pull.From(p.forgeRepo(repo), name) {
					strays = append(strays, fmt.Sprintf("#%d (%s)", pull.Number, name))
				}
			}
			return note("open pull requests", strays, len(pulls), err)
		})
	}
	notes := parallel.Map(listings, probeWorkers, func(list func() string) string { return list() })
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}
