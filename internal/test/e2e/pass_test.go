//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

type verdict struct {
	State, Action, Notice string
	Exit                  int
	Evidence              []string
	Error                 string
}

// pass prepares one pass from cron's bare environment, with work always pending.
func (c *cell) pass(flags ...string) *exec.Cmd {
	cmd := c.Command("/", testenv.Binary(c.t), append([]string{
		"watchdog", "--check", "--cell", "a", "--json", "--pending-cmd", "true",
		"--threshold", threshold.String(), "--cycle", threshold.String(),
		"--notify-cmd", `echo "$SWARPH_NOTICE" >>~/notices; echo "$SWARPH_MESSAGE" >>~/messages`,
	}, flags...)...)
	cmd.Env = []string{"HOME=" + c.Home, "PATH=" + testenv.SystemPath, "SHELL=/bin/sh", "TMPDIR=" + c.Mkdir("cron")}
	return cmd
}

// noWork is the flags of a pass that finds no work pending.
var noWork = []string{"--pending-cmd", "false"}

func (c *cell) verdicts(pass *exec.Cmd) []verdict {
	c.t.Helper()
	result := testenv.Run(c.t, pass)
	var out struct{ Cells []verdict }
	err := json.Unmarshal([]byte(result.Stdout), &out)
	worst := 0
	for _, v := range out.Cells {
		worst = max(worst, v.Exit)
	}
	if err != nil || len(out.Cells) == 0 || worst != result.Code {
		c.t.Fatalf("%+v", result)
	}
	return out.Cells
}

func (c *cell) check(flags ...string) verdict {
	c.t.Helper()
	all := c.verdicts(c.pass(flags...))
	if len(all) != 1 {
		c.t.Fatalf("%+v", all)
	}
	return all[0]
}

func (c *cell) screens() string {
	return c.Output(".", "/bin/sh", "-c",
		`for p in $(tmux -S tmux/socket list-panes -a -F '#{pane_id}'); do
			tmux -S tmux/socket capture-pane -p -t "$p" | grep . || :
		done`)
}

// expect makes one pass, which must end in this state, action and exit code.
func (c *cell) expect(state, action string, exit int, flags ...string) verdict {
	c.t.Helper()
	v := c.check(flags...)
	if v.State != state || v.Action != action || v.Exit != exit {
		c.t.Fatalf("got %+v\nwant %s, %s, exit %d\n%s", v, state, action, exit, c.screens())
	}
	return v
}

// next makes passes until one acts, which must be in this state and with this action.
func (c *cell) next(state, action string, flags ...string) {
	c.t.Helper()
	var v verdict
	for end := time.Now().Add(5 * threshold); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
		if v = c.check(flags...); v.Action != "none" {
			break
		}
	}
	exit := map[string]int{"wake": 1, "ping": 1, "interrupt": 1, "respawn": 2}[action]
	if v.State != state || v.Action != action || v.Exit != exit {
		c.t.Fatalf("got %+v\nwant %s, %s\n%s", v, state, action, c.screens())
	}
}

// mustHaveNoticed checks all the notices so far.
func (c *cell) mustHaveNoticed(want ...string) {
	c.t.Helper()
	text, _ := os.ReadFile(c.Path("home/notices"))
	if got := strings.Fields(string(text)); !slices.Equal(got, want) {
		c.t.Errorf("notices: got %q, want %q", got, want)
	}
}

// mustHear waits until the model is sent a line of ours, and wants it to be the nth.
func (c *cell) mustHear(n int) (request string) {
	c.t.Helper()
	testenv.Eventually(c.t, "our line reaches the model", func() bool {
		request = c.lastRequest()
		return strings.Count(request, ours) >= n
	})
	if got := strings.Count(request, ours); got != n {
		c.t.Errorf("the conversation has %d lines of ours, want %d", got, n)
	}
	return request[strings.LastIndex(request, ours):]
}

func outlastThreshold() { time.Sleep(threshold + 500*time.Millisecond) }

// outlastHang lets a hung response stand for a threshold after a pass has seen its last token.
// A count that has risen since the last pass is a sign of life, and the spinner lags behind the API.
func (c *cell) outlastHang() {
	c.t.Helper()
	outlastThreshold()
	c.check("--threshold", "1h")
	outlastThreshold()
}

// leftAlone keeps making passes for longer than a threshold and a cycle. None may
// act, the last must find this state, and no key may have reached any pane.
func (c *cell) leftAlone(state string, flags ...string) (last verdict) {
	c.t.Helper()
	for end := time.Now().Add(2*threshold + time.Second); time.Now().Before(end); time.Sleep(700 * time.Millisecond) {
		if last = c.check(flags...); last.Action != "none" || last.Exit != 0 {
			c.t.Fatalf("%+v\n%s", last, c.screens())
		}
	}
	seen := strings.Join(c.api.Requests(), "")
	for id := range strings.FieldsSeq(c.server.Run("list-panes", "-a", "-F", "#{pane_id}")) {
		seen += c.server.Pane(id).Screen()
	}
	if last.State != state || strings.Contains(seen, ours) || state != "stopped" && !c.client.Alive() {
		c.t.Fatalf("want %s and untouched: %+v", state, last)
	}
	return last
}

// mustHaveResumed checks that the cell has one client, a new one, which has a
// conversation, in its mode and with the flags it was first launched with.
func (c *cell) mustHaveResumed(sessionID string) {
	c.t.Helper()
	var own []claude.Session
	for _, s := range c.liveSessions() {
		if s.Interactive {
			own = append(own, s)
		}
	}
	if c.client.Alive() || len(own) != 1 || own[0].ID != sessionID || own[0].TmuxSession != "a" {
		c.t.Fatalf("want one new client on %s: %+v", sessionID, own)
	}
	launch, err := proc.ReadLaunch(own[0].PID)
	testenv.Must(c.t, err)
	want := " --resume " + sessionID + " " + strings.Join(launchFlags, " ")
	if !strings.HasSuffix(strings.Join(launch.Args, " "), want) {
		c.t.Errorf("launched with %q", launch.Args)
	}
	p, _ := proc.Find(own[0].PID)
	c.client = p.ID
}

// mustCarryOn waits for the prompt that a respawned client is given, and returns it.
func (c *cell) mustCarryOn() (prompt string) {
	c.t.Helper()
	testenv.Eventually(c.t, "it carries on", func() (found bool) {
		_, prompt, found = strings.Cut(c.lastRequest(), "The watchdog restarted")
		return found
	})
	return prompt
}

// mustBeIdle checks that a respawned client came up, and began no turn.
func (c *cell) mustBeIdle(requests int) {
	c.t.Helper()
	c.waitFor(claude.Idle)
	time.Sleep(time.Second)
	if len(c.api.Requests()) != requests {
		c.t.Errorf("an idle cell was given a prompt: %s", c.lastRequest())
	}
}
