package launch

import (
	"context"
	"strings"
	"sync"
	"time"

	"swarph/cellyaml"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// Memory is what one run of swarph knows of launches and never stores. The zero value is
// ready to use, by several goroutines at once.
type Memory struct {
	mu      sync.Mutex
	clients map[cellyaml.Role]heldClient
	// logins are keyed by the login shell's inputs, so that cells share its runs.
	logins map[string]*sharedLogin
}

// heldClient is a client's whole environment, secrets included.
type heldClient struct {
	id  rule.ProcessID
	env environment
}

// sharedLogin is up to two runs of the login shell in the user's home.
type sharedLogin struct {
	// began is the time since boot at which it was first asked for.
	began         time.Duration
	first, second func() (login, error)
}

// Hold keeps a live client's variables, so that they outlast it.
func (m *Memory) Hold(role cellyaml.Role, noted rule.Launch) {
	if m.held(role).id == noted.Client {
		return
	}
	env := environmentOf(noted.Client.PID)
	if len(env) == 0 || !isWhole(proc.ID(noted.Client)) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.clients == nil {
		m.clients = map[cellyaml.Role]heldClient{}
	}
	m.clients[role] = heldClient{noted.Client, env}
}

func (m *Memory) held(role cellyaml.Role) heldClient {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.clients[role]
}

// environmentOf is empty for a process that has gone.
func environmentOf(pid int) environment {
	started, _ := proc.ReadLaunch(pid)
	return parseEnvironment(started.Environ())
}

// login returns runs of the login shell that began no earlier than notBefore, a time since boot.
func (m *Memory) login(ctx context.Context, r Request, notBefore time.Duration) *sharedLogin {
	inputs := r.loginInputs()
	key := strings.Join(inputs.list(), "\x00")
	m.mu.Lock()
	defer m.mu.Unlock()
	if shared := m.logins[key]; shared != nil && shared.began >= notBefore {
		return shared
	}
	if m.logins == nil {
		m.logins = map[string]*sharedLogin{}
	}
	run := func() (login, error) { return runLogin(ctx, inputs, r.userHome(), r.Deadline) }
	now, _ := proc.ReadClock()
	m.logins[key] = &sharedLogin{began: now.Awake, first: sync.OnceValues(run), second: sync.OnceValues(run)}
	return m.logins[key]
}
