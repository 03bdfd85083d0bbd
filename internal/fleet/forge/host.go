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
	scheme, rest := cutScheme(strings.ToLower(address))
	host, _, _ := strings.Cut(rest, "/")
	host = host[strings.LastIndex(host, "@")+1:]

	// A port stays only if it is also the API's. That of ssh is not, nor is a path after a colon.
	name, afterColon, _ := strings.Cut(host, ":")
	isWeb := scheme == "" || strings.HasPrefix(scheme, "http")
	isPort := strings.Trim(afterColon, "0123456789") == ""
	if !isWeb || !isPort {
		host = name
	}
	if strings.HasSuffix(host, "."+string(Public)) {
		return Public
	}
	return Host(host)
}

// RepoOf returns the repository in a remote's address. It reports false if the address
// has no host, or if its path is not OWNER/NAME.
func RepoOf(address string) (Repo, bool) {
	scheme, rest := cutScheme(address)
	hostEnd := "/"
	if scheme == "" {
		hostEnd = ":" // As in git@github.com:acme/app.git.
	}
	_, path, _ := strings.Cut(rest, hostEnd)
	path = strings.TrimSuffix(strings.Trim(path, "/"), ".git")
	owner, name, _ := strings.Cut(path, "/")
	return Repo{Owner: owner, Name: name}, HostOf(address) != "" && isName(owner) && isName(name)
}

// cutScheme splits a URL at "://". Any other address has no scheme.
func cutScheme(address string) (scheme, rest string) {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL {
		return "", address
	}
	return scheme, rest
}

// HasLogin reports whether gh has stored a login for its host. A token in the
// environment does not count, since gh would send that to any host that it is given.
func (g GitHub) HasLogin(ctx context.Context) bool {
	cmd := g.command("auth", "token", "--hostname="+string(g.Host))
	cmd.Env = append(cmd.Env, "GH_TOKEN=", "GITHUB_TOKEN=", "GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=")
	_, err := cmd.Output(ctx)
	return err == nil
}
