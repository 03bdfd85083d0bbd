//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// shareSession registers a cell that runs in cell a's tmux session.
func (c *cell) shareSession(role string) {
	c.Write("home/"+role+"/cell.yaml", fmt.Sprintf("role: %s\ntmux_session: a\n", role))
	c.Output("home/"+role, testenv.Binary(c.t), "init", "--register")
}

func TestCellsThatShareATmuxSessionAllComeBackAfterAReboot(t *testing.T) {
	c := newCell(t)
	claudetest.Trust(c.Machine, "home/a", "home/c", "home/d")
	c.launch().atRest()
	for role, how := range map[string]string{"c": "new-window", "d": "split-window"} {
		c.shareSession(role)
		line := clientLine(c.Machine, role, "hello", "--permission-mode", "default")
		c.server.Pane(c.server.Run(how, "-P", "-F", "#{pane_id}", "-t", "=a:", line)).WaitFor("· done")
	}
	conversations := func() (all []string) {
		for _, s := range c.liveSessions() {
			all = append(all, s.TmuxSession+" "+s.Cwd+" "+s.ID)
		}
		return slices.Sorted(slices.Values(all))
	}
	expect := func(state, action string, exit int) {
		t.Helper()
		all := c.verdicts(c.pass("--cell", "c", "--cell", "d", "--threshold", "1h"))
		differs := func(v verdict) bool { return v.State != state || v.Action != action || v.Exit != exit }
		if len(all) != 3 || slices.ContainsFunc(all, differs) {
			t.Fatalf("%+v", all)
		}
	}
	expect("idle", "none", 0)
	before := conversations()
	c.reboot()
	expect("dead", "respawn", 2)
	after := conversations()
	if !slices.Equal(after, before) {
		t.Errorf("got %q, want %q", after, before)
	}
}

func TestASiblingWithAnotherConfigDirectoryIsNoObstacle(t *testing.T) {
	c := newCell(t)
	claudetest.Trust(c.Machine, "home/a", "home/b")
	c.Write("work/.claude.json", c.Read("home/.claude.json"))
	c.launch().atRest()
	id := c.session().ID
	variable, line := "CLAUDE_CONFIG_DIR="+c.Path("work"), clientLine(c.Machine, "b", launchFlags...)
	sibling := c.server.Pane(c.server.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "=a:", "-e", variable, line))
	sibling.WaitFor("❯\u00a0")
	c.expect("idle", "none", 0, noWork...)
	c.kill()
	c.expect("dead", "respawn", 2)
	c.mustHaveResumed(id)
	if strings.Contains(sibling.Screen(), "client ended") {
		t.Error("the sibling was stopped")
	}
}

func TestATeammateInASplitPaneIsNoObstacle(t *testing.T) {
	const teammate = `{"description":"d","prompt":"p","name":"mate","subagent_type":"general-purpose"}`
	c := newCell(t, claudetest.Tool("Agent", json.RawMessage(teammate)))
	c.profile(append(c.api.Env(), "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")...)
	// A teammate's pane has the tmux server's environment.
	c.server.Start("desk", ".", "sleep 600")
	for _, variable := range c.api.Env() {
		name, value, _ := strings.Cut(variable, "=")
		c.server.Run("set-environment", "-g", name, value)
	}
	c.launch("--settings", `{"teammateMode":"tmux"}`).pane.WaitFor("@mate finished")
	panes := strings.Fields(c.server.Run("list-panes", "-t", "=a:", "-F", "#{pane_id}"))
	if len(panes) != 2 {
		t.Fatalf("panes: %q", panes)
	}
	c.api.Then(claudetest.Bash("echo $$ >tool; sleep 100"))
	c.say("next")
	c.tool()
	outlastThreshold()
	c.expect("in-tool", "none", 0)
	c.kill()
	c.expect("dead", "respawn", 2)
	c.mustCarryOn()
}

func TestLeftAloneFromAnotherPIDNamespace(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has pid namespaces")
	}
	c := running(t, claudetest.Hang)
	pass := c.pass()
	pass.Path = testenv.Need(t, "unshare")
	pass.Args = append([]string{pass.Path, "--pid", "--fork", "--mount-proc"}, pass.Args...)
	v := c.verdicts(pass)[0]
	if v.State != "unknown" || v.Action != "none" || v.Exit != 3 || len(c.liveSessions()) != 1 || !c.client.Alive() {
		t.Errorf("%+v", v)
	}
}
