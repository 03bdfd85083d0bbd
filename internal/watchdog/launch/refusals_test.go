package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"swarph/internal/watchdog/rule"
)

func TestOnlyACommandOrForceExcusesAClientThatIsGone(t *testing.T) {
	gone := Request{Dir: t.TempDir(), Environ: []string{"HOME=" + t.TempDir()}}
	gone.Launch = rule.Launch{Program: []string{"/nowhere/claude"}, Path: "/nowhere"}
	row := func(name string, refused bool, change func(*Request)) {
		t.Helper()
		r := gone
		change(&r)
		if err := Check(r); (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
	row("nothing else", true, func(*Request) {})
	row("a command of its own", false, func(r *Request) { r.Command = "mine" })
	row("--respawn-cmd", false, func(r *Request) { r.RespawnCmd = "mine" })
	row("--force", false, func(r *Request) { r.Force = true })
	row("a program that is there", false, func(r *Request) { r.Launch.Program = []string{"/bin/sh"} })
}

// variableCase is one variable, which had the value "old" unless it was empty or is unread.
type variableCase struct {
	name string
	// These say how it was noted. It is a secret unless it is stored or unread.
	stored, unread, wasEmpty, fromLogin, volatile bool
	// now is what the login shell gives it, if anything.
	now                        string
	shellFails, force, ignored bool
	command                    string
}

// outcome restores the variable, and says what came of it.
func (c variableCase) outcome() string {
	noted := rule.Launch{Salt: "salt"}
	switch {
	case c.unread:
		noted.Unread = []string{c.name}
	case c.wasEmpty:
		noted.Hashes = map[string]string{c.name: fingerprint(noted.Salt, c.name, "")}
	case c.stored:
		noted.Variables = map[string]string{c.name: "old"}
	default:
		noted.Hashes = map[string]string{c.name: fingerprint(noted.Salt, c.name, "old")}
	}
	if c.fromLogin {
		noted.FromLogin = []string{c.name}
	}
	if c.volatile {
		noted.Volatile = []string{c.name}
	}
	shell := func() (login, error) {
		switch {
		case c.shellFails:
			return login{}, errors.New("the login shell failed")
		case c.now == "":
			return login{}, nil
		}
		return login{env: environment{c.name: c.now}}, nil
	}
	ignores := func(string) bool { return c.ignored }
	s := restorer{
		request: Request{Launch: noted, Force: c.force, Command: c.command, Ignores: ignores},
		atHome:  shell,
		inCell:  shell,
		sources: []source{lazily(func() environment { return environmentFrom(shell) })},
	}

	err := s.restore()
	value, has := s.env[c.name]
	switch {
	case err != nil:
		return fmt.Sprint(err)
	case !has:
		return "unset"
	case slices.Contains(s.renewed, c.name):
		return "renewed: " + value
	}
	return "set: " + value
}

func TestWhatComesOfEachKindOfVariable(t *testing.T) {
	const plain, account = "MINE", "GH_TOKEN"
	row := func(want string, c variableCase) {
		t.Helper()
		if got := c.outcome(); !strings.HasPrefix(got, want) {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
	row("MINE would be different", variableCase{name: plain, now: "new"})
	row("MINE would be missing", variableCase{name: plain})
	row("unset", variableCase{name: plain, command: "mine"})
	row("set: old", variableCase{name: plain, command: "mine", stored: true})
	row("unset", variableCase{name: plain, ignored: true})
	row("unset", variableCase{name: plain, volatile: true})
	row("unset", variableCase{name: "BROWSER"})
	row("set: new", variableCase{name: plain, fromLogin: true, now: "new"})

	row("the login shell failed", variableCase{name: plain, fromLogin: true, shellFails: true})
	row("the login shell failed", variableCase{name: plain, command: "mine", shellFails: true})
	row("unset", variableCase{name: plain, command: "mine", shellFails: true, force: true})

	row("GH_TOKEN would be different", variableCase{name: account, fromLogin: true, now: "new"})
	row("GH_TOKEN would be missing", variableCase{name: account, volatile: true})
	row("GH_TOKEN would be different", variableCase{name: account, volatile: true, now: "new"})
	row("set: new", variableCase{name: account, volatile: true, ignored: true, now: "new"})
	row("renewed: new", variableCase{name: account, fromLogin: true, force: true, now: "new"})
	row("set: old", variableCase{name: account, fromLogin: true, force: true, now: "old"})
	row("set: old", variableCase{name: account, fromLogin: true, force: true, now: "new", stored: true})
	row("unset", variableCase{name: account, fromLogin: true, force: true})
	row("set: new", variableCase{name: account, force: true, now: "new"})

	row("MINE would be missing", variableCase{name: plain, wasEmpty: true})
	row("MINE would be missing", variableCase{name: plain, unread: true})
	row("unset", variableCase{name: plain, unread: true, ignored: true})
	row("unset", variableCase{name: "BROWSER", unread: true})
	row("unset", variableCase{name: "TMUX_PANE", unread: true})
}
