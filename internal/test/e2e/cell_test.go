//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// threshold is the watchdog's threshold and cycle in these tests.
const threshold = 3 * time.Second

var launchFlags = []string{"--permission-mode", "default", "--allowedTools", "Bash"}

// cell is cell a, with a real client in a real tmux server.
type cell struct {
	*testenv.Machine
	t      *testing.T
	api    *claudetest.API
	server *testenv.Tmux
	pane   testenv.Pane
	client proc.ID
}

func newCell(t *testing.T, script ...claudetest.Step) *cell {
	m := twoCells(t)
	c := &cell{Machine: m, t: t, api: claudetest.NewAPI(t, script...)}
	claudetest.Trust(m, "home/a")
	// As on a real machine, the login shell is where a client gets its key.
	m.Write("home/.profile", "export "+command.Join(c.api.Env()...)+"\ncd /\n")
	c.server = testenv.NewTmux(m)
	return c
}

// start runs a client in a tmux session, with a shell left when it exits, and
// waits until it is up.
func (c *cell) start(tmuxSession string, args ...string) (testenv.Pane, proc.ID) {
	c.t.Helper()
	before := c.liveSessions()
	line := command.Join(append([]string{claudetest.Program(c.Machine)}, args...)...)
	pane := c.server.Start(tmuxSession, "home/a", `. ~/.profile; cd ~/a; `+line+`; echo "client ended"; exec bash --norc`)
	var id proc.ID
	testenv.Eventually(c.t, "the client is up", func() bool {
		for pid, s := range c.liveSessions() {
			if _, old := before[pid]; !old && s.Status != "" {
				p, _ := proc.Find(pid)
				id = p.ID
			}
		}
		return id.PID != 0
	})
	pane.WaitFor("❯\u00a0")
	return pane, id
}

// running starts the cell's own client on a first prompt, and lets the watchdog meet it.
func running(t *testing.T, script ...claudetest.Step) *cell {
	c := newCell(t, script...)
	c.pane, c.client = c.start("a", append([]string{"first prompt"}, launchFlags...)...)
	c.waitForRequests(1)
	c.check("--threshold", "1h")
	return c
}

func (c *cell) liveSessions() map[int]claude.Session {
	live := map[int]claude.Session{}
	sessions, _ := claude.ReadSessions(c.Path("home/.claude"))
	for _, s := range sessions {
		if p, ok := proc.Find(s.PID); ok && s.Err == nil && s.WrittenBy(p.ID) {
			live[s.PID] = s
		}
	}
	return live
}

func (c *cell) session() claude.Session {
	return claude.ReadSession(c.Path("home/.claude"), c.client.PID)
}

func (c *cell) waitFor(status claude.Status) {
	c.t.Helper()
	testenv.Eventually(c.t, "the session is "+string(status), func() bool { return c.session().Status == status })
}

func (c *cell) waitForRequests(n int) []string {
	c.t.Helper()
	testenv.Eventually(c.t, "the API is called", func() bool { return len(c.api.Requests()) >= n })
	return c.api.Requests()
}

func (c *cell) say(text string) {
	c.t.Helper()
	c.pane.Keys(text)
	c.pane.WaitFor("❯\u00a0" + text)
	c.pane.Keys("Enter")
}

// tool waits for a tool to write its pid to the file "tool".
func (c *cell) tool() (id proc.ID) {
	c.t.Helper()
	testenv.Eventually(c.t, "the tool is running", func() bool {
		text, _ := os.ReadFile(c.Path("home/a/tool"))
		return json.Unmarshal(text, &id.PID) == nil
	})
	p, _ := proc.Find(id.PID)
	return p.ID
}

func (c *cell) kill() {
	c.t.Helper()
	testenv.Must(c.t, c.client.Signal(syscall.SIGKILL))
	testenv.Eventually(c.t, "the client is gone", func() bool { return !c.client.Alive() })
}

type verdict struct {
	State, Action, Notice string
	Exit                  int
	Evidence              []string
	Error                 string
}

// check makes one pass from cron's bare environment, with work always pending.
func (c *cell) check(flags ...string) verdict {
	c.t.Helper()
	cmd := c.Command("/", testenv.Binary(c.t), append([]string{
		"watchdog", "--check", "--cell", "a", "--json", "--threshold", threshold.String(), "--cycle", threshold.String(),
		"--pending-cmd", "true", "--notify-cmd", `echo "$SWARPH_NOTICE" >>~/notices`,
	}, flags...)...)
	cmd.Env = []string{"HOME=" + c.Home, "PATH=" + testenv.SystemPath, "SHELL=/bin/sh", "TMPDIR=" + c.Mkdir("cron")}
	result := testenv.Run(c.t, cmd)
	var out struct{ Cells []verdict }
	if err := json.Unmarshal([]byte(result.Stdout), &out); err != nil || len(out.Cells) != 1 || out.Cells[0].Exit != result.Code {
		c.t.Fatalf("%+v", result)
	}
	return out.Cells[0]
}

// expect makes one pass, which must end in this state, action and exit code.
func (c *cell) expect(state, action string, exit int, flags ...string) verdict {
	c.t.Helper()
	v := c.check(flags...)
	if v.State != state || v.Action != action || v.Exit != exit {
		c.t.Fatalf("got %+v\nwant %s, %s, exit %d\n%s", v, state, action, exit, c.Output(".", "/bin/sh", "-c",
			`for p in $(tmux -S tmux/socket list-panes -a -F '#{pane_id}'); do tmux -S tmux/socket capture-pane -p -t "$p" | grep .; done; :`))
	}
	return v
}

func outlastThreshold() { time.Sleep(threshold + 500*time.Millisecond) }

// leftAlone keeps making passes for longer than a threshold and a cycle. None may
// act, the last must find this state, and no key may have reached any pane.
func (c *cell) leftAlone(state string, flags ...string) (last verdict) {
	c.t.Helper()
	for end := time.Now().Add(2*threshold + time.Second); time.Now().Before(end); time.Sleep(700 * time.Millisecond) {
		if last = c.check(flags...); last.Action != "none" || last.Exit != 0 {
			c.t.Fatalf("%+v", last)
		}
	}
	seen := strings.Join(c.api.Requests(), "")
	for id := range strings.FieldsSeq(c.server.Run("list-panes", "-a", "-F", "#{pane_id}")) {
		seen += c.server.Pane(id).Screen()
	}
	if last.State != state || strings.Contains(seen, "[swarph]") || state != "stopped" && !c.client.Alive() {
		c.t.Fatalf("want %s and untouched: %+v", state, last)
	}
	return last
}

// mustHaveResumed checks that the cell has one client, a new one, which carries on
// a conversation with the flags it was first launched with.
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
	if got := strings.Join(launch.Args[2:], " "); got != "--resume "+sessionID+" "+strings.Join(launchFlags, " ") {
		c.t.Errorf("launched with %q", launch.Args)
	}
	testenv.Eventually(c.t, "it carries on", func() bool {
		return strings.Contains(c.lastRequest(), "The watchdog restarted")
	})
	p, _ := proc.Find(own[0].PID)
	c.client = p.ID
}

func (c *cell) lastRequest() string {
	requests := c.api.Requests()
	return requests[len(requests)-1]
}
