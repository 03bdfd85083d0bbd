package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

// Each shell has the key in a file for interactive use and NOTE in one for logins.
// They print, ask a question, start tmux when outside it, and leave a daemon.
func TestEachLoginShell(t *testing.T) {
	const (
		note   = "it's \"two\"\n$lines"
		bourne = `printf 'hello \377'; read answer; [ -n "$TMUX" ] || exec tmux; (sleep 3 &); set -C
export ANTHROPIC_API_KEY=` + key + "\n"
		bourneLogin = `export NOTE="$(cat ~/note)"; umask 077; cd /`
		fish        = `status is-login; and set -gx NOTE (cat ~/note | string collect); umask 077
if status is-interactive; echo hello; read answer; set -q TMUX; or exec tmux
set -gx ANTHROPIC_API_KEY ` + key + "; end\n"
		tcshrc = `if (! $?prompt) exit
echo hello; set answer = "$<"; set noclobber
if (! $?TMUX) exec tmux
setenv ANTHROPIC_API_KEY ` + key + "\n"
	)
	for shell, files := range map[string]map[string]string{
		"bash": {".bashrc": "[[ $- = *i* ]] || return; " + bourne, ".bash_profile": ". ~/.bashrc; " + bourneLogin},
		"dash": {".profile": "case $- in *i*) " + bourne + "esac; " + bourneLogin},
		"zsh":  {".zshrc": "read -q 'x?Update?'; " + bourne, ".zprofile": bourneLogin},
		"fish": {".local/share/fish/generated_completions/none": "", ".config/fish/config.fish": fish},
		"tcsh": {".login": "setenv NOTE 'it'\\''s \"two\"\\\n$lines'\numask 077\n", ".tcshrc": tcshrc},
	} {
		t.Run(shell, func(t *testing.T) {
			c := newCell(t)
			c.Write("home/note", note)
			for name, text := range files {
				c.Write("home/"+name, text)
			}
			r := c.firstUnder("env", "SHELL="+testenv.Need(t, shell), "ANTHROPIC_API_KEY="+key, "NOTE="+note, "claude")
			c.crash()
			r.Launch.Umask = "" // As on macOS.
			r = c.respawn(r)
			c.mustHave("ANTHROPIC_API_KEY="+key, "NOTE="+note, "SWARPH_PIPE")
			testenv.MustSay(t, c.last.Getenv("TMUX"), c.server.Socket)
			if !c.last.Foreground || r.Launch.Umask != "0077" && r.Launch.Umask != "" {
				t.Errorf("got %+v, with umask %s", c.last.Process, r.Launch.Umask)
			}
		})
	}
}

func TestAZshenvThatMovesTheOtherStartUpFilesIsStillRead(t *testing.T) {
	c := newCell(t)
	zsh := testenv.Need(t, "zsh")
	c.Write("home/.config/zsh/.zshrc", "")
	c.Write("home/.zshenv", "export ZDOTDIR=~/.config/zsh ANTHROPIC_API_KEY="+key+"\n")
	r := c.firstUnder("env", "SHELL="+zsh, zsh, "-l", "-i", "-c", "~/bin/claude; exec sleep 300")
	c.reboot()
	c.respawn(r)
	c.mustHave("ANTHROPIC_API_KEY="+key, "ZDOTDIR="+c.Path("home/.config/zsh"))
}

func TestAClientThatWasGivenAnotherShellGetsTheKeyFromTheUsersOwn(t *testing.T) {
	if filepath.Base(usersShell(t.Context(), time.Minute)) != "bash" {
		t.Skip("this user's own shell is not bash")
	}
	c := newCell(t)
	dash := testenv.Need(t, "dash")
	c.Write("home/.profile", "")
	c.Write("home/.bash_profile", "export ANTHROPIC_API_KEY="+key+"\n")
	r := c.first("SHELL=" + dash + " ~/bin/claude")
	c.reboot()
	c.respawn(r)
	c.mustHave("ANTHROPIC_API_KEY="+key, "SHELL="+dash)
}

func TestStartUpFilesThatTakeOver(t *testing.T) {
	for name, rc := range map[string]string{
		"another shell": "exec /bin/sh",
		"a subshell":    "/bin/sh",
		"a log":         "exec >~/log 2>&1",
		"the terminal":  "read -r answer </dev/tty",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t)
			c.Write("home/log", "")
			r := c.first("ANTHROPIC_API_KEY=" + key + " claude")
			c.reboot()
			c.bashrc("export ANTHROPIC_API_KEY=" + key + "; " + rc)
			c.respawn(r)
			c.mustHave("ANTHROPIC_API_KEY=" + key)
			c.mustNotLeak(c.Read("home/log"))
		})
	}
}

func TestALoginShellThatGivesNothing(t *testing.T) {
	c := newCell(t)
	c.bashrc("export ANTHROPIC_API_KEY=" + key)
	r := c.first("AWS_PROFILE=work claude")
	c.reboot()
	c.bashrc("exit")
	c.mustRefuse(r, "bash ends in its start-up files")
	c.bashrc("sleep 60")
	r.Deadline = 200 * time.Millisecond
	c.mustRefuse(r, "in time")
	c.bashrc("exit")
	r.Deadline, r.Force = time.Minute, true
	c.respawn(r)
	c.mustHave("AWS_PROFILE=work")
}

func TestManyCellsShareTheLoginShellsRuns(t *testing.T) {
	c := newCell(t)
	const counted = "echo >>~/runs; export EDITOR=vi ANTHROPIC_API_KEY=" + key
	c.bashrc(counted)
	r := c.first("EDITOR=ed claude")
	for rc, want := range map[string]int{counted: 2, "echo >>~/runs; exit": 1} {
		c.bashrc(rc)
		c.Write("home/runs", "")
		r = c.inNewPass(r)
		var cells sync.WaitGroup
		for range 30 {
			cells.Go(func() { Compare(t.Context(), r) })
		}
		cells.Wait()
		if runs := strings.Count(c.Read("home/runs"), "\n"); runs != want {
			t.Errorf("%s: the login shell ran %d times, want %d", rc, runs, want)
		}
	}
}

func TestARunOfTheLoginShellClearsWhatAKilledOneLeft(t *testing.T) {
	c := newCell(t)
	killed, running := c.Mkdir(c.Temp+"/swarph123"), c.Mkdir(c.Temp+"/swarph456")
	testenv.Must(t, os.Chtimes(killed, time.Time{}, time.Now().Add(-time.Hour)))
	c.first("claude")
	if left, _ := filepath.Glob(c.Temp + "/swarph*"); !slices.Equal(left, []string{running}) {
		t.Errorf("left: %v", left)
	}
}
