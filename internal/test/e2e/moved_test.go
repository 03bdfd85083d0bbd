//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// movedDir is where the cell's conversation goes with /cd.
const movedDir = "home/some other's"

// afterCd returns a cell whose conversation has been taken to movedDir.
func afterCd(t *testing.T) *cell {
	c := newCell(t)
	c.Mkdir(movedDir)
	claudetest.Trust(c.Machine, "home/a", movedDir)
	c.launch().atRest()
	c.say("/cd ../some other's")
	c.pane.WaitFor("Moved to")
	c.check(noWork...)
	return c
}

// killInTurn kills the client in its second turn. When it carries on, it will write its
// directory to ~/where.
func (c *cell) killInTurn() (conversation string) {
	c.t.Helper()
	c.api.Then(claudetest.Hang, claudetest.Bash("pwd >~/where"))
	c.say("next")
	c.waitForRequests(2)
	c.midTurn()
	c.waitFor(claude.Busy)
	conversation = c.session().ID
	c.kill()
	return conversation
}

func (c *cell) waitForMove() {
	c.t.Helper()
	testenv.Eventually(c.t, "it has moved", func() bool { return c.session().Cwd == c.Path(movedDir) })
}

func (c *cell) mustCarryOnIn(dir string) {
	c.t.Helper()
	c.waitForRequests(4)
	if got := c.Read("home/where"); got != c.Path(dir)+"\n" {
		c.t.Fatalf("it carried on in %s", got)
	}
}

func TestAfterCdACellCarriesOnWhereItWas(t *testing.T) {
	c := afterCd(t)
	conversation := c.killInTurn()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(conversation)
	c.waitForMove()
	c.next("idle", "wake", noWork...)
	c.mustCarryOnIn(movedDir)
	c.atRest()
	c.expect("idle", "none", 0, noWork...)
	c.mustHaveNoticed("respawned")

	c.Swarph(".", "stop", "a", "--force")
	withPrompt := c.Swarph(".", "start", "a", "--prompt", "go on")
	if withPrompt.Code == 0 || !strings.Contains(withPrompt.Stderr, "without --prompt") {
		t.Fatalf("%+v", withPrompt)
	}
	c.Swarph(".", "start", "a")
	c.mustHaveResumed(conversation)
	c.waitForMove()
	c.mustBeIdle(4)
}

func TestAClientThatUsesCdBeforeAnyPassSeesItIsStillTheCells(t *testing.T) {
	c := afterCd(t)
	conversation := c.killInTurn()
	c.pane, c.client = c.start("by hand", append([]string{"--resume", conversation}, launchFlags...)...)
	c.say("/cd ../some other's")
	c.waitForMove()
	c.next("idle", "wake", noWork...)
	c.mustCarryOnIn(movedDir)
}

func TestACellThatCannotGoBackIsNotToldToCarryOn(t *testing.T) {
	c := afterCd(t)
	conversation := c.killInTurn()
	testenv.Must(t, os.RemoveAll(c.Path(movedDir)))
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(conversation)
	outlastThreshold()
	c.expect("idle", "none", 0)
	c.mustBeIdle(2)
	c.mustHaveNoticed("respawned", "blocked")
}

func TestACellInItsOwnWorktreeCarriesOnAtOnce(t *testing.T) {
	c := newCell(t)
	c.Output("home/a", "git", "init", "-q")
	c.Output("home/a", "git", "-c", "user.name=a", "-c", "user.email=a@example.com",
		"commit", "-q", "--allow-empty", "-m", "Begin")
	c.launch("--worktree", "side").atRest()
	c.killInTurn()
	c.expect("dead", "respawn", 2)
	c.mustCarryOn()
	c.mustCarryOnIn("home/a/.claude/worktrees/side")
}
