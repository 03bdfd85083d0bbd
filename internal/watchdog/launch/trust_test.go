package launch

import (
	"fmt"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

func TestWhatANewClientWouldStopToAsk(t *testing.T) {
	m := testenv.New(t)
	trusted, other, account := m.Mkdir("home/a"), m.Mkdir("home/b"), m.Mkdir("home/account")
	const trusts = `{"projects":{%q:{"hasTrustDialogAccepted":true}}}`
	m.Write("home/.claude.json", fmt.Sprintf(trusts, trusted))
	m.Write("home/account/.claude.json", fmt.Sprintf(trusts, other))
	with := func(name string) rule.Launch { return rule.Launch{Variables: map[string]string{name: "set"}} }
	flagged := func(flags string) rule.Launch { return rule.Launch{Flags: strings.Fields(flags)} }
	const channels = "--dangerously-load-development-channels"

	for name, c := range map[string]struct {
		request Request
		want    string
	}{
		"a trusted directory":  {Request{Dir: trusted}, ""},
		"another":              {Request{Dir: other}, "run claude once in " + other},
		"the home":             {Request{Dir: m.Home}, "never remembers"},
		"an added one":         {Request{Dir: trusted, Launch: flagged("--add-dir=~/b")}, other},
		"one that it moved to": {Request{Dir: trusted, MovedTo: other}, other},
		"another account":      {Request{Dir: trusted, ConfigDir: account, Launch: with("CLAUDE_CONFIG_DIR")}, trusted},
		"a sandbox":            {Request{Dir: other, Launch: with("CLAUDE_CODE_SANDBOXED")}, ""},
		"a channel":            {Request{Dir: trusted, Launch: flagged(channels + " server:a")}, channels},
		"its own command":      {Request{Dir: other, Launch: flagged(channels + " server:a"), Command: "claude"}, ""},
	} {
		c.request.Environ, c.request.Trust = m.Env, &TrustFiles{}
		err := CheckTrust(c.request)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestADirectoryRemovedInTheSessionRaisesNoQuestion(t *testing.T) {
	m := testenv.New(t)
	dir, removed, kept := m.Mkdir("home/a"), m.Mkdir("home/removed"), m.Mkdir("home/kept")
	m.Write("home/.claude.json", fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, dir))
	m.Write("home/.claude/projects/-a/talk.jsonl", `{"type":"system","content":"<command-name>/permissions</command-name>"}
{"type":"system","content":"<local-command-stdout>Removed directory `+removed+` from workspace"}
`)
	r := Request{Dir: dir, ConfigDir: m.Path("home/.claude"), SessionID: "talk", Environ: m.Env, Trust: &TrustFiles{}}

	r.Launch.Flags = []string{"--add-dir", removed}
	testenv.Must(t, CheckTrust(r))
	r.Launch.Flags = []string{"--add-dir", removed, kept}
	testenv.MustSay(t, fmt.Sprint(CheckTrust(r)), "you trust "+kept)
}
