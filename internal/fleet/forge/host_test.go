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
		if got := HostOf(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
