// Package servicetest gives a scratch machine a stand-in for the user's systemd.
package servicetest

import (
	"swarph/internal/test/testenv"
)

// The files that steer the stand-in, and that it keeps, counted from the machine's root.
const (
	// Calls has a line for each call, such as "systemctl --user daemon-reload".
	Calls = "run/calls"
	// Output is what the service has printed.
	Output = "run/output"
	// Lingering exists while lingering is on.
	Lingering = "run/lingering"
	// LingerNeedsRoot makes "loginctl enable-linger" fail while it exists.
	LingerNeedsRoot = "run/linger-needs-root"
	// SystemStopping and UserStopping make that manager say "stopping" while they exist.
	SystemStopping = "run/system-stopping"
	UserStopping   = "run/user-stopping"
)

// systemctl really runs the unit's command, in as bare an environment as systemd's.
// It reads the unit with the shell, so it is right only for words without "$", "%" or "\".
const systemctl = `cd "$XDG_RUNTIME_DIR" || exit 1
echo "systemctl $*" >>calls
unit=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user/swarph-watchdog.service
running() { [ -e pid ] && ps -o stat= -p "$(cat pid)" | grep -qv Z; }
stop() {
	! running || kill "$(cat pid)"
	for _ in $(seq 600); do running || break; sleep 0.1; done
	rm -f pid
}
case $2 in
is-system-running)
	[ ! -e "${1#--}-stopping" ] || { echo stopping; exit 1; }
	echo running ;;
show)
	running && echo "MainPID=$(cat pid)" || echo MainPID=0
	[ -e enabled ] && echo UnitFileState=enabled || echo UnitFileState= ;;
enable) touch enabled ;;
disable) rm -f enabled; stop ;;
stop) stop ;;
restart)
	stop
	words=$(sed -n 's/^Environment=//p' "$unit"; sed -n 's/^ExecStart=//p' "$unit")
	eval "set -- $(echo "$words" | tr '\n' ' ')"
	env -i "HOME=$HOME" "TMPDIR=$TMPDIR" "TMUX_TMPDIR=$TMUX_TMPDIR" "XDG_RUNTIME_DIR=$PWD" "$@" >>output 2>&1 &
	echo $! >pid ;;
esac`

const loginctl = `cd "$XDG_RUNTIME_DIR" || exit 1
echo "loginctl $*" >>calls
case $* in
show-user*) [ -e lingering ] && echo Linger=yes || echo Linger=no ;;
*enable-linger)
	[ ! -e linger-needs-root ] || { echo 'Could not enable linger: Access denied' >&2; exit 1; }
	touch lingering ;;
esac`

// Systemd returns the same machine with a user's manager: stand-ins for systemctl and
// loginctl first on its PATH, and a runtime directory. The service ends with the test.
func Systemd(m *testenv.Machine) *testenv.Machine {
	m.T.Helper()
	m.Write("run/systemd/private", "")
	m.Write(Calls, "")
	m.Script("systemd/loginctl", loginctl)
	program := m.Script("systemd/systemctl", systemctl)
	m = m.With("PATH="+m.Path("systemd")+":"+m.Getenv("PATH"), "XDG_RUNTIME_DIR="+m.Path("run"))
	stop := m.Command(".", program, "--user", "stop")
	m.T.Cleanup(func() { _ = stop.Run() })
	return m
}
