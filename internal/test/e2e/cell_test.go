//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// threshold is the watchdog's threshold and cycle in these tests.
const threshold = 3 * time.Second

// ours starts every line that the watchdog gives a session.
const ours = claude.OwnPrefix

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
	c.profile(c.api.Env()...)
	c.server = testenv.NewTmux(m)
	return c
}

// profile sets the login shell's variables. As on a real machine, that is where a
// client gets its key.
func (c *cell) profile(variables ...string) {
	c.Write("home/.profile", "export "+command.Join(variables...)+"\ncd /\n")
}

// subscribe gives the cell a login in place of a key.
func (c *cell) subscribe() {
	claudetest.Login(c.Machine, "home/.claude")
	c.profile(append(c.api.LoginEnv(), claudetest.NoRetries)...)
}

// clientLine runs a client in a cell's directory, with a shell left when it exits.
func clientLine(m *testenv.Machine, role string, args ...string) string {
	client := command.Join(append([]string{claudetest.Program(m)}, args...)...)
	return ". ~/.profile; cd ~/" + role + "; " + client + `; echo "client ended"; exec bash --norc`
}

// start runs a client of cell a in a tmux session, and waits until it is up.
func (c *cell) start(tmuxSession string, args ...string) (testenv.Pane, proc.ID) {
	c.t.Helper()
	before := c.liveSessions()
	pane := c.server.Start(tmuxSession, "home/a", clientLine(c.Machine, "a", args...))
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
	return newCell(t, script...).launch()
}

// launch is the second half of running, for a cell that needs setting up or more flags.
func (c *cell) launch(flags ...string) *cell {
	c.t.Helper()
	c.pane, c.client = c.start("a", slices.Concat([]string{"first prompt"}, launchFlags, flags)...)
	c.waitForRequests(1)
	c.waitUntil("the conversation is on disk", func(claude.Exchange) bool { return true })
	c.check("--threshold", "1h")
	return c
}

// attach returns a person's terminal, attached to the cell's tmux session.
func (c *cell) attach() testenv.Pane {
	c.t.Helper()
	desk := c.server.Start("desk", ".", "TMUX= "+command.Join("tmux", "-S", c.server.Socket, "attach", "-t", "=a"))
	desk.WaitFor("❯")
	return desk
}

// activePane is the one that a person who attaches to the cell's tmux session sees.
func (c *cell) activePane() testenv.Pane {
	return c.server.Pane(c.server.Run("display-message", "-p", "-t", "=a:", "#{pane_id}"))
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

// waitUntil waits for the transcript, which the client writes a little late.
func (c *cell) waitUntil(what string, holds func(claude.Exchange) bool) {
	c.t.Helper()
	testenv.Eventually(c.t, what, func() bool {
		path, _ := claude.FindTranscript(c.Path("home/.claude"), c.session().ID)
		x, err := claude.ReadExchange(path)
		return err == nil && holds(x)
	})
}

// atRest waits until a turn is over, in the session file and in the transcript.
func (c *cell) atRest() {
	c.t.Helper()
	c.waitUntil("the turn is over", func(x claude.Exchange) bool {
		return !x.MidTurn && c.session().Status != claude.Busy
	})
}

func (c *cell) midTurn() {
	c.t.Helper()
	c.waitUntil("a turn is under way", func(x claude.Exchange) bool { return x.MidTurn })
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
	c.waitForEnd()
}

func (c *cell) waitForEnd() {
	c.t.Helper()
	testenv.Eventually(c.t, "the client is gone", func() bool { return !c.client.Alive() })
}

// reboot takes away what a reboot does: the tmux server, its clients and the temporary
// files. The boot itself cannot be changed here, so the records are told of an earlier one.
func (c *cell) reboot() {
	c.t.Helper()
	var clients []proc.Process
	for pid := range c.liveSessions() {
		p, _ := proc.Find(pid)
		clients = append(clients, p)
	}
	c.server.Kill()
	testenv.Eventually(c.t, "the clients are gone", func() bool {
		return !slices.ContainsFunc(clients, proc.Process.Alive)
	})
	records, _ := filepath.Glob(c.Path("home/.swarph/watchdog/[^.]*.json"))
	for _, record := range records {
		text, err := sjson.Set(c.Read(record), "client.process.boot", "an earlier boot")
		testenv.Must(c.t, err)
		c.Write(record, text)
	}
	testenv.Must(c.t, os.RemoveAll(c.Path("tmux")))
	testenv.Must(c.t, os.RemoveAll(c.Temp))
}

func (c *cell) lastRequest() string {
	requests := c.api.Requests()
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1]
}

// withSessionEvents binds the second bundle. Call it before a client starts.
func (c *cell) withSessionEvents() *cell {
	c.Output(".", c.Path("swarph"), "hooks", "install", "session-events")
	return c
}
