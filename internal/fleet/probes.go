package fleet

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"swarph/internal/fleet/forge"
	"swarph/internal/git"
	"swarph/internal/parallel"
)

var (
	errOffline = errors.New("--offline")
	errNoRepo  = errors.New("the config names no repo for it")
	errNoForge = errors.New("the config names no forge")
)

// probes reads what lies outside the run directory, each thing once for all lanes.
// To read something again, make a new one.
type probes struct {
	*Monitor
	census *Census
	now    time.Time
	// branchesToDate are, by repository, the branches whose heads may have to be dated.
	branchesToDate map[string][]string
	// references is compiled here and not at init, which the hook would pay for.
	references *regexp.Regexp

	remotes   parallel.Memo[string, git.Remote]
	commits   parallel.Memo[string, map[string]git.Commit]
	worktrees parallel.Memo[string, map[string]string]
	left      parallel.Memo[string, map[string]string]
	hosts     parallel.Memo[string, forge.Host]
	logins    parallel.Memo[forge.Host, forge.GitHub]
	pulls     parallel.Memo[string, []forge.Pull]
	items     parallel.Memo[reference, forge.Item]
}

func (m *Monitor) newProbes(c *Census) *probes {
	return &probes{
		Monitor:        m,
		census:         c,
		now:            time.Now(),
		branchesToDate: map[string][]string{},
		references:     regexp.MustCompile(referencePattern),
	}
}

// prepare must be given every lane whose artifacts will be read.
func (p *probes) prepare(ctx context.Context, lanes []*Lane) {
	p.findSessions(ctx, lanes)
	for _, lane := range lanes {
		repo := lane.Config.Repo
		p.branchesToDate[repo] = append(p.branchesToDate[repo], lane.Assignment.Branch)
	}
}

func (m *Monitor) git() git.Git { return git.Git{Program: "git", Env: m.Environ, Deadline: m.Deadline} }

func (p *probes) clone(repo string) git.Clone { return p.git().Clone(p.Config.Clone(repo)) }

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

// heads reads the last commit of each branch that has to be dated, by hash.
func (p *probes) heads(ctx context.Context, repo string, remote git.Remote) (map[string]git.Commit, error) {
	return p.commits.Get(repo, func() (map[string]git.Commit, error) {
		var hashes []string
		for _, branch := range p.branchesToDate[repo] {
			hash, onRemote := remote.Heads[branch]
			if onRemote {
				hashes = append(hashes, hash)
			}
		}
		return p.clone(repo).Commits(ctx, hashes)
	})
}

// assignedWorktree is where a lane's branch is checked out, or "".
func (p *probes) assignedWorktree(ctx context.Context, lane *Lane) (string, error) {
	repo, branch := lane.Config.Repo, lane.Assignment.Branch
	if branch == "" {
		return "", nil
	}
	if repo == "" {
		return "", errNoRepo
	}
	byBranch, err := p.worktrees.Get(repo, func() (map[string]string, error) {
		return p.clone(repo).Worktrees(ctx)
	})
	return byBranch[branch], err
}

// checkBranchWasNotLeft fails if a lane whose branch is in no worktree may be at work on another
// branch. A worktree that has left the branch is not taken for the lane's, since it could as well
// be that of a person who looked at the lane's work.
func (p *probes) checkBranchWasNotLeft(ctx context.Context, lane *Lane) error {
	repo, branch := lane.Config.Repo, lane.Assignment.Branch
	left, err := p.left.Get(repo, func() (map[string]string, error) {
		return p.clone(repo).LeftBranches(ctx)
	})
	if err == nil && left[branch] != "" {
		err = fmt.Errorf("%s was", left[branch])
	}
	if err == nil {
		return nil
	}
	remedy := fmt.Sprintf(`run "swarph fleet assign %s --branch BRANCH", or check the branch out again`, lane.Name)
	return fmt.Errorf("no worktree is on %s, but %w; %s", branch, err, remedy)
}

// worktreeOf is where a lane works, or "". With no assignment, that is its session's
// directory, if this is in a repository.
func (p *probes) worktreeOf(ctx context.Context, lane *Lane) (string, error) {
	if lane.Assignment.Branch != "" {
		return p.assignedWorktree(ctx, lane)
	}
	local := lane.Match.Local
	if local == nil || len(local.dirs) == 0 || git.Top(local.dirs[0]) == "" {
		return "", nil
	}
	return local.dirs[0], nil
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
