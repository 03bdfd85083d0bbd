//go:build e2e

package drill

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// These paths are on the scratch machine.
const (
	configDir      = "home/.claude"
	stateDir       = "home/.swarph"
	watchdogOutput = "watchdog.out"
)

// night is one user's machine: one login, one tmux server, one watchdog.
type night struct {
	*testenv.Machine
	server *testenv.Tmux
	cells  []*cell
	began  time.Time
	// draw is for the test's own goroutine only, so that a seed always gives one schedule.
	draw *mathrand.Rand

	// mu guards what follows, and what each cell's history shares with watchClients.
	mu       sync.Mutex
	watchdog *exec.Cmd
	figures  figures
}

func newNight(t *testing.T, size int, draw *mathrand.Rand) *night {
	m := testenv.New(t).With("SHELL=/bin/bash")
	n := &night{Machine: m, server: testenv.NewTmux(m), began: time.Now(), draw: draw}
	n.figures.failures = map[failure]int{}
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("swarph")))
	m.Output(".", m.Path("swarph"), "hooks", "install", "activity-marker", "session-events")

	var dirs []string
	for range size {
		dirs = append(dirs, n.addCell().dir)
	}
	m.Output(n.cells[0].dir, m.Use("git"), "init")
	claudetest.Trust(m, dirs...)
	claudetest.Login(m, configDir)

	// A client that comes back without its cell's own API talks to this one, and is missed.
	profile := claudetest.NewAPI(t).LoginEnv()
	profile = append(profile, claudetest.NoRetries, "DATABASE_URL=postgres://db/prod", lackedVariable+"=production")
	m.Write("home/.profile", "export "+command.Join(profile...)+"\n")

	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	watching.Go(func() { n.watchClients(t.Context()) })
	t.Cleanup(func() {
		n.endWatchdog()
		n.endClients()
	})
	n.startWatchdog()
	each(n.cells, func(c *cell) {
		c.begin("first-turn", ordinary)
		c.rollCall()
	})
	return n
}

// addCell registers the next cell. They are called a, b, c and so on.
func (n *night) addCell() *cell {
	i := len(n.cells)
	name := string(rune('a' + i))
	c := &cell{night: n, name: name, dir: n.Path("home/" + name), tmuxSession: name, api: claudetest.NewAPI(n.T)}
	if i == 1 {
		c.dir = filepath.Join(n.cells[0].dir, name)
	}
	if i%2 == 0 {
		c.tmuxSession = "shared"
	}
	if i%3 == 0 {
		c.secret = rand.Text()
	}
	n.Mkdir(c.dir)
	registration := fmt.Sprintf("role: %s\ncwd: %s\ntmux_session: %s\n", name, c.dir, c.tmuxSession)
	n.Write("home/.config/swarph/cells/"+name+".yaml", registration)
	n.cells = append(n.cells, c)
	return c
}

func (n *night) startWatchdog() {
	output, err := os.OpenFile(n.Path(watchdogOutput), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	testenv.Must(n.T, err)
	defer func() { _ = output.Close() }()

	cmd := exec.CommandContext(n.T.Context(), n.Path("swarph"), "watchdog", "--all",
		"--every", "1s",
		"--threshold", threshold.String(),
		"--cycle", threshold.String(),
		"--tool-limit", toolLimit.String(),
		"--pending-cmd", "test -e ~/$SWARPH_CELL.inbox",
		"--notify-cmd", `echo "($SWARPH_NOTICE) $SWARPH_MESSAGE" >>~/$SWARPH_CELL.notices`,
	)
	cmd.Dir = "/"
	cmd.Env = n.Env
	cmd.Stdout = output
	cmd.Stderr = output
	testenv.Must(n.T, cmd.Start())
	n.mu.Lock()
	defer n.mu.Unlock()
	n.watchdog = cmd
}

// endWatchdog gives it no chance to finish what it is doing.
func (n *night) endWatchdog() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watchdog == nil {
		return
	}
	_ = n.watchdog.Process.Kill()
	_ = n.watchdog.Wait()
	if n.watchdog.ProcessState.Exited() {
		n.T.Errorf("the watchdog had ended by itself: %v", n.watchdog.ProcessState)
	}
	n.watchdog = nil
}

// serverProcess finds the tmux server.
func (n *night) serverProcess() proc.ID {
	pid, err := strconv.Atoi(n.server.Run("display-message", "-p", "#{pid}"))
	testenv.Must(n.T, err)
	server, _ := proc.Find(pid)
	return server.ID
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
