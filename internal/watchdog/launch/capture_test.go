package launch

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

func TestConfinedOrWrappedIsNeverStartedBare(t *testing.T) {
	for line, want := range map[string]string{
		"setpriv --no-new-privs claude":                 "ran confined (no_new_privs)",
		"unshare --map-root-user --net claude":          "its own net namespace, its own user namespace",
		"timeout --foreground 300 claude":               "ran under timeout",
		"sh ../wrap":                                    "ran under wrap",
		"bash -o pipefail -e ../wrap":                   "ran under wrap",
		"env ../wrap":                                   "ran under wrap",
		`env claude --settings '{"env":{"A":"other"}}'`: "a secret in --settings",
	} {
		t.Run(line, func(t *testing.T) {
			c := newCell(t)
			program := strings.Fields(line)[0]
			testenv.Need(t, program)
			if program == "unshare" && testenv.Run(t, c.Command(".", program, "--map-root-user", "true")).Code != 0 {
				testenv.Missing(t, "user namespaces are switched off")
			}
			c.Script("home/wrap", "claude; :")
			r := c.first(line)
			testenv.MustSay(t, fmt.Sprint(Check(r)), want)
			c.mustRefuse(r, want, "watchdog: {command: ...}")
			r.Command = line
			// The mark stays, in case the command is taken away again.
			testenv.MustSay(t, fmt.Sprint(c.respawn(r).Launch.Obstacles), want)
		})
	}
}

func TestOrdinaryClientsAreNotFlagged(t *testing.T) {
	for _, line := range []string{
		"exec claude",
		"bash --rcfile /dev/null -ic 'claude; :'",
		"sh -c 'claude; :'",
		"../shim",
		"node ../cli-wrapper.cjs",
	} {
		t.Run(line, func(t *testing.T) {
			c := newCell(t)
			if script, isNode := strings.CutPrefix(line, "node"); isNode {
				line = testenv.Need(t, "node") + script
			}
			c.Script("home/shim", "exec claude")
			c.Write("home/cli-wrapper.cjs", `require("child_process").spawnSync("claude", {stdio: "inherit"})`)
			testenv.Must(t, Check(c.first(line)))
		})
	}
}

func TestLimitsOfTheWholeServerAreNotTheClients(t *testing.T) {
	c := newCell(t)
	c.Output(".", testenv.Need(t, "setpriv"), "--no-new-privs",
		"tmux", "-S", c.server.Socket, "-f", "/dev/null", "new-session", "-d", "sleep 300")
	testenv.Must(t, Check(c.first("claude")))
}

// The parent is stopped, so the killed client stays as the kernel leaves it: with a pid,
// and with no arguments, environment or root directory.
func TestAReadingOfADyingClientIsThrownAway(t *testing.T) {
	c := newCell(t)
	c.first("sh -c 'claude; :'")
	table, err := proc.ReadTable()
	testenv.Must(t, err)
	parent := table[c.last.Parent]
	testenv.Must(t, parent.Signal(syscall.SIGSTOP))
	defer func() { _ = parent.Signal(syscall.SIGKILL) }()
	testenv.Must(t, c.last.Signal(syscall.SIGKILL))
	for alive := true; alive; {
		alive = c.last.Alive()
		noted, err := Capture(c.last.ID, table, c.Path("home/a"))
		isWhole := err == nil && alive && len(noted.Obstacles) == 0 && filepath.Base(noted.Program[0]) == "claude"
		if !isWhole && !errors.Is(err, ErrNotWhole) {
			t.Fatalf("got %+v, %v", noted, err)
		}
	}
}

func TestSecretsInFlagsAreNotKept(t *testing.T) {
	c := newCell(t)
	r := c.first("ANTHROPIC_AUTH_TOKEN=" + key + ` claude --append-system-prompt 'use ` + key + `'` +
		` --settings='{"model":"opus"}' --mcp-config a.json '{"mcpServers":{"x":{"headers":{"X":"y"}}}}'`)
	testenv.MustSay(t, fmt.Sprint(Check(r)), "--append-system-prompt", "--mcp-config")
	r.Force = true
	c.respawn(r)
	c.mustRun(`--settings={"model":"opus"}`)
}
