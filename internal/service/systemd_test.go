package service

import (
	"os"
	"testing"

	"swarph/internal/service/servicetest"
	"swarph/internal/test/testenv"
)

func TestEitherManagerMayBeStopping(t *testing.T) {
	m := servicetest.Systemd(testenv.New(t))
	if Stopping(t.Context(), m.Env) {
		t.Error("both are running, and one was said to be stopping")
	}
	for _, stopping := range []string{servicetest.SystemStopping, servicetest.UserStopping} {
		path := m.Write(stopping, "")
		if !Stopping(t.Context(), m.Env) {
			t.Errorf("%s was missed", stopping)
		}
		testenv.Must(t, os.Remove(path))
	}

	// A failed unit makes it exit 1 as well.
	m.Script("systemd/systemctl", "echo degraded; exit 1")
	if Stopping(t.Context(), m.Env) {
		t.Error("a degraded system was said to be stopping")
	}
}

func TestNothingIsAskedWhereTheUserHasNoManager(t *testing.T) {
	m := servicetest.Systemd(testenv.New(t))
	m.Write(servicetest.SystemStopping, "")
	testenv.Must(t, os.Remove(m.Path("run/systemd/private")))

	if Stopping(t.Context(), m.Env) {
		t.Error("it was said to be stopping")
	}
	if got := Systemd(m.Home).State(t.Context(), m.Env); got != (State{}) {
		t.Errorf("state: %+v", got)
	}
	if Linger(t.Context(), m.Env) == nil {
		t.Error("lingering was said to be on")
	}
	if calls := m.Read(servicetest.Calls); calls != "" {
		t.Errorf("it ran:\n%s", calls)
	}
}

func TestLoginctlIsTakenOnlyFromBesideSystemctl(t *testing.T) {
	m := servicetest.Systemd(testenv.New(t))
	m.Script("first/systemctl", "")
	m = m.With("PATH=" + m.Path("first") + ":" + m.Getenv("PATH"))

	if Linger(t.Context(), m.Env) == nil || m.Read(servicetest.Calls) != "" {
		t.Errorf("another loginctl was run: %s", m.Read(servicetest.Calls))
	}
}

func TestTheStateFollowsTheService(t *testing.T) {
	m := servicetest.Systemd(testenv.New(t))
	manager := Systemd(m.Path("home/.config"))
	check := func(when string, want State) {
		t.Helper()
		got := manager.State(t.Context(), m.Env)
		if want.Running {
			want.PID = max(got.PID, 1)
		}
		if got != want {
			t.Errorf("%s: %+v; want %+v", when, got, want)
		}
	}
	check("at first", State{Reachable: true, Lingering: LingerOff})

	text, err := manager.Render(Job{Args: []string{"/bin/sleep", "600"}})
	testenv.Must(t, err)
	testenv.Must(t, manager.Install(t.Context(), text, m.Env))
	testenv.Must(t, Linger(t.Context(), m.Env))
	check("installed", State{Installed: true, Reachable: true, Enabled: true, Running: true, Lingering: LingerOn})

	m.Output(".", m.Path("systemd/systemctl"), "--user", "stop")
	check("stopped", State{Installed: true, Reachable: true, Enabled: true, Lingering: LingerOn})

	testenv.Must(t, manager.Uninstall(t.Context(), m.Env))
	check("removed", State{Reachable: true, Lingering: LingerOn})
	if left := m.Snapshot("home"); len(left) != 0 {
		t.Errorf("left: %v", left)
	}
}
