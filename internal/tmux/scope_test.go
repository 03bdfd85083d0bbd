package tmux

import (
	"testing"

	"swarph/internal/test/testenv"
)

// Stand-ins for systemd-run. Each refuses a "$" in its arguments, which a real one might expand.
const (
	newSystemdRun = `case "$*" in *'$'*) exit 1 ;; *OOMPolicy=continue*) UNIT=tolerant ;; *) UNIT=own ;; esac
exec /bin/sh`
	oldSystemdRun = `case "$*" in *'$'* | *OOMPolicy*) exit 1 ;; esac
UNIT=own exec /bin/sh`
	failingSystemdRun = `echo 'Failed to connect to bus' >&2; exit 1`
)

func TestAServerGetsAScopeThatOutlivesAnOOMKill(t *testing.T) {
	for name, c := range map[string]struct{ variable, systemdRun, want string }{
		"under a user manager":     {"MANAGERPID=1", newSystemdRun, "tolerant"},
		"under an old manager":     {"MANAGERPID=1", oldSystemdRun, "own"},
		"with no manager to reach": {"MANAGERPID=1", failingSystemdRun, "ours"},
		"from cron":                {"LOGNAME=a", newSystemdRun, "ours"},
	} {
		t.Run(name, func(t *testing.T) {
			m, real, s := private(t)
			m.Script("bin/systemd-run", c.systemdRun)
			t.Setenv("PATH", m.Getenv("PATH"))
			s.Env = m.With(c.variable, "UNIT=ours").Env

			args := []string{"/bin/sh", "-c", `echo "$0 in $UNIT."; exec cat`, "it's\n$HOME"}
			testenv.Must(t, s.Open(t.Context(), Window{Session: "a", Dir: m.Home, Args: args}))

			real.Pane("%0").WaitFor("it's\n$HOME in " + c.want + ".")
			if panes := list(t, s); len(panes) != 1 {
				t.Errorf("panes: %+v", panes)
			}
		})
	}
}
