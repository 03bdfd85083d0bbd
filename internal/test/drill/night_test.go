//go:build e2e

package drill

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

const (
	configDir = "home/.claude"
	glance    = 100 * time.Millisecond
)

// night is one user's machine: one login, one tmux server, one watchdog.
type night struct {
	*testenv.Machine
	server  *testenv.Tmux
	cells   []*cell
	began   time.Time
	account account

	// mu guards what follows, and each cell's clients and events.
	mu         sync.Mutex
	watchdog   *exec.Cmd
	failures   map[failure]int
	recoveries []time.Duration
}

func newNight(t *testing.T, size int) *night {
	m := testenv.New(t)
	n := &night{Machine: m, server: testenv.NewTmux(m), began: time.Now(), failures: map[failure]int{}}
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("swarph")))
	m.Output(".", m.Path("swarph"), "hooks", "install", "activity-marker")
	var dirs []string
	for i := range size {
		c := &cell{night: n, name: string(rune('a' + i)), api: claudetest.NewAPI(t)}
		// Every second cell is a window of one shared tmux session.
		c.dir, c.tmuxSession = m.Mkdir("home/"+c.name), []string{"shared", c.name}[i%2]
		m.Write("home/.config/swarph/cells/"+c.name+".yaml", fmt.Sprintf("role: %s\ncwd: %s\ntmux_session: %s\n", c.name, c.dir, c.tmuxSession))
		n.cells, dirs = append(n.cells, c), append(dirs, c.dir)
	}
	claudetest.Trust(m, dirs...)
	claudetest.Login(m, configDir)
	// A client that comes back without its cell's own API talks to this one, and is missed.
	m.Write("home/.profile", "export "+command.Join(append(claudetest.NewAPI(t).LoginEnv(), claudetest.NoRetries)...)+"\n")

	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	watching.Go(func() { n.watchClients(t.Context()) })
	t.Cleanup(func() {
		n.endWatchdog()
		n.endClients()
	})
	each(n.cells, func(c *cell) {
		c.begin("dusk", ordinary)
		c.rollCall()
	})
	n.startWatchdog()
	time.Sleep(threshold / 2) // It has to have met a cell to bring it back.
	return n
}

func (n *night) startWatchdog() {
	cmd := exec.CommandContext(n.T.Context(), n.Path("swarph"), "watchdog", "--all", "--every", "1s",
		"--threshold", threshold.String(), "--cycle", threshold.String(), "--tool-limit", toolLimit.String(),
		"--pending-cmd", "test -e ~/$SWARPH_CELL.inbox", "--notify-cmd", `echo "$SWARPH_MESSAGE" >>~/$SWARPH_CELL.notices`)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", n.With("SHELL=/bin/bash").Env, &n.account, &n.account
	cmd.WaitDelay = glance
	testenv.Must(n.T, cmd.Start())
	n.mu.Lock()
	defer n.mu.Unlock()
	n.watchdog = cmd
}

// endWatchdog gives it no chance to finish what it is doing.
func (n *night) endWatchdog() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watchdog != nil {
		_, _ = n.watchdog.Process.Kill(), n.watchdog.Wait()
		if n.watchdog.ProcessState.Exited() {
			n.T.Errorf("the watchdog had ended by itself: %v", n.watchdog.ProcessState)
		}
		n.watchdog = nil
	}
}

// endClients keeps them from writing to the home while it is being removed.
func (n *night) endClients() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, c := range n.cells {
		for _, one := range c.clients {
			_ = one.Signal(syscall.SIGKILL)
		}
	}
	_ = n.Command(".", n.Path("bin/tmux"), "-S", n.server.Socket, "kill-server").Run()
}

// client is a client process, with its session file as last seen.
type client struct {
	proc.ID
	file gjson.Result
	// doomed is set when the drill itself is about to end it.
	doomed bool
}

func (c client) conversation() string { return c.file.Get("sessionId").Str }
func (c client) guest() bool          { return strings.HasPrefix(c.file.Get("tmux").Str, "guest:") }
func (c client) background() bool     { return c.file.Get("kind").Str == "bg" }

// watchClients notes each client that comes or goes. It reads the session files for
// itself, so that a mistake in swarph's reading of them is not the judge's too.
func (n *night) watchClients(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(glance) {
		paths, _ := filepath.Glob(n.Path(configDir + "/sessions/*.json"))
		var live []client
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			file := gjson.ParseBytes(text)
			id := proc.ID{PID: int(file.Get("pid").Int()), Start: file.Get("procStart").Int()}
			if gjson.ValidBytes(text) && file.Get("status").Exists() && !file.Get("spare").Bool() && id.Alive() {
				live = append(live, client{ID: id, file: file})
			}
		}
		n.mu.Lock()
		for _, c := range n.cells {
			c.see(live)
		}
		n.mu.Unlock()
	}
}
