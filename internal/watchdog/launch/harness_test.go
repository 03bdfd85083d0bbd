package launch

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"swarph/internal/proc"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

// key is the secret of these tests.
const key = "hunter2-hunter2"

// TestMain doubles as a client that does nothing but say that it is up.
func TestMain(m *testing.M) {
	if !strings.HasSuffix(os.Args[0], ".test") {
		_ = os.WriteFile(os.Getenv("HOME")+"/pid", []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600)
		time.Sleep(time.Minute)
		return
	}
	testenv.Main(m)
}

// cell is cell a, in a real tmux server, with bash as the user's shell.
type cell struct {
	*testenv.Machine
	t      *testing.T
	server *testenv.Tmux
	panes  int
}

// newCell gives variables to the tmux server alone.
func newCell(t *testing.T, variables ...string) *cell {
	t.Parallel()
	m := testenv.New(t)
	c := &cell{Machine: m, t: t}
	m.Mkdir("home/a")
	c.install("home/bin/claude")
	m.Env = append(m.Env, "SHELL="+testenv.Need(t, "bash"), "PATH="+m.Path("home/bin")+":"+testenv.SystemPath)
	c.server = testenv.NewTmux(m.With(variables...))
	c.bashrc("")
	m.Write("home/.profile", "PATH=~/bin:"+testenv.SystemPath+"; . ~/.bashrc\n")
	return c
}

func (c *cell) install(path string) string {
	self, err := os.Executable()
	testenv.Must(c.t, err)
	testenv.Must(c.t, os.Remove(c.Write(path, "")))
	testenv.Must(c.t, os.Symlink(self, c.Path(path)))
	return c.Path(path)
}

// bashrc is read only by an interactive shell, as Debian's is.
func (c *cell) bashrc(text string) {
	c.Write("home/.bashrc", "case $- in *i*) ;; *) return;; esac\n"+text+"\n")
}

// client is a running client.
type client struct {
	proc.Process
	proc.Launch
	pane     testenv.Pane
	captured rule.Launch
}

// open runs a program in a new pane, and captures the client that comes of it.
func (c *cell) open(args ...string) (running client) {
	c.t.Helper()
	_ = os.Remove(c.Path("home/pid"))
	c.panes++
	running.pane = c.server.Pane(c.server.Run(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-s", fmt.Sprint("s", c.panes), "-c", c.Path("home/a"), "--"}, args...)...))
	var pid int
	testenv.Eventually(c.t, "a client is up", func() bool {
		text, _ := os.ReadFile(c.Path("home/pid"))
		return json.Unmarshal(text, &pid) == nil
	})
	table, err := proc.ReadTable()
	testenv.Must(c.t, err)
	running.Process = table[pid]
	running.Launch, err = proc.ReadLaunch(pid)
	testenv.Must(c.t, err)
	running.captured, err = Capture(pid, table, c.Path("home/a"))
	testenv.Must(c.t, err)
	stored, err := json.Marshal(running.captured)
	testenv.Must(c.t, err)
	c.mustNotLeak(string(stored))
	return running
}

func (c *cell) mustNotLeak(text string) {
	c.t.Helper()
	if strings.Contains(text, key) {
		c.t.Errorf("the secret is in %s", text)
	}
}

// first starts a client by hand, and returns what cron's watchdog would ask for after it.
func (c *cell) first(line string) Request {
	c.t.Helper()
	return c.request(c.open("/bin/sh", "-c", line+"; :").captured)
}

func (c *cell) request(l rule.Launch) Request {
	return Request{
		Launch: l, Role: "a", Dir: c.Path("home/a"), ConfigDir: c.Path("home/.claude"), ScriptPath: c.Path("launch.sh"), Deadline: time.Minute,
		Environ: []string{"HOME=" + c.Home, "TMPDIR=" + c.Temp, "SHELL=/bin/sh", "PATH=" + testenv.SystemPath},
	}
}

func (c *cell) prepare(r Request) Plan {
	c.t.Helper()
	plan, err := Prepare(c.t.Context(), r)
	testenv.Must(c.t, err)
	c.mustNotLeak(string(plan.Script) + strings.Join(plan.Pane, " "))
	c.Write(r.ScriptPath, string(plan.Script))
	return plan
}

func (c *cell) respawn(r Request) client {
	c.t.Helper()
	return c.open(c.prepare(r).Pane...)
}

// mustRefuse wants a Refusal that says these things.
func (c *cell) mustRefuse(r Request, parts ...string) {
	c.t.Helper()
	_, err := Prepare(c.t.Context(), r)
	c.mustNotLeak(fmt.Sprint(err))
	testenv.MustSay(c.t, fmt.Sprint(err), append(parts, "swarph start a --force")...)
}

// mustHave wants "NAME=value" in the client's environment, or a bare NAME absent.
func (c *cell) mustHave(running client, variables ...string) {
	c.t.Helper()
	for _, variable := range variables {
		name, want, wanted := strings.Cut(variable, "=")
		if got, has := parseEnvironment(running.Environ())[name]; got != want || has != wanted {
			c.t.Errorf("want %s, got %q", variable, got)
		}
	}
}

func (c *cell) mustRun(running client, args ...string) {
	c.t.Helper()
	if !slices.Equal(running.Args[1:], args) {
		c.t.Errorf("got %q, want %q", running.Args[1:], args)
	}
}
