package launch

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

const (
	production = "export DATABASE_URL=postgres://db/prod"
	scratch    = "DATABASE_URL=postgres://me:" + key + "@localhost/scratch"
)

func TestARunningWatchdogBringsEveryVariableBack(t *testing.T) {
	c := newCell(t)
	c.memory = &Memory{}
	c.bashrc(production + " UNWANTED=1")
	r := c.first(`f() { :; }; export -f f; unset UNWANTED; umask 027; env ` + scratch +
		` DRY_RUN=1 EMPTY= odd.name=x BYTES=$'\xff\n"' EDITOR=$'\xfe' LARGE=$(seq 20000 | tr -d '\n') claude`)
	old := c.last
	c.server.Run("set-environment", "-g", "STRAY", "1")
	for range 3 {
		c.crash()
		r = c.respawn(r)
		c.mustEqual(old)
	}
	c.mustHave(scratch, "UNWANTED", "STRAY", "TMUX_PANE="+c.last.pane.ID, "PWD="+r.Dir)
	if r.Launch.Umask != old.noted.Umask {
		t.Errorf("the umask was %s, and is %s", old.noted.Umask, r.Launch.Umask)
	}

	// A broken profile loses nothing either.
	c.bashrc("exit")
	c.crash()
	c.respawn(r)
	c.mustEqual(old)
}

func TestAfterARebootItIsTheSameOrNothing(t *testing.T) {
	c := newCell(t)
	c.memory = &Memory{}
	c.bashrc(production)
	r := c.first(scratch + " SOME_TOKEN=" + key + " DRY_RUN=1 claude")
	old := c.last
	const cause = "DATABASE_URL would be different, and SOME_TOKEN would be missing"
	c.mustForecast(r, "", cause)
	c.crash()
	r = c.respawn(r)
	c.mustForecast(r, "", cause)
	c.reboot()
	c.mustRefuse(r, cause, "ignore_env")

	typed := r
	typed.Environ = append(typed.Environ, scratch, "SOME_TOKEN="+key, "STRAY=1")
	c.respawn(typed)
	c.mustEqual(old)
	c.reboot()

	r.Ignores = func(name string) bool { return name == "DATABASE_URL" }
	c.bashrc(production + " SOME_TOKEN=" + key)
	c.respawn(r)
	c.mustHave("DATABASE_URL=postgres://db/prod", "SOME_TOKEN="+key, "DRY_RUN=1")
}

func TestUnderCronAValueThatOnlyTheClientHasIsKnownBeforehand(t *testing.T) {
	c := newCell(t)
	r := c.first("SOME_TOKEN=" + key + " claude")
	testenv.MustSay(t, fmt.Sprint(CheckWithoutMemory(r)), "a crash would lose SOME_TOKEN")
	c.mustForecast(r, "SOME_TOKEN would be missing", "SOME_TOKEN would be missing")

	// A hung client still has it, and from then on so has swarph's own pane.
	r = c.respawn(r)
	testenv.Must(t, CheckWithoutMemory(r))
	c.mustForecast(r, "", "SOME_TOKEN would be missing")
	c.crash()
	c.respawn(r)
	c.mustHave("SOME_TOKEN=" + key)

	r = c.first("SOME_TOKEN=" + key + " claude")
	c.bashrc("export SOME_TOKEN=" + key)
	r.Launch = Reconsider(t.Context(), c.inNewPass(r))
	testenv.Must(t, CheckWithoutMemory(r))
}

func TestAKeyThatOnlyTheTmuxServerHas(t *testing.T) {
	c := newCell(t)
	c.server.Start("other", ".", "sleep 300")
	const value = key + ` "$x' é`
	c.server.Run("set-environment", "-g", "ANTHROPIC_API_KEY", value)
	r := c.firstUnder("claude", "--verbose")
	testenv.Must(t, CheckWithoutMemory(r))
	c.crash()
	c.respawn(r)
	c.mustHave("ANTHROPIC_API_KEY=" + value)
}

func TestAServerThatEndsWithItsClientIsNoSource(t *testing.T) {
	c := newCell(t, "ANTHROPIC_API_KEY="+key)
	r := c.firstUnder("claude", "--verbose")
	testenv.MustSay(t, fmt.Sprint(CheckWithoutMemory(r)), "ANTHROPIC_API_KEY")
}

func TestTheProfilesOwnVariablesFollowItButNoAccountDoes(t *testing.T) {
	c := newCell(t)
	const volatile = ` SESSION_TOKEN=$(cat /dev/urandom | od -An -N8 -tx8)`
	c.bashrc("export EDITOR=vi SOME_TOKEN=old-one GONE=1 AWS_PROFILE=work ANTHROPIC_API_KEY=" + key + volatile)
	r := c.first("claude")
	for _, editor := range []string{"ed", "nano"} {
		c.mustForecast(r, "", "")
		old := c.last
		c.reboot()
		c.bashrc("export EDITOR=" + editor + " SOME_TOKEN=new-one AWS_PROFILE=home ANTHROPIC_API_KEY=" + key +
			" CLAUDE_CODE_USE_VERTEX=1 CLAUDE_CONFIG_DIR=/other" + volatile)
		r = c.respawn(r)
		c.mustHave("EDITOR="+editor, "SOME_TOKEN=new-one", "GONE", "AWS_PROFILE=work")
		c.mustHave("CLAUDE_CODE_USE_VERTEX", "CLAUDE_CONFIG_DIR")
		if fresh := c.last.Getenv("SESSION_TOKEN"); fresh == "" || fresh == old.Getenv("SESSION_TOKEN") {
			t.Errorf("SESSION_TOKEN is %q", fresh)
		}
	}
}

func TestAnAccountSetByHandOutlastsAProfileThatMakesANewKeyEachTime(t *testing.T) {
	c := newCell(t)
	c.memory = &Memory{}
	c.bashrc("export AWS_ACCESS_KEY_ID=production-$$")
	r := c.first("AWS_ACCESS_KEY_ID=" + key + " claude")
	c.mustForecast(r, "", "AWS_ACCESS_KEY_ID would be different")
	c.crash()
	c.respawn(r)
	c.mustHave("AWS_ACCESS_KEY_ID=" + key)
}

func TestAProfileWhoseVaultIsLockedEmptiesNoVariable(t *testing.T) {
	c := newCell(t)
	c.memory = &Memory{}
	vault := c.Write("home/vault", key)
	c.bashrc("export NPM_TOKEN=$(cat ~/vault)")
	r := c.first("claude")
	testenv.Must(t, os.Remove(vault))
	c.crash()
	r = c.respawn(r)
	c.mustHave("NPM_TOKEN=" + key)
	c.reboot()
	c.mustRefuse(r, "NPM_TOKEN would be different")
}

func TestASandboxThatARebootHasClearedIsStillTheCells(t *testing.T) {
	c := newCell(t)
	sandbox := c.Mkdir("sandbox")
	r := c.first("XDG_CONFIG_HOME=" + sandbox + " claude")
	c.reboot()
	testenv.Must(t, os.Remove(sandbox))
	c.respawn(r)
	c.mustHave("XDG_CONFIG_HOME=" + sandbox)
}

func TestARotatedKeyIsTakenOnlyByForce(t *testing.T) {
	c := newCell(t)
	c.bashrc(production + " ANTHROPIC_API_KEY=" + key)
	r := c.first(scratch + " claude")
	c.bashrc(production + " ANTHROPIC_API_KEY=rotated")
	c.respawn(r)
	c.mustHave("ANTHROPIC_API_KEY=" + key)

	// Force is also given for a turn that has hung, so what was set by hand must stay.
	r.Force = true
	c.respawn(r)
	c.mustHave("ANTHROPIC_API_KEY=rotated", scratch)

	c.reboot()
	r.Force = false
	c.bashrc(production + " ANTHROPIC_AUTH_TOKEN=renamed")
	c.mustRefuse(r, "ANTHROPIC_API_KEY would be missing")
	r.Force = true
	c.respawn(r)
	c.mustHave("ANTHROPIC_AUTH_TOKEN=renamed", "ANTHROPIC_API_KEY")
}

func TestDirenvNeedsNoConfiguration(t *testing.T) {
	c := newCell(t)
	direnv := c.Use("direnv")
	c.bashrc(production)
	c.Write("home/a/.envrc", "export "+scratch+"\n")
	c.Output("home/a", direnv, "allow")
	r := c.first(`eval "$(` + direnv + ` export bash)"; claude`)
	for range 2 {
		c.mustForecast(r, "", "")
		c.reboot()
		r = c.respawn(r)
		c.mustHave(scratch)
	}

	// An .envrc that has changed is not allowed, and the profile's value must not stand in.
	c.reboot()
	c.Write("home/a/.envrc", "touch ~/ran; export "+scratch+"\n")
	c.mustRefuse(r, "DATABASE_URL would be different", ".envrc")
	if _, err := os.Stat(c.Path("home/ran")); err == nil {
		t.Error("an .envrc was run without being allowed")
	}
}

// Each fixture has "NAME=value" lines for a login, and the lines of a .bashrc after "--".
func TestOrdinaryLoginsComeBackAfterAReboot(t *testing.T) {
	fixtures, err := os.ReadDir("testdata/logins")
	testenv.Must(t, err)
	for _, fixture := range fixtures {
		t.Run(fixture.Name(), func(t *testing.T) {
			text, err := os.ReadFile("testdata/logins/" + fixture.Name())
			testenv.Must(t, err)
			c := newCell(t)
			variables, bashrc, _ := strings.Cut(strings.ReplaceAll(string(text), "~", c.Home), "--\n")
			c.bashrc(bashrc)
			c.Write("home/login", variables)
			r := c.first(`while IFS= read -r line; do export "$line"; done <~/login; claude`)
			c.mustForecast(r, "", "")
			c.reboot()
			c.respawn(r)
			for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", "NVM_BIN", "JAVA_HOME"} {
				if want := r.Launch.Variables[name]; c.last.Getenv(name) != want {
					t.Errorf("%s is %q, want %q", name, c.last.Getenv(name), want)
				}
			}
			c.mustHave("SSH_CONNECTION", "KITTY_WINDOW_ID", "VSCODE_GIT_IPC_HANDLE", "CLAUDE_CODE_SSE_PORT")
		})
	}
}

func TestAnAgentIsKeptWhileItsSocketLasts(t *testing.T) {
	c := newCell(t)
	mine, logins := c.Write("mine", ""), c.Write("logins", "")
	agents := func(socket, pid string) []string {
		bus := "DBUS_SESSION_BUS_ADDRESS=unix:path=" + socket + ",guid=1"
		return []string{"SSH_AUTH_SOCK=" + socket, "SSH_AGENT_PID=" + pid, bus}
	}
	c.bashrc("export " + strings.Join(agents(logins, "22"), " "))
	r := c.respawn(c.first(strings.Join(agents(mine, "11"), " ") + " claude"))
	c.mustHave(agents(mine, "11")...)
	testenv.Must(t, os.Remove(mine))
	c.respawn(r)
	c.mustHave(agents(logins, "22")...)
}

func TestAVersionManagersDirectoryKeepsItsPlaceOnThePath(t *testing.T) {
	c := newCell(t)
	old, now := c.Mkdir("fnm/12_345/bin"), c.Mkdir("fnm/9_87654/bin")
	c.bashrc("PATH=/sbin:" + now + ":$PATH")
	r := c.first("PATH=/never:" + old + ":/usr/bin ~/bin/claude")
	testenv.Must(t, os.Remove(old))
	c.respawn(r)
	c.mustHave("PATH=/never:" + now + ":/usr/bin")
}

func TestConfigDir(t *testing.T) {
	c := newCell(t, "CLAUDE_CONFIG_DIR=/inherited")
	usual := c.Mkdir("home/.claude")
	// Naming the usual directory moves the login, so that is kept too.
	c.respawn(c.first("CLAUDE_CONFIG_DIR=" + usual + " claude"))
	c.mustHave("CLAUDE_CONFIG_DIR=" + usual)

	r := c.request(rule.Launch{Program: []string{c.Path("home/bin/claude")}})
	c.respawn(r)
	c.mustHave("CLAUDE_CONFIG_DIR")
	r.ConfigDir, r.FallbackRole = c.Mkdir("home/work"), true
	c.respawn(r)
	c.mustHave("CLAUDE_CONFIG_DIR="+r.ConfigDir, "SWARPH_SELF=a")
}

func TestAnUnknownEnvironmentIsThatOfANewWindow(t *testing.T) {
	c := newCell(t, "ANTHROPIC_API_KEY="+key)
	c.server.Start("other", ".", "sleep 300")
	c.bashrc("export EDITOR=ed")
	c.respawn(c.request(rule.Launch{Program: []string{c.Path("home/bin/claude")}, Flags: []string{"--verbose"}}))
	c.mustHave("ANTHROPIC_API_KEY="+key, "EDITOR=ed")
	c.mustRun("--verbose")
}

func TestAVariableKnownOnlyByNameMustNotBeMissing(t *testing.T) {
	c := newCell(t)
	r := c.request(rule.Launch{
		Program:   []string{c.Path("home/bin/claude")},
		Path:      testenv.SystemPath,
		Salt:      "00ff",
		Variables: map[string]string{"SHELL": c.Getenv("SHELL")},
		Hashes:    map[string]string{"ANTHROPIC_API_KEY": fingerprint("00ff", "ANTHROPIC_API_KEY", key)},
		Unread:    []string{"DRY_RUN", "EDITOR", "LS_COLORS", "SSH_CONNECTION"},
	})
	c.bashrc("export EDITOR=ed ANTHROPIC_API_KEY=other")
	c.mustRefuse(r, "ANTHROPIC_API_KEY would be different, and DRY_RUN would be missing;")
	c.bashrc("export EDITOR=ed DRY_RUN=1 UNWANTED=1 ANTHROPIC_API_KEY=" + key)
	c.respawn(r)
	c.mustHave("EDITOR=ed", "DRY_RUN=1", "ANTHROPIC_API_KEY="+key, "UNWANTED")
}
