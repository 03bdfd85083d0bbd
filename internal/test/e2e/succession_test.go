//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// openWindow runs a shell line in a new window of the cell's tmux session.
func (c *cell) openWindow(line string) testenv.Pane {
	return c.server.Pane(c.server.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "=a:", line))
}

// awaitOnlyClient waits until one client is live and has come to rest, and takes it for the cell's.
func (c *cell) awaitOnlyClient() {
	c.t.Helper()
	testenv.Eventually(c.t, "one new client is idle", func() bool {
		live := c.liveSessions()
		for pid, session := range live {
			if len(live) == 1 && pid != c.client.PID && session.Status == claude.Idle {
				p, _ := proc.Find(pid)
				c.client = p.ID
				return true
			}
		}
		return false
	})
}

func TestALoopsBlankClientIsNoSuccessfulRespawn(t *testing.T) {
	c := newCell(t, claudetest.Hang)
	client := command.Join(append([]string{claudetest.Program(c.Machine)}, launchFlags...)...)
	c.pane = c.server.Start("a", "home/a", ". ~/.profile; cd ~/a; for i in 1 2; do "+client+"; sleep 2; done")
	c.awaitOnlyClient()
	c.pane.WaitFor("❯\u00a0")
	c.say("first prompt")
	c.midTurn()
	id := c.session().ID

	c.next("stalled", "ping", "--no-interrupt")
	outlastThreshold()
	v := c.expect("stalled", "respawn", 4, "--no-interrupt")
	testenv.MustSay(t, v.Error, "another conversation")
	c.awaitOnlyClient()
	c.expect("idle", "none", 0, noWork...)
	c.mustHaveNoticed("displaced")
	testenv.MustSay(t, c.Read("home/messages"), "claude --resume "+id)
}

func TestAConversationResumedByHandIsToldOnceToCarryOn(t *testing.T) {
	for name, end := range map[string]func(*cell){
		"seen dead first": func(c *cell) {
			c.kill()
			c.expect("dead", "none", 2, "--no-respawn")
		},
		"between two passes": func(c *cell) {
			// On a real machine, the next client to start clears a crashed one's file.
			c.kill()
			testenv.Must(c.t, os.Remove(c.Path(fmt.Sprintf("home/.claude/sessions/%d.json", c.client.PID))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t, claudetest.Bash("echo $$ >tool; sleep 20")).withSessionEvents().launch()
			c.tool()
			c.waitUntil("the call is on disk", func(x claude.Exchange) bool { return x.Open.Name == "Bash" })
			end(c)
			c.pane = c.openWindow(clientLine(c.Machine, "a", "--continue"))
			c.awaitOnlyClient()
			c.pane.WaitFor("❯\u00a0")

			c.expect("idle", "wake", 1, "--threshold", "1h")
			testenv.MustSay(t, c.mustHear(1), "Bash call was cut short")
			c.atRest()
			c.expect("idle", "none", 0, "--threshold", "1h")
		})
	}
}

func TestQueuedMessagesStayOffTheCommandLine(t *testing.T) {
	const secret = "the password is hunter2"
	c := running(t, claudetest.Hang)
	c.midTurn()
	id := c.session().ID
	c.say(secret)
	testenv.Eventually(t, "it is queued", func() bool {
		return len(claude.Undelivered(c.Path("home/.claude"), id)) == 1
	})
	c.kill()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)

	transcript, err := claude.FindTranscript(c.Path("home/.claude"), id)
	testenv.Must(t, err)
	testenv.MustSay(t, c.mustCarryOn(), "queued 1 message", transcript)
	testenv.MustSay(t, c.Read(transcript), `"operation":"enqueue"`, secret)
	started, err := proc.ReadLaunch(c.client.PID)
	testenv.Must(t, err)
	stored := c.Output(".", "/bin/sh", "-c", "find home/.swarph -type f -exec cat {} +")
	if strings.Contains(strings.Join(started.Args, " ")+stored, "hunter2") {
		t.Errorf("the message is in swarph's files, or in %q", started.Args)
	}
}

func TestThePromptNamesDaemonsAndACallThatNeverRan(t *testing.T) {
	c := running(t, claudetest.Bash("nohup sleep 300 >/dev/null 2>&1 & echo $! >tool"),
		claudetest.Tool("Write", json.RawMessage(`{"file_path":"new.txt","content":"x"}`)))
	daemon := c.tool()
	c.waitFor(claude.Waiting)
	c.waitUntil("the call is on disk", func(x claude.Exchange) bool { return x.Open.Name == "Write" })
	c.kill()
	c.expect("dead", "respawn", 2)
	prompt := c.mustCarryOn()
	testenv.MustSay(t, prompt, "Write call was still waiting for permission", fmt.Sprintf("sleep (pid %d)", daemon.PID))
	if strings.Contains(prompt, "in part") || daemon.Alive() {
		t.Errorf("the daemon lives: %v; it was told: %s", daemon.Alive(), prompt)
	}
}

func TestAClientSuspendedInAPersonsShellGetsANotice(t *testing.T) {
	c := newCell(t)
	c.pane = c.server.Start("a", "home/a", ". ~/.profile; cd ~/a; exec bash --norc -i")
	c.pane.Keys(command.Join(append([]string{claudetest.Program(c.Machine)}, launchFlags...)...), "Enter")
	c.awaitOnlyClient()
	c.pane.WaitFor("❯\u00a0")
	c.check("--threshold", "1h")
	c.pane.Keys("C-z")
	c.pane.WaitFor("Stopped")
	c.leftAlone("blocked")
	c.mustHaveNoticed("blocked")
	testenv.MustSay(t, c.Read("home/messages"), "suspended", "fg")
}

// restoreAtServerStart does as tmux-continuum and tmux-resurrect do: a moment after a server
// starts, it runs a client in a window of its own.
func (c *cell) restoreAtServerStart(after string, args ...string) {
	restore := c.Script("restore", after+"; tmux new-session -d -s a 2>/dev/null; "+
		"tmux new-window -t =a: "+command.Quote(clientLine(c.Machine, "a", args...)))
	c.Write("home/.tmux.conf", "run-shell -b "+restore+"\n")
}

func TestARestoreBesideARespawnLeavesOneWriter(t *testing.T) {
	for name, after := range map[string]string{"the restore is first": ":", "the respawn is first": "sleep 2"} {
		t.Run(name, func(t *testing.T) {
			c := running(t, claudetest.Hang)
			c.midTurn()
			id := c.session().ID
			c.reboot()
			c.restoreAtServerStart(after, "--resume", id)

			c.expect("dead", "respawn", 2)
			c.mustHaveResumed(id)
			c.mustCarryOn()
			c.atRest()
			c.expect("idle", "none", 0, noWork...)
			c.mustHaveNoticed("respawned")
		})
	}
}

func TestAConversationResumedWithOtherVariablesIsNotToldToCarryOn(t *testing.T) {
	c := newCell(t, claudetest.Hang)
	c.pane = c.server.Start("a", "home/a", "export DRY_RUN=1; "+clientLine(c.Machine, "a", "first prompt"))
	c.waitForRequests(1)
	for pid := range c.liveSessions() {
		p, _ := proc.Find(pid)
		c.client = p.ID
	}
	c.midTurn()
	c.check("--threshold", "1h")
	c.kill()
	c.openWindow(clientLine(c.Machine, "a", "--continue")).WaitFor("❯\u00a0")
	c.awaitOnlyClient()

	c.leftAlone("idle", noWork...)
	c.mustHaveNoticed("blocked")
	testenv.MustSay(t, c.Read("home/messages"), "differs in DRY_RUN")
}
