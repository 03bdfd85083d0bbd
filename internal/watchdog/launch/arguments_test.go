package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

const planned = `{"type":"user","permissionMode":"plan"}
{"type":"assistant","message":{"model":"opus"}}
`

func TestAFreshConversationGetsTheFirstFlagsAfterAnyNumberOfRespawns(t *testing.T) {
	c := newCell(t)
	c.Write("home/.claude/projects/-a/talk.jsonl", planned)
	launched := []string{"--model", "haiku", "--dangerously-skip-permissions", "--allowedTools", "Bash"}
	r := c.first("claude --model haiku --dangerously-skip-permissions -c --allowedTools Bash")
	for range 2 {
		r.SessionID, r.Prompt = "talk", "carry on"
		r = c.respawn(r)
		c.mustRun("carry on", "--resume", "talk",
			"--permission-mode", "plan", "--allow-dangerously-skip-permissions", "--allowedTools", "Bash")
	}
	r.Fresh, r.Mode = true, claude.SeenMode{Name: "plan", At: time.Now()}
	c.respawn(r)
	c.mustRun(launched...)
	r.Prompt = "-p"
	c.respawn(r)
	c.mustRun(append(launched, "--", "-p")...)
	r.Prompt = "update"
	c.respawn(r)
	c.mustRun(append([]string{"update "}, launched...)...)
}

func TestAModeChosenBeforeTheFirstTurnComesBack(t *testing.T) {
	c := newCell(t)
	r := c.first("claude --permission-mode acceptEdits")
	r.Mode = claude.SeenMode{Name: "plan", At: time.Now()}
	c.respawn(r)
	c.mustRun("--permission-mode", "plan")
}

func TestAnAddedDirectoryComesBackOnlyIfItWasThisClients(t *testing.T) {
	c := newCell(t)
	c.Write("home/.claude/projects/-a/talk.jsonl", `{"type":"system","content":"<command-name>/add-dir</command-name>"}
{"type":"system","content":"<local-command-stdout>Added /x as a working directory for this session"}
`)
	r := c.first("claude --verbose")
	r.SessionID, r.Started = "talk", time.Time{}
	c.respawn(r)
	c.mustRun("--resume", "talk", "--verbose")
	r.Started = time.Now()
	c.respawn(r)
	c.mustRun("--resume", "talk", "--add-dir", "/x", "--verbose")
}

func TestTheCellsOwnCommand(t *testing.T) {
	c := newCell(t)
	r := c.first("SOME_TOKEN=" + key + " AWS_PROFILE=work claude --verbose")
	c.reboot()
	c.bashrc("export EDITOR=ed")
	r.Command, r.RespawnCmd = "cd . && SOME_TOKEN=own claude --allowedTools Bash\n", "false"
	r.Prompt = "$(it's) text"
	next := c.respawn(r)
	c.mustRun("--allowedTools", "Bash", "--", r.Prompt)
	c.mustHave("SOME_TOKEN=own", "AWS_PROFILE=work", "EDITOR=ed")
	if len(next.Launch.Obstacles) > 0 {
		t.Errorf("our own command counts as a wrapper: %q", next.Launch.Obstacles)
	}

	c.Write("home/.claude/projects/-a/talk.jsonl", planned)
	r.SessionID = "talk"
	c.respawn(r)
	c.mustRun("--allowedTools", "Bash", "--resume", "talk", "--permission-mode", "plan", "--", r.Prompt)
	r.Command, r.Prompt = "claude --permission-mode default", ""
	c.respawn(r)
	c.mustRun("--permission-mode", "default", "--resume", "talk")

	for _, r.Command = range []string{"claude # mine", "claude;", "claude &", "claude 'x", "(claude)"} {
		c.mustRefuse(r, "arguments can be appended")
	}
}

func TestRespawnCmd(t *testing.T) {
	c := newCell(t)
	r := c.first("claude --verbose")
	c.server.Run("set-environment", "-g", "SERVERS", "1")
	r.RespawnCmd = `claude "$SWARPH_CELL" "$SWARPH_PROMPT" "$SWARPH_PERMISSION_MODE"`
	r.Variables = []string{"SWARPH_CELL=a", "SWARPH_SESSION_ID=has-no-message-to-resume"}
	r.Prompt, r.Mode.Name = "$(it's) text", "plan"
	next := c.respawn(r)
	c.mustRun("a", r.Prompt, "plan")
	c.mustHave("SERVERS=1", "SWARPH_SESSION_ID=")
	if slices.Contains(notedNames(next.Launch), "SWARPH_PROMPT") {
		t.Error("the prompt was noted")
	}
}

func TestTheClientIsFoundAfterAnUpgrade(t *testing.T) {
	for name, move := range map[string]struct{ from, to string }{
		"onto the PATH":       {"old/claude", "home/bin/claude"},
		"to the native place": {"old/claude", "home/.local/bin/claude"},
		"to another version":  {"versions/2.1.9", "versions/2.1.10"},
		"under another node":  {"node/v22.1.0/bin/claude", "node/v24.0.0/bin/claude"},
		"onto a login's PATH": {"old/claude", "home/new/claude"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t)
			r := c.first(c.install(move.from))
			c.bashrc("PATH=~/new:$PATH")
			testenv.Must(t, errors.Join(os.Remove(c.Path(move.from)), os.Remove(c.Path("home/bin/claude"))))
			c.mustRefuse(r, move.from+" is gone")
			testenv.MustSay(t, fmt.Sprint(Check(r)), move.from+" is gone")
			want := c.install(move.to)
			c.respawn(r)
			if c.last.Args[0] != want {
				t.Errorf("%s was not run", want)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	c := newCell(t)
	r := c.request(rule.Launch{})
	if _, refused := errors.AsType[*Refusal](Check(r)); !refused {
		t.Error("an unknown launch was not refused")
	}
	r.Force = true
	testenv.Must(t, Check(r))
	r = c.respawn(r)
	if !slices.Equal(c.last.Args, []string{c.Path("home/bin/claude")}) {
		t.Errorf("a cell that never ran starts %q", c.last.Args)
	}

	testenv.Must(t, Check(r))
	r.Dir = c.Mkdir("home/moved")
	testenv.MustSay(t, fmt.Sprint(Check(r)), "but the cell is now in")
	r.Dir, r.Force = c.Path("home/gone"), true
	testenv.MustSay(t, fmt.Sprint(Check(r)), "its directory cannot be used")
}
