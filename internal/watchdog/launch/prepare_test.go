package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

func TestChoosingVariablesComeBack(t *testing.T) {
	c := newCell(t)
	c.bashrc("export AWS_PROFILE=default ANTHROPIC_API_KEY=" + key + " CLAUDE_CODE_USE_VERTEX=1 CLAUDE_CONFIG_DIR=/other EDITOR=ed")
	r := c.first(`AWS_PROFILE="it's work" CLAUDE_CODE_USE_BEDROCK=1 HTTPS_PROXY=http://127.0.0.1:9 CLAUDE_CODE_SSE_PORT=9 claude`)
	r.FallbackRole, r.Environ = true, append(r.Environ, "XDG_CONFIG_HOME="+c.Home)
	c.mustHave(c.respawn(r), "AWS_PROFILE=it's work", "CLAUDE_CODE_USE_BEDROCK=1", "HTTPS_PROXY=http://127.0.0.1:9", "EDITOR=ed", "SWARPH_SELF=a",
		"PATH="+r.Launch.Path, "ANTHROPIC_API_KEY", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SSE_PORT", "XDG_CONFIG_HOME")
}

func TestChangedCredential(t *testing.T) {
	c := newCell(t)
	r := c.first("ANTHROPIC_API_KEY=" + key + " https_proxy=http://me:" + key + "@127.0.0.1:9 AWS_PROFILE=work claude")
	c.bashrc("export ANTHROPIC_API_KEY=rotated")
	c.mustRefuse(r, "ANTHROPIC_API_KEY would be different", "https_proxy would be missing", "watchdog: {command: ...}")

	forced, commanded := r, r
	forced.Force, commanded.Command = true, "ANTHROPIC_API_KEY=own claude"
	c.mustHave(c.respawn(forced), "ANTHROPIC_API_KEY=rotated", "AWS_PROFILE=work")
	c.mustHave(c.respawn(commanded), "ANTHROPIC_API_KEY=own", "AWS_PROFILE=work")
}

func TestConfigDir(t *testing.T) {
	c := newCell(t, "CLAUDE_CONFIG_DIR=/inherited")
	usual := c.Mkdir("home/.claude")
	// Naming the usual directory moves the login, so that is kept too.
	c.mustHave(c.respawn(c.first("CLAUDE_CONFIG_DIR="+usual+" claude")), "CLAUDE_CONFIG_DIR="+usual)

	released := c.request(rule.Launch{Dir: c.Path("home/a"), Program: []string{c.Path("home/bin/claude")}, Path: testenv.SystemPath})
	released.Environ = append(released.Environ, "SHELL="+c.Getenv("SHELL"))
	c.mustHave(c.respawn(released), "CLAUDE_CONFIG_DIR")
	released.ConfigDir = c.Mkdir("home/work")
	c.mustHave(c.respawn(released), "CLAUDE_CONFIG_DIR="+released.ConfigDir)
}

func TestReleasedRecordKeepsTheServersEnvironment(t *testing.T) {
	c := newCell(t, "ANTHROPIC_API_KEY="+key)
	r := c.request(rule.Launch{Dir: c.Path("home/a"), Program: []string{c.Path("home/bin/claude")}, Flags: []string{"--verbose"}})
	r.Environ = append(r.Environ, "SHELL="+c.Getenv("SHELL"))
	back := c.respawn(r)
	c.mustHave(back, "ANTHROPIC_API_KEY="+key)
	c.mustRun(back, "--verbose")
}

func TestWithheldFlagsOutliveASecondCrash(t *testing.T) {
	c := newCell(t)
	c.Write("home/.claude/projects/-a/talk.jsonl", `{"type":"user","permissionMode":"plan"}`+"\n"+`{"type":"assistant","message":{"model":"opus"}}`+"\n")
	launched := []string{"--model", "haiku", "--dangerously-skip-permissions", "--allowedTools", "Bash"}
	r := c.first("claude --model haiku --dangerously-skip-permissions -c --allowedTools Bash")
	for range 2 {
		r.SessionID, r.Prompt = "talk", "carry on"
		back := c.respawn(r)
		c.mustRun(back, "carry on", "--resume", "talk", "--permission-mode", "plan", "--allow-dangerously-skip-permissions", "--allowedTools", "Bash")
		r = c.request(back.captured)
	}
	c.mustRun(c.respawn(r), launched...)
	r.Prompt = "-p"
	c.mustRun(c.respawn(r), append(launched, "--", "-p")...)
	r.Prompt = "update"
	c.mustRun(c.respawn(r), append([]string{"update "}, launched...)...)

	if got := c.first(choicesVariable + `='999999999 ["--model","leaked"]' claude`).Launch.Flags; len(got) > 0 {
		t.Errorf("another client's choices were taken: %q", got)
	}
}

func TestOperatorsCommands(t *testing.T) {
	c := newCell(t)
	r := c.first("claude --verbose")
	r.Command, r.RespawnCmd, r.Prompt = "cd . && claude --allowedTools Bash\n", `claude "$SWARPH_CELL" "$SWARPH_PROMPT"`, "$(it's) text"
	c.mustRun(c.respawn(r), "--allowedTools", "Bash", "--", r.Prompt)
	r.SessionID = "talk"
	back := c.respawn(r)
	if c.mustRun(back, "--allowedTools", "Bash", "--resume", "talk", "--", r.Prompt); len(back.captured.Obstacles) > 0 {
		t.Errorf("our own command counts as a wrapper: %q", back.captured.Obstacles)
	}
	for _, r.Command = range []string{"claude # mine", "claude;", "claude &", "claude 'x", "(claude)"} {
		_, err := Prepare(t.Context(), r)
		testenv.MustSay(t, r.Command+": "+fmt.Sprint(err), "arguments can be appended")
	}
	r.Command, r.Variables = "", []string{"SWARPH_CELL=a"}
	c.mustRun(c.respawn(r), "a", r.Prompt)
}

func TestClientIsFoundAfterAnUpgrade(t *testing.T) {
	for name, move := range map[string][2]string{
		"onto the PATH":       {"old/claude", "home/bin/claude"},
		"to the native place": {"old/claude", "home/.local/bin/claude"},
		"to another version":  {"versions/2.1.9", "versions/2.1.10"},
		"under another node":  {"node/v22.1.0/bin/claude", "node/v24.0.0/bin/claude"},
		"onto a login's PATH": {"old/claude", "home/new/claude"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t)
			c.bashrc("PATH=~/new:$PATH")
			r := c.first(c.install(move[0]))
			testenv.Must(t, errors.Join(os.Remove(c.Path(move[0])), os.Remove(c.Path("home/bin/claude"))))
			_, err := Prepare(t.Context(), r)
			testenv.MustSay(t, fmt.Sprint(err), move[0]+" is gone")
			testenv.MustSay(t, fmt.Sprint(Check(r)), move[0]+" is gone")
			if want := c.install(move[1]); c.respawn(r).Args[0] != want {
				t.Errorf("%s was not run", want)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	c := newCell(t)
	r := c.request(rule.Launch{})
	r.Environ = append(r.Environ, "SHELL="+c.Getenv("SHELL"))
	if _, refused := errors.AsType[*Refusal](Check(r)); !refused {
		t.Error("an unknown launch was not refused")
	}
	r.Force = true
	testenv.Must(t, Check(r))
	if got := c.respawn(r).Args; !slices.Equal(got, []string{c.Path("home/bin/claude")}) {
		t.Errorf("a cell that never ran starts %q", got)
	}

	r = c.first("claude")
	testenv.Must(t, Check(r))
	r.Dir = c.Mkdir("home/moved")
	testenv.MustSay(t, fmt.Sprint(Check(r)), "but the cell is now in")
	r.Dir, r.Force = c.Path("home/gone"), true
	testenv.MustSay(t, fmt.Sprint(Check(r)), "its directory cannot be used")
}
