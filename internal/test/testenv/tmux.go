package testenv

import (
	"strings"
)

// Tmux is a private tmux server, started by its first session.
type Tmux struct {
	m       *Machine
	program string
	Socket  string
}

// NewTmux puts tmux on the machine's PATH. Whatever server is on the socket when
// the test ends is stopped.
func NewTmux(m *Machine) *Tmux {
	m.T.Helper()
	server := &Tmux{m: m, program: m.Use("tmux"), Socket: m.Mkdir("tmux") + "/socket"}
	stop := m.Command(".", server.program, "-S", server.Socket, "kill-server")
	m.T.Cleanup(func() { _ = stop.Run() })
	return server
}

// Run runs a tmux command that must succeed.
func (s *Tmux) Run(args ...string) string {
	s.m.T.Helper()
	args = append([]string{"-u", "-S", s.Socket, "-f", "/dev/null"}, args...)
	return strings.TrimRight(s.m.Output(".", s.program, args...), "\n")
}

// Kill ends the server and waits until it is gone, which kill-server alone does not.
func (s *Tmux) Kill() {
	t := s.m.T
	t.Helper()
	ps, pid := Need(t, "ps"), s.Run("display-message", "-p", "#{pid}")
	s.Run("kill-server")
	Eventually(t, "the tmux server is gone", func() bool {
		state := strings.TrimSpace(Run(t, s.m.Command(".", ps, "-o", "stat=", "-p", pid)).Stdout)
		return state == "" || state[0] == 'Z'
	})
}

// Pane is a pane on a private server.
type Pane struct {
	server *Tmux
	ID     string
}

// Pane returns the pane with an id.
func (s *Tmux) Pane(id string) Pane { return Pane{s, id} }

// Start runs a shell line in a new session.
func (s *Tmux) Start(session, dir, line string) Pane {
	s.m.T.Helper()
	id := s.Run(
		"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "160", "-y", "50",
		"-s", session, "-c", s.m.Path(dir), "/bin/sh", "-c", line,
	)
	return s.Pane(id)
}

// Keys sends tmux key names or text, one call each.
func (p Pane) Keys(keys ...string) {
	p.server.m.T.Helper()
	for _, key := range keys {
		p.server.Run("send-keys", "-t", p.ID, key)
	}
}

// Screen returns the pane's text, with its history.
func (p Pane) Screen() string {
	p.server.m.T.Helper()
	return p.server.Run("capture-pane", "-p", "-J", "-S", "-", "-t", p.ID)
}

// WaitFor waits until the pane shows some text.
func (p Pane) WaitFor(text string) {
	t := p.server.m.T
	t.Helper()
	var screen string
	defer func() {
		if !strings.Contains(screen, text) {
			t.Logf("the pane shows:\n%s", screen)
		}
	}()
	Eventually(t, "the pane shows "+text, func() bool {
		screen = p.Screen()
		return strings.Contains(screen, text)
	})
}
