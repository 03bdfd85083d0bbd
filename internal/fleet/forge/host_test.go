package forge

import "testing"

func TestHostOf(t *testing.T) {
	for address, want := range map[string]Host{
		"GHE.example":      "ghe.example",
		"ghe.example:8443": "ghe.example:8443",
		"https://me:pw@ghe.example:8443/acme/app": "ghe.example:8443",
		"git@ghe.example:acme/app.git":            "ghe.example",
		"ssh://git@ghe.example:2222/acme/app.git": "ghe.example",
		"ssh://git@ssh.github.com:443/acme/app":   Public,
		"www.github.com":                          Public,
		"/srv/app.git":                            "",
		"file:///srv/app.git":                     "",
	} {
		got := HostOf(address)
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestRepoOf(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:pw@github.com/Acme/app.git/":  "Acme/app",
		"git@ghe.example:acme/app.git":            "acme/app",
		"ssh://git@ghe.example:2222/acme/app.git": "acme/app",
		"https://example.com/group/team/app":      "",
		"file:///srv/app.git":                     "",
		"../acme/app.git":                         "",
		"":                                        "",
	} {
		repo, ok := RepoOf(address)
		if ok != (want != "") || (ok && repo.String() != want) {
			t.Errorf("%s: got %s, %v", address, repo, ok)
		}
	}
}
