package launch

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/proc"
	"swarph/internal/test/testenv"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// key is the secret of these tests.
const key = "hunter2-hunter2"

// TestMain doubles as the pane's program, and as a client that says that it is up and
// repeats what it is told.
func TestMain(m *testing.M) {
	switch {
	case IsPaneCommand(os.Args[1:]):
		fmt.Println(RunPane(os.Args[1:]))
	case !strings.HasSuffix(os.Args[0], ".test"):
		time.AfterFunc(5*time.Minute, func() { os.Exit(1) })
		_ = os.WriteFile(os.Getenv("HOME")+"/pid", []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println("heard", lines.Text())
		}
	default:
		testenv.Main(m)
	}
}

// cell is cell a, in a real tmux server, with bash as the user's shell.
type cell struct {
	*testenv.Machine
	t      *testing.T
	server *testenv.Tmux
	// memory is a running watchdog's. It is nil under cron.
	memory *Memory
	// last is the newest client.
	last     client
	sessions int
}

// newCell gives variables to the tmux server alone.
func newCell(t *testing.T, variables ...string) *cell {
	t.Parallel()
	m := testenv.New(t)
	c := &cell{Machine: m, t: t}
	m.Mkdir("home/a")
	m.Mkdir("home/.swarph/watchdog")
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
	pane   testenv.Pane
	server proc.ID
	noted  rule.Launch
}

// first starts a client as a person does, with a line for their login shell. It returns
// what a watchdog would ask for after it.
func (c *cell) first(line string) Request {
	c.t.Helper()
	return c.firstUnder("bash", "-l", "-i", "-c", line+"; exec bash --norc")
}

// firstUnder is first for a pane that runs any program.
func (c *cell) firstUnder(args ...string) Request {
	c.t.Helper()
	_ = os.Remove(c.Path("home/pid"))
	c.sessions++
	name := fmt.Sprint("s", c.sessions)
	session := []string{"new-session", "-d", "-x", "160", "-s", name, "-c", c.Path("home/a"), "--"}
	c.server.Run(append(session, args...)...)
	c.meet(rule.Launch{})
	return c.request(c.last.noted)
}

// meet waits for a new client, and notes it as a pass does.
func (c *cell) meet(earlier rule.Launch) {
	c.t.Helper()
	var pid int
	testenv.Eventually(c.t, "a client is up", func() bool {
		text, _ := os.ReadFile(c.Path("home/pid"))
		return json.Unmarshal(text, &pid) == nil
	})
	table, err := proc.ReadTable()
	testenv.Must(c.t, err)
	started, err := proc.ReadLaunch(pid)
	testenv.Must(c.t, err)
	c.last = client{Process: table[pid], Launch: started, pane: c.server.Pane(started.Getenv("TMUX_PANE"))}
	_, server := paneProcesses(c.last.ID, table)
	c.last.server = server.ID

	noted, err := Capture(c.last.ID, table, c.Path("home/a"))
	testenv.Must(c.t, err)
	noted = Succeed(noted, earlier, table, HomeOf(c.Getenv, "a"))
	if !noted.Compared {
		noted = Compare(c.t.Context(), c.request(noted))
	}
	if c.memory != nil {
		c.memory.Hold("a", noted)
	}
	stored, err := json.Marshal(noted)
	testenv.Must(c.t, err)
	c.mustNotLeak(string(stored))
	testenv.Must(c.t, json.Unmarshal(stored, &c.last.noted))
}

func (c *cell) mustNotLeak(text string) {
	c.t.Helper()
	if strings.Contains(text, key) {
		c.t.Errorf("the secret is in %s", text)
	}
}

// request comes from a watchdog with an environment as bare as cron's.
func (c *cell) request(noted rule.Launch) Request {
	environ := []string{"HOME=" + c.Home, "TMPDIR=" + c.Temp, "SHELL=/bin/sh", "PATH=" + testenv.SystemPath}
	if noted.Salt == "" {
		environ = append(environ, "SHELL="+c.Getenv("SHELL"))
	}
	server := tmux.Server{Program: c.Path("bin/tmux"), Socket: c.server.Socket, Env: environ, Deadline: time.Minute}
	r := Request{
		Launch:    noted,
		Role:      "a",
		Home:      HomeOf(c.Getenv, "a"),
		Dir:       c.Path("home/a"),
		Ignores:   func(string) bool { return false },
		ConfigDir: c.Path("home/.claude"),
		Server:    server,
		Session:   "s1",
		OldPane:   tmux.PaneID(c.last.pane.ID),
		OldServer: c.last.server,
		Environ:   environ,
		Deadline:  time.Minute,
	}
	return c.inNewPass(r)
}

// inNewPass keeps a request from sharing an earlier run of the login shell.
func (c *cell) inNewPass(r Request) Request {
	now, err := proc.ReadClock()
	testenv.Must(c.t, err)
	r.Looked, r.Memory = now.Awake, c.memory
	if r.Memory == nil {
		r.Memory = &Memory{}
	}
	return r
}

// crash kills the client, and waits until a pane of swarph's has seen that.
func (c *cell) crash() {
	c.t.Helper()
	parent, _ := proc.ReadLaunch(c.last.Parent)
	testenv.Must(c.t, c.last.Signal(syscall.SIGKILL))
	testenv.Eventually(c.t, "the client is gone", func() bool {
		now, _ := proc.ReadLaunch(c.last.Parent)
		return !c.last.Alive() && (!isPaneProgram(parent) || HomeOf(c.Getenv, "a").isVacant(now))
	})
}

// reboot ends the client, the tmux server and the watchdog.
func (c *cell) reboot() {
	c.t.Helper()
	c.crash()
	c.server.Kill()
	if c.memory != nil {
		c.memory = &Memory{}
	}
}

// respawn starts a client, and returns what a watchdog would ask for after that one.
func (c *cell) respawn(r Request) Request {
	c.t.Helper()
	plan, err := Prepare(c.t.Context(), c.inNewPass(r))
	testenv.Must(c.t, err)
	_ = os.Remove(c.Path("home/pid"))
	testenv.Must(c.t, plan.Open(c.t.Context()))
	c.meet(r.Launch)
	pane, _ := proc.ReadLaunch(c.last.Parent)
	c.mustNotLeak(strings.Join(slices.Concat(pane.Args, c.last.Args), " "))
	return c.request(c.last.noted)
}

// mustRefuse wants a refusal that says these things.
func (c *cell) mustRefuse(r Request, parts ...string) {
	c.t.Helper()
	_, err := Prepare(c.t.Context(), c.inNewPass(r))
	c.mustNotLeak(fmt.Sprint(err))
	testenv.MustSay(c.t, fmt.Sprint(err), parts...)
}

// mustHave wants "NAME=value" in the newest client's environment, or a bare NAME absent.
func (c *cell) mustHave(variables ...string) {
	c.t.Helper()
	for _, variable := range variables {
		name, want, wanted := strings.Cut(variable, "=")
		if got, has := parseEnvironment(c.last.Environ())[name]; got != want || has != wanted {
			c.t.Errorf("want %s, got %q", variable, got)
		}
	}
}

// mustEqual wants the newest client to have an older one's whole environment.
func (c *cell) mustEqual(old client) {
	c.t.Helper()
	want, got := parseEnvironment(old.Environ()).noted(), parseEnvironment(c.last.Environ()).noted()
	if diff := cmp.Diff(want, got); diff != "" {
		c.t.Errorf("the environments differ (-old +new):\n%s", diff)
	}
}

func (c *cell) mustRun(args ...string) {
	c.t.Helper()
	if !slices.Equal(c.last.Args[1:], args) {
		c.t.Errorf("got %q, want %q", c.last.Args[1:], args)
	}
}

// mustForecast wants these words in the refusals after a crash and after a reboot, or none for "".
func (c *cell) mustForecast(r Request, crash, reboot string) {
	c.t.Helper()
	afterCrash, afterReboot := Forecast(c.t.Context(), c.inNewPass(r), c.memory != nil)
	for _, forecast := range []struct {
		got  error
		want string
	}{{afterCrash, crash}, {afterReboot, reboot}} {
		isExpected := (forecast.got == nil) == (forecast.want == "")
		if !isExpected || !strings.Contains(fmt.Sprint(forecast.got), forecast.want) {
			c.t.Errorf("the forecast is %v, want %q", forecast.got, forecast.want)
		}
	}
}
