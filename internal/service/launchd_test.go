package service

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

// launchctl keeps a directory for each domain, and in it a file for each service. A service
// that was booted out stays for two more looks. Until it has gone a bootstrap is refused, as
// it is in the wrong kind of session.
const launchctl = `cd ~/launchd
echo "$*" >>~/calls
case $1 in
bootout)
	[ -e "$2" ] || exit 3
	[ -n "$STUCK" ] || echo 2 >"$2" ;;
print)
	[ -e "$2" ] || exit 113
	[ -f "$2" ] || exit 0
	left=$(cat "$2")
	case $left in
	0) rm "$2"; exit 113 ;;
	[12]) echo $((left - 1)) >"$2" ;;
	*) printf '%s = {\n\tstate = running\n\tpid = 77\n}\n' "$2" ;;
	esac ;;
kickstart)
	[ -e "$3" ] || exit 113 ;;
bootstrap)
	[ -d "$2" ] || exit 125
	case $2 in gui/*) type=Aqua ;; *) type=Background ;; esac
	grep -q "SessionType</key><string>$type<" "$3" || exit 134
	[ ! -e "$2/swarph.watchdog" ] || exit 5
	echo running >"$2/swarph.watchdog" ;;
esac`

// mac is a machine with a stand-in for launchd, on which the user has logged in over ssh.
type mac struct {
	*testenv.Machine
	agent launchd
	// plist is the file of some job.
	plist string
}

func newMac(t *testing.T) mac {
	t.Helper()
	m := testenv.New(t)
	m.Script("bin/launchctl", launchctl)
	m.Mkdir("home/launchd/user/501")

	agent := Launchd(m.Home, 501).driver.(launchd)
	agent.otherHome = false
	plist, err := agent.Render(Job{Args: []string{"swarph"}})
	testenv.Must(t, err)
	return mac{m.With("PATH=" + m.Path("bin") + ":" + testenv.SystemPath), agent, plist}
}

func (m mac) loaded() []string {
	found, _ := filepath.Glob(m.Home + "/launchd/*/501/*")
	return found
}

func TestLaunchdIsWaitedForInWhicheverDomainThereIs(t *testing.T) {
	m := newMac(t)
	// First over ssh, and then after a login at the screen.
	for _, domain := range []string{"user/501", "user/501", "gui/501", "gui/501"} {
		want := filepath.Join(m.Mkdir("home/launchd/"+domain), label)
		testenv.Must(t, m.agent.Install(t.Context(), m.plist, m.Env))
		if !slices.Equal(m.loaded(), []string{want}) || m.Read(want) != "running\n" {
			t.Fatalf("in %s: %q", domain, m.loaded())
		}
	}

	testenv.Must(t, m.agent.Uninstall(t.Context(), m.Env))
	if file.Exists(m.agent.path) || m.loaded() != nil {
		t.Errorf("the file or the agent is left: %q", m.loaded())
	}
}

func TestAnAgentThatNeverEndsIsReported(t *testing.T) {
	m := newMac(t)
	testenv.Must(t, m.agent.Install(t.Context(), m.plist, m.Env))
	m.agent.patience = time.Millisecond
	stuck := m.With("STUCK=1").Env

	err := m.agent.Install(t.Context(), m.plist, stuck)
	if _, ok := errors.AsType[ManagerError](err); !ok {
		t.Errorf("it was said to be restarted: %v", err)
	}
	err = m.agent.Uninstall(t.Context(), stuck)
	if err == nil || !file.Exists(m.agent.path) {
		t.Errorf("it was said to be removed: %v", err)
	}
}

func TestAnAgentIsRestartedWhetherOrNotItIsLoaded(t *testing.T) {
	m := newMac(t)
	manager := Manager{Path: m.agent.path, driver: m.agent}
	running := State{
		Installed: true, Reachable: true, Enabled: true, Running: true, PID: 77, Lingering: LingerNotNeeded,
	}
	testenv.Must(t, manager.Install(t.Context(), m.plist, m.Env))
	m.Output(".", "/bin/sh", "-c", manager.Restart())

	testenv.Must(t, os.Remove(m.loaded()[0]))
	if got := manager.State(t.Context(), m.Env); got.Running || got.Enabled || !got.Reachable {
		t.Errorf("once unloaded: %+v", got)
	}
	m.Output(".", "/bin/sh", "-c", manager.Restart())
	if got := manager.State(t.Context(), m.Env); got != running {
		t.Errorf("once restarted: %+v", got)
	}
}

func TestLaunchdIsToldNothingAboutAnotherHome(t *testing.T) {
	m := newMac(t)
	manager := Launchd(m.Home, 501)

	err := manager.Install(t.Context(), m.plist, m.Env)
	if _, ok := errors.AsType[ManagerError](err); !ok {
		t.Errorf("it was said to be started: %v", err)
	}
	if got := manager.State(t.Context(), m.Env); got != (State{Installed: true}) {
		t.Errorf("state: %+v", got)
	}
	testenv.Must(t, manager.Uninstall(t.Context(), m.Env))
	if file.Exists(m.Path("home/calls")) {
		t.Errorf("launchctl was run: %s", m.Read("home/calls"))
	}
}
