package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"swarph/internal/fleet/forge"
)

// forgeRepo reads "name" or "owner/name".
func (m *Monitor) forgeRepo(repo string) forge.Repo {
	owner, name, hasOwner := strings.Cut(repo, "/")
	if !hasOwner {
		return forge.Repo{Owner: m.Config.Owner, Name: repo}
	}
	return forge.Repo{Owner: owner, Name: name}
}

// hostOf is where a lane's repository is: the host that the config or GH_HOST names,
// else its clone's origin. That may be a mirror or an alias of ssh's, so it counts
// only if gh can be asked about it.
func (p *probes) hostOf(ctx context.Context, repo string) forge.Host {
	named := cmp.Or(p.Config.Host, p.Cells.Machine.Env("GH_HOST"))
	if named != "" || repo == "" || p.Config.Forge == "" {
		return forge.HostOf(named)
	}
	host, _ := p.hosts.Get(repo, func() (forge.Host, error) {
		gh, err := p.forge(ctx, forge.HostOf(p.clone(repo).Origin(ctx)))
		return gh.Host, err
	})
	return host
}

// forge is gh, aimed at a host.
func (p *probes) forge(ctx context.Context, host forge.Host) (forge.GitHub, error) {
	return p.logins.Get(host, func() (forge.GitHub, error) {
		switch {
		case p.Config.Forge == "":
			return forge.GitHub{}, errNoForge
		case p.Config.Forge != "github":
			return forge.GitHub{}, fmt.Errorf("forge.kind is %q, and only github can be read", p.Config.Forge)
		case p.Offline:
			return forge.GitHub{}, errOffline
		case !p.mayAsk(ctx, host):
			const remedy = `if it is your forge, run "gh auth login" or set GH_HOST`
			return forge.GitHub{}, fmt.Errorf("gh has no login for %s; %s", host, remedy)
		}
		return p.gh(host), nil
	})
}

func (m *Monitor) gh(host forge.Host) forge.GitHub {
	return forge.GitHub{Host: host, Env: m.Environ, Deadline: m.Deadline}
}

// mayAsk reports whether the operator has chosen a host, by GH_HOST or by logging in.
// A lane or a cloned config can name any host, and gh would send it the operator's token.
func (m *Monitor) mayAsk(ctx context.Context, host forge.Host) bool {
	switch host {
	case "", forge.Public, forge.HostOf(m.Cells.Machine.Env("GH_HOST")):
		return true
	}
	return m.gh(host).HasLogin(ctx)
}
