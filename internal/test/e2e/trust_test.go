//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// trustQuestion is in the dialog about the client's own directory, and in that about an added one.
const trustQuestion = "code.claude.com/docs/en/permissions"

// asksForTrust waits until a new client shows either its prompt or that dialog.
func asksForTrust(t *testing.T, pane testenv.Pane) (asks bool) {
	t.Helper()
	testenv.Eventually(t, "the client is up, or asks", func() bool {
		screen := pane.Screen()
		asks = strings.Contains(screen, trustQuestion)
		return asks || strings.Contains(screen, "mode on")
	})
	return asks
}

func TestTrustAgreesWithTheClient(t *testing.T) {
	const layout = `mkdir -p src/plain src/repo/sub; ln -s src/plain link; cd src/repo; git init -q
		git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Begin
		git worktree add -q ~/tree`
	for name, k := range map[string]struct {
		trusted, added string
		asks           bool
	}{
		"another directory":             {"home/b", "home/src/plain", true},
		"below a trusted one":           {"home/src", "home/src/plain", false},
		"through a link":                {"home/src/plain", "home/link", false},
		"a repository below":            {"home/src", "home/src/repo/sub", true},
		"inside a trusted repository":   {"home/src/repo", "home/src/repo/sub", false},
		"a worktree outside it":         {"home/src/repo", "home/tree", false},
		"a directory that is not there": {"home/b", "home/gone", false},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t)
			c.Output("home", "/bin/sh", "-ec", layout)
			claudetest.Trust(c.Machine, "home/a", k.trusted)
			doubted := claude.ReadTrust(claude.TrustPath(c.Getenv)).Doubts(c.Path(k.added))
			pane := c.server.Start("a", "home/a", clientLine(c.Machine, "a", "--add-dir", c.Path(k.added)))
			if asks := asksForTrust(t, pane); asks != k.asks || doubted != k.asks {
				t.Errorf("the client asks: %t; we doubt: %t", asks, doubted)
			}
		})
	}
}

func (c *cell) status() gjson.Result {
	return gjson.Get(c.Swarph(".", "status", "a", "--json").Stdout, "cells.0")
}

func (c *cell) mustBeProtected() {
	c.t.Helper()
	if status := c.status(); !status.Get("protected").Bool() {
		c.t.Fatal(status)
	}
}

func TestACellThatWouldWaitForTrustIsNotProtected(t *testing.T) {
	c := newCell(t)
	c.Output("home/a", c.Path("swarph"), "init", "--register")
	c.Mkdir(movedDir)
	dirs := []string{"home/a", "home/b", movedDir}
	claudetest.Trust(c.Machine, dirs...)
	c.launch("--add-dir", "../b").atRest()
	c.say("/cd ../some other's")
	c.waitForMove()
	c.check(noWork...)
	conversation := c.session().ID
	c.kill()
	c.mustBeProtected()

	// The client keeps no record of some answers, such as one about an added directory.
	for i, dir := range dirs {
		claudetest.Trust(c.Machine, slices.Delete(slices.Clone(dirs), i, i+1)...)
		testenv.MustSay(t, c.status().Get("obstacles.0.kind").Str, "untrusted")
		testenv.MustSay(t, c.Swarph(".", "doctor").Stdout, "a is not protected", "you trust "+c.Path(dir))
	}

	// A new client is not given a directory that was removed in the session, and so does not ask about it.
	claudetest.Trust(c.Machine, "home/a", movedDir)
	transcript, err := claude.FindTranscript(c.Path("home/.claude"), conversation)
	testenv.Must(t, err)
	said, err := os.ReadFile(transcript)
	testenv.Must(t, err)
	testenv.Write(t, transcript, string(said)+`{"type":"system","content":"<command-name>/permissions</command-name>"}
{"type":"system","content":"<local-command-stdout>Removed directory `+c.Path("home/b")+` from workspace"}
`)
	c.mustBeProtected()
}

// addDir adds a directory that is trusted, for this session.
func (c *cell) addDir(dir string) {
	c.t.Helper()
	c.say("/add-dir " + c.Path(dir))
	c.confirm("Yes, for this session", "Added "+c.Path(dir))
}

// confirm presses Enter at a dialog. The client ignores a key that comes too soon after one opens.
func (c *cell) confirm(dialog, outcome string) {
	c.t.Helper()
	c.pane.WaitFor(dialog)
	testenv.Eventually(c.t, "the pane shows "+outcome, func() bool {
		screen := c.pane.Screen()
		if strings.Contains(screen, dialog) {
			c.pane.Keys("Enter")
		}
		return strings.Contains(screen, outcome)
	})
}

func TestADirectoryAddedForTheSessionComesBack(t *testing.T) {
	const lasting, passing = "home/x y", "home/z"
	c := newCell(t)
	c.Mkdir(lasting)
	c.Mkdir(passing)
	claudetest.Trust(c.Machine, "home/a", lasting, passing)
	c.launch().atRest()
	c.addDir(lasting)
	c.addDir(passing)
	c.killInTurn()
	claudetest.Trust(c.Machine, "home/a", lasting)

	c.expect("dead", "respawn", 2)
	c.mustCarryOn()
	c.awaitOnlyClient()
	started, err := proc.ReadLaunch(c.client.PID)
	testenv.Must(t, err)
	got := claude.LaunchedDirs(claude.ParseFlags(started.Args[1:]), c.Path("home/a"), c.Home)
	if want := []string{c.Path("home/a"), c.Path(lasting)}; !slices.Equal(got, want) {
		t.Errorf("it came back with %q, want %q", got, want)
	}
	testenv.MustSay(t, c.Read("home/messages"), "comes back without "+c.Path(passing))
	c.mustBeProtected()
}
