package forge

import (
	"context"
	"strings"
)

// Host is github.com or a GitHub Enterprise host. "" leaves the choice to gh.
type Host string

// Public is the host of GitHub itself.
const Public Host = "github.com"

// HostOf returns the host in a web address, a remote's address or a host's bare name.
// It is "" for a path.
func HostOf(address string) Host {
	scheme, rest, isURL := strings.Cut(strings.ToLower(address), "://")
	if !isURL {
		rest = scheme
	}
	host, _, _ := strings.Cut(rest, "/")
	host = host[strings.LastIndex(host, "@")+1:]
	// After the colon comes a path or ssh's port, unless it is the port of the API too.
	if name, port, _ := strings.Cut(host, ":"); isURL && !strings.HasPrefix(scheme, "http") || strings.Trim(port, "0123456789") != "" {
		host = name
	}
	if strings.HasSuffix(host, "."+string(Public)) {
		return Public
	}
	return Host(host)
}

// HasLogin reports whether gh has stored a login for its host. A token in the
// environment does not count, since gh would send that to any host that it is given.
func (g GitHub) HasLogin(ctx context.Context) bool {
	cmd := g.command("auth", "token", "--hostname="+string(g.Host))
	cmd.Env = append(cmd.Env, "GH_TOKEN=", "GITHUB_TOKEN=", "GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=")
	_, err := cmd.Output(ctx)
	return err == nil
}
