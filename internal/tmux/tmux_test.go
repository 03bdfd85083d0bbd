package tmux

import (
	"os"
	"testing"
	"time"

	"swarph/internal/command"
	"swarph/internal/test/testenv"
)

func private(t *testing.T) (*testenv.Machine, *testenv.Tmux, Server) {
	m := testenv.New(t)
	real := testenv.NewTmux(m)
	return m, real, Server{Program: testenv.Need(t, "tmux"), Socket: real.Socket, Env: m.Env}
}

func list(t *testing.T, s Server) []Pane {
	t.Helper()
	panes, err := s.List(t.Context())
	testenv.Must(t, err)
	return panes
}

func TestNoServerIsAnAnswer(t *testing.T) {
	_, real, s := private(t)
	if panes := list(t, s); panes != nil {
		t.Errorf("no socket: %+v", panes)
	}
	real.Start("a", ".", "cat")
	real.Run("set", "-s", "exit-empty", "off", ";", "kill-session", "-t", "a")
	if panes := list(t, s); panes != nil {
		t.Errorf("no session: %+v", panes)
	}
	real.Kill()
	if panes := list(t, s); panes != nil {
		t.Errorf("a left-over socket: %+v", panes)
	}
}

func TestGarbledOutputIsAFailure(t *testing.T) {
	m := testenv.New(t)
	for _, body := range []string{
		"", "echo 'pane %0 x|a'", "echo hello", "echo 'client $0'", "echo 'protocol version mismatch' >&2; exit 1",
	} {
		if panes, err := (Server{Program: m.Script("tmux", body)}).List(t.Context()); err == nil {
			t.Errorf("%q was read as %+v", body, panes)
		}
	}
}

func TestLookSeesModesClientsAndTheScreen(t *testing.T) {
	_, real, s := private(t)
	watched := real.Start("a", ".", "cat")
	pane := list(t, s)[0]
	testenv.Must(t, s.Paste(t.Context(), pane.ID, "-Enter;"))
	watched.WaitFor("-Enter;")
	now, screen, err := s.Look(t.Context(), pane)
	undisturbed := !now.InMode && !now.Diverted && now.LastInput.IsZero()
	if err != nil || !undisturbed || screen[now.CursorY] != "-Enter;" || now.CursorX != len("-Enter;") {
		t.Fatalf("%+v %q %v", now, screen, err)
	}

	real.Run("copy-mode", "-t", watched.ID, ";", "set", "-w", "-t", watched.ID, "synchronize-panes", "on")
	real.Start("person", ".", "TMUX= "+command.Join(s.Program, "-S", s.Socket, "attach", "-t", "=a"))
	testenv.Eventually(t, "all three show", func() bool {
		now, _, _ := s.Look(t.Context(), pane)
		return now.InMode && now.Diverted && !now.LastInput.IsZero()
	})
	if other := list(t, s)[1]; other.Session != "person" || !other.LastInput.IsZero() {
		t.Errorf("input to one session counted for another: %+v", other)
	}

	real.Run("kill-pane", "-t", watched.ID)
	if now, _, err := s.Look(t.Context(), pane); err == nil {
		t.Errorf("a closed pane was read as %+v", now)
	}
}

func TestTheKeysOfAControlModeClientShowOnlyAtTheTerminal(t *testing.T) {
	_, real, s := private(t)
	watched := real.Start("a", ".", "cat")
	iTerm := real.Start("desk", ".", "TMUX= "+command.Join(s.Program, "-S", s.Socket, "-CC", "attach", "-t", "=a"))
	testenv.Eventually(t, "it is attached", func() bool { return list(t, s)[0].Controlled })
	before := list(t, s)
	if before[1].Controlled {
		t.Errorf("it counted for another session: %+v", before[1])
	}

	// Date the terminal's last input back, so that the next key is sure to move it.
	longAgo := time.Unix(1e9, 0)
	testenv.Must(t, os.Chtimes(before[0].tty, longAgo, longAgo))
	iTerm.Keys("send-keys -t "+watched.ID+" hello Enter", "Enter")
	watched.WaitFor("hello\nhello")
	testenv.Eventually(t, "the terminal has the key's time", func() bool {
		return before[0].LastKey().After(before[0].LastInput.Add(-KeyResolution))
	})
}

func TestSocketOf(t *testing.T) {
	if got := SocketOf("/run/a,b,77,0") + SocketOf(""); got != "/run/a,b" {
		t.Error(got)
	}
}
