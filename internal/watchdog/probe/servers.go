package probe

import (
	"context"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"swarph/internal/proc"
	"swarph/internal/tmux"
)

// farewellTime is how long a waiting tmux may take to notice that its server has gone.
const farewellTime = 2 * time.Second

// WatchTmuxServers has each pass leave a "tmux wait-for" waiting on every cell's server,
// until ctx ends. That is the only way to tell a server's crash from kill-server: its
// clients end alike, but only an orderly exit releases those who wait.
func (m *Machine) WatchTmuxServers(ctx context.Context) {
	m.servers = &serverWatch{waiters: map[proc.ID]*waiter{}, wait: func(server tmux.Server, id proc.ID) bool {
		return waitForCrash(ctx, server, id)
	}}
}

// serverWatch is the servers that are being waited on. A nil one sees no crash.
type serverWatch struct {
	wait    func(tmux.Server, proc.ID) (crashed bool)
	mu      sync.Mutex
	waiters map[proc.ID]*waiter
}

type waiter struct {
	// crashed may be read once done is closed.
	done    chan struct{}
	crashed bool
}

// watch starts to wait on a server, unless that has begun already.
func (w *serverWatch) watch(server tmux.Server, id proc.ID) {
	if w == nil || server.Socket == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiters[id] != nil {
		return
	}
	started := &waiter{done: make(chan struct{})}
	w.waiters[id] = started
	go func() {
		started.crashed = w.wait(server, id)
		close(started.done)
		if !started.crashed {
			// If the server still runs, the next pass waits on it again.
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.waiters, id)
		}
	}()
}

// crashed reports whether a server was seen to crash.
func (w *serverWatch) crashed(id proc.ID) bool {
	if w == nil || id.Alive() {
		return false
	}
	w.mu.Lock()
	waiting := w.waiters[id]
	w.mu.Unlock()
	if waiting == nil {
		return false
	}
	select {
	case <-waiting.done:
		return waiting.crashed
	case <-time.After(farewellTime):
		return false
	}
}

// waitForCrash returns when the server has gone, or cannot be waited on.
func waitForCrash(ctx context.Context, server tmux.Server, id proc.ID) bool {
	// The child is tied to this thread, so that a watchdog that is killed leaves none behind.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	program := server.Program
	if _, err := exec.LookPath(server.Native); err == nil {
		program = server.Native // Another version may be unable to talk to it.
	}
	// The pid that it prints first shows that it reached this very server.
	args := []string{"-S", server.Socket, "display-message", "-p", "#{pid}", ";", "wait-for", "swarph-server-watch"}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append([]string{}, server.Env...), "/", proc.EndsWithParent()
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // The exit code tells it all.
	reached := strings.TrimSpace(string(out)) == strconv.Itoa(id.PID)
	return reached && cmd.ProcessState.ExitCode() == 1
}
