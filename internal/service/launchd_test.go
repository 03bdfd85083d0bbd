package service

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

// launchctl keeps a directory for each domain. A service that was booted out stays
// for two more looks, and is refused in the meantime, as it is in the wrong session.
const launchctl = `cd ~/launchd
case $1 in
bootout) [ -e "$2" ] && { [ -n "$STUCK" ] || echo 2 >"$2"; } ;;
print) [ -e "$2" ] || exit 113
	[ -f "$2" ] && left=$(cat "$2") && case $left in 0) rm "$2"; exit 113 ;; [12]) echo $((left - 1)) >"$2" ;; esac; exit 0 ;;
bootstrap) [ -d "$2" ] || exit 125
	case $2 in gui/*) type=Aqua ;; *) type=Background ;; esac
	grep -q "SessionType</key><string>$type<" "$3" || exit 134
	[ ! -e "$2/swarph.watchdog" ] || exit 5
	echo running >"$2/swarph.watchdog" ;;
esac`

func TestLaunchdIsWaitedForInWhicheverDomainThereIs(t *testing.T) {
	m := testenv.New(t)
	m.Script("bin/launchctl", launchctl)
	m = m.With("PATH=" + m.Path("bin") + ":" + testenv.SystemPath)
	agent := Launchd(m.Home, 501).driver.(launchd)
	agent.otherHome = false
	manager := Manager{agent.path, agent}
	text, err := manager.Render(Job{Args: []string{"swarph"}})
	testenv.Must(t, err)
	loaded := func() []string {
		found, _ := filepath.Glob(m.Home + "/launchd/*/501/*")
		return found
	}
	// First over ssh, and then after a login at the screen.
	for _, domain := range []string{"user/501", "user/501", "gui/501", "gui/501"} {
		want := filepath.Join(m.Mkdir("home/launchd/"+domain), label)
		testenv.Must(t, manager.Install(t.Context(), text, m.Env))
		if got := loaded(); len(got) != 1 || got[0] != want || m.Read(want) != "running\n" {
			t.Fatalf("in %s: %q", domain, got)
		}
		testenv.MustSay(t, manager.Restart(), "bootstrap "+domain)
	}

	impatient, stuck := manager.driver.(launchd), m.With("STUCK=1").Env
	impatient.patience = time.Millisecond
	if _, ok := errors.AsType[ManagerError](impatient.Install(t.Context(), text, stuck)); !ok {
		t.Error("an agent that never ended was said to be restarted")
	}
	if err := impatient.Uninstall(t.Context(), stuck); err == nil || m.Read(manager.Path) != text {
		t.Errorf("an agent that never ended was said to be removed: %v", err)
	}

	testenv.Must(t, manager.Uninstall(t.Context(), m.Env))
	if _, err := os.Stat(manager.Path); err == nil || loaded() != nil {
		t.Errorf("left: %v, %q", err, loaded())
	}
}
