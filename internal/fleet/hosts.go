package fleet

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"swarph/internal/command"
	"swarph/internal/fleet/forge"
)

// forgeRepo reads "name" or "owner/name".
func (m *Monitor) forgeRepo(repo string) forge.Repo {
	if owner, name, full := strings.Cut(repo, "/"); full {
		return forge.Repo{Owner: owner, Name: name}
	}
	return forge.Repo{Owner: m.Config.Owner, Name: repo}
}

// hostOf is where a lane's repository is: the host that the config or GH_HOST names,
// else its clone's origin. That may be a mirror or an alias of ssh's, so it counts
// only if gh can be asked about it.
func (p *probes) hostOf(ctx context.Context, repo string) forge.Host {
	if named := cmp.Or(p.Config.Host, p.Cells.Env("GH_HOST")); named != "" || repo == "" || p.Config.Forge == "" {
		return forge.HostOf(named)
	}
	host, _ := p.hosts.Get(repo, func() (forge.Host, error) {
		args := []string{"git", "--git-dir", filepath.Join(p.Config.RepoRoot, repo, ".git"), "config", "--get", "remote.origin.url"}
		origin, _ := command.Cmd{Args: args, Env: p.Environ, Deadline: p.Deadline}.Output(ctx)
		gh, err := p.forge(ctx, forge.HostOf(strings.TrimSpace(string(origin))))
		return gh.Host, err
	})
	return host
}

// forge is gh, aimed at a host. A lane or a cloned config can name any host, so one is
// asked only if the operator has chosen it, by GH_HOST or by logging in.
func (p *probes) forge(ctx context.Context, host forge.Host) (forge.GitHub, error) {
	return p.logins.Get(host, func() (forge.GitHub, error) {
		gh := forge.GitHub{Host: host, Env: p.Environ, Deadline: p.Deadline}
		switch {
		case p.Config.Forge == "":
			return forge.GitHub{}, errNoForge
		case p.Config.Forge != "github":
			return forge.GitHub{}, fmt.Errorf("forge.kind is %q, and only github can be read", p.Config.Forge)
		case p.Offline:
			return forge.GitHub{}, errOffline
		case host == "", host == forge.Public, host == forge.HostOf(p.Cells.Env("GH_HOST")), gh.HasLogin(ctx):
			return gh, nil
		}
		return forge.GitHub{}, fmt.Errorf("gh has no login for %s; if it is your forge, run \"gh auth login\" or set GH_HOST", host)
	})
}
