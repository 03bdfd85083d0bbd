package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

// Each shell has the key in a file for interactive use and NOTE in one for logins.
// They print, ask a question, start tmux when outside it, and leave a daemon.
func TestEachLoginShell(t *testing.T) {
	const bourne = `printf 'hello \377'; read answer; [ -n "$TMUX" ] || exec tmux; (sleep 3 &); export ANTHROPIC_API_KEY=` + key + "\n"
	const note = "it's \"two\"\n$lines"
	for shell, files := range map[string]map[string]string{
		"bash": {".bashrc": "[[ $- = *i* ]] || return; " + bourne, ".bash_profile": `. ~/.bashrc; export NOTE="$(cat ~/note)"; umask 077; cd /`},
		"dash": {".profile": "case $- in *i*) " + bourne + `esac; export NOTE="$(cat ~/note)"; umask 077`},
		"zsh":  {".zshrc": "read -q 'x?Update?'; " + bourne, ".zprofile": `export NOTE="$(cat ~/note)"; umask 077; cd /`},
		"fish": {".local/share/fish/generated_completions/none": "", ".config/fish/config.fish": `status is-login; and set -gx NOTE (cat ~/note | string collect); umask 077
if status is-interactive; echo hello; read answer; set -q TMUX; or exec tmux; set -gx ANTHROPIC_API_KEY ` + key + "; end\n"},
		"tcsh": {".login": "setenv NOTE 'it'\\''s \"two\"\\\n$lines'\numask 077\n", ".tcshrc": `if (! $?prompt) exit
echo hello; set answer = "$<"
if (! $?TMUX) exec tmux
setenv ANTHROPIC_API_KEY ` + key + "\n"},
	} {
		t.Run(shell, func(t *testing.T) {
			c := newCell(t)
			c.Write("home/note", note)
			for name, text := range files {
				c.Write("home/"+name, text)
			}
			r := c.first("SHELL=" + testenv.Need(t, shell) + " ANTHROPIC_API_KEY=" + key + " claude")
			c.server.Run("set-environment", "-g", "STRAY", "1")
			back := c.respawn(r)
			c.mustHave(back, "ANTHROPIC_API_KEY="+key, "NOTE="+note, "STRAY", "TMUX_PANE="+back.pane.ID, "PWD="+r.Dir, "SWARPH_REPORT")
			testenv.MustSay(t, back.Getenv("TMUX"), c.server.Socket)
			if !back.Foreground || len(back.captured.Obstacles) > 0 {
				t.Errorf("got %+v", back)
			}
		})
	}
}

func TestStartUpFilesThatTakeOver(t *testing.T) {
	for name, rc := range map[string]string{
		"another shell": "exec /bin/sh",
		"a log":         "exec >~/log 2>&1",
		"the terminal":  "read -r answer </dev/tty",
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, "setsid")
			c := newCell(t)
			c.Write("home/log", "")
			c.bashrc("export ANTHROPIC_API_KEY=" + key + "; " + rc)
			c.mustHave(c.respawn(c.first("ANTHROPIC_API_KEY="+key+" claude")), "ANTHROPIC_API_KEY="+key)
			c.mustNotLeak(c.Read("home/log"))
		})
	}
}

func TestLoginShellThatGivesNothing(t *testing.T) {
	c := newCell(t)
	r := c.first("AWS_PROFILE=work claude")
	c.bashrc("exit")
	c.mustRefuse(r, "bash ends in its start-up files")
	c.bashrc("sleep 60")
	r.Deadline = 200 * time.Millisecond
	c.mustRefuse(r, "in time")
	r.Force = true
	c.mustHave(c.respawn(r), "AWS_PROFILE=work")
}

func TestARehearsalClearsWhatAKilledOneLeft(t *testing.T) {
	c := newCell(t)
	killed, running := c.Mkdir(c.Temp+"/swarph123"), c.Mkdir(c.Temp+"/swarph456")
	testenv.Must(t, os.Chtimes(killed, time.Time{}, time.Now().Add(-time.Hour)))
	c.prepare(c.first("claude"))
	if left, _ := filepath.Glob(c.Temp + "/swarph*"); !slices.Equal(left, []string{running}) {
		t.Errorf("left: %v", left)
	}
}

func TestUmaskComesFromTheLoginShell(t *testing.T) {
	c := newCell(t)
	c.bashrc("umask 027")
	r := c.first("claude")
	r.Command = "umask >~/umask; claude"
	c.respawn(r)
	testenv.MustSay(t, c.Read("home/umask"), "027")
}

func TestPaneNamesTheScriptUntilTheClientEnds(t *testing.T) {
	c := newCell(t)
	r := c.first("claude")
	back := c.respawn(r)
	pid, err := strconv.Atoi(c.server.Run("display-message", "-p", "-t", back.pane.ID, "#{pane_pid}"))
	testenv.Must(t, err)
	starting := func() bool {
		pane, _ := proc.ReadLaunch(pid)
		return slices.Contains(pane.Args, r.ScriptPath)
	}
	if !starting() {
		t.Error("the pane's process does not name the script")
	}
	testenv.Must(t, back.Signal(syscall.SIGKILL))
	testenv.Eventually(t, "the script has ended", func() bool { return !starting() })
	back.pane.Keys("echo $((6*7))x", "Enter")
	back.pane.WaitFor("42x")
}

func TestKeyThatOnlyTheTmuxServerHas(t *testing.T) {
	const variable = "ANTHROPIC_API_KEY=" + key + ` "$x' é`
	c := newCell(t, variable)
	r := c.first("claude")
	c.mustHave(c.respawn(r), variable)

	// The server may end with the old client, after the rehearsal.
	plan := c.prepare(r)
	if !slices.Equal(plan.ServerEnv, []string{variable}) {
		t.Errorf("the next server would get %q", plan.ServerEnv)
	}
	c.server.Run("set-environment", "-gu", "ANTHROPIC_API_KEY")
	c.mustRefuse(r, "ANTHROPIC_API_KEY would be missing")
	pane := c.server.Start("late", ".", strings.Join([]string{"/bin/sh", r.ScriptPath, "; sleep 60"}, " "))
	pane.WaitFor("ANTHROPIC_API_KEY: has gone")
}

func TestTheTmuxServersOtherVariablesComeBackToo(t *testing.T) {
	c := newCell(t, "DATABASE_URL=postgres://me:word@db", "LINEAR_API_KEY="+key)
	r := c.first("claude")
	c.mustHave(c.respawn(r), "DATABASE_URL=postgres://me:word@db", "LINEAR_API_KEY="+key)
	if stored := fmt.Sprint(r.Launch, string(c.prepare(r).Script)); strings.Contains(stored, "me:word") || strings.Contains(stored, key) {
		t.Errorf("a value was stored: %s", stored)
	}
	c.server.Run("set-environment", "-gu", "LINEAR_API_KEY")
	c.mustRefuse(r, "LINEAR_API_KEY would be missing")
}
