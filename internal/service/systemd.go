package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"swarph/internal/command"
)

const unit = "swarph-watchdog.service"

// Systemd is a user unit under configHome, which is ~/.config unless moved.
func Systemd(configHome string) Manager {
	driver := systemd{dir: filepath.Join(configHome, "systemd/user")}
	return Manager{Path: driver.unitPath(), PaneDropIn: driver.paneDropInPath(), driver: driver}
}

// systemd is a user's manager, with the directory of that user's own units.
type systemd struct{ dir string }

func (s systemd) unitPath() string { return filepath.Join(s.dir, unit) }

// paneDropInPath is read for every scope whose name starts with "tmux-spawn-".
func (s systemd) paneDropInPath() string {
	return filepath.Join(s.dir, "tmux-spawn-.scope.d/swarph.conf")
}

func systemctl(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }

func (systemd) Restart() string { return command.Join(systemctl("restart", unit)...) }

func (s systemd) Install(ctx context.Context, text string, env []string) error {
	if err := write(s.paneDropInPath(), paneDropIn); err != nil {
		return err
	}
	if err := write(s.unitPath(), text); err != nil {
		return err
	}
	// "enable" reloads too, and reports a manager that cannot be reached.
	_ = run(ctx, env, systemctl("daemon-reload"))
	return run(ctx, env, systemctl("enable", unit), systemctl("restart", unit))
}

// Uninstall stops the service first: without the file, systemd would forget to spare the cells.
func (s systemd) Uninstall(ctx context.Context, env []string) error {
	stopErr := run(ctx, env, systemctl("disable", "--now", unit))
	if stopErr != nil && s.isLinked() {
		// The error is not wrapped, since a ManagerError would say that the file is gone.
		cause := stopErr.Error()
		return fmt.Errorf("the service is enabled and may be running, so %s was kept: %s", s.unitPath(), cause)
	}
	if err := os.RemoveAll(s.paneDropInPath()); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(s.paneDropInPath())) // It stays if the user has drop-ins there.
	if err := os.Remove(s.unitPath()); err != nil {
		return err
	}
	if stopErr == nil {
		_ = run(ctx, env, systemctl("daemon-reload"))
	}
	return stopErr
}

// isLinked reports whether the link that "systemctl enable" makes is there.
func (s systemd) isLinked() bool {
	_, err := os.Lstat(filepath.Join(s.dir, "default.target.wants", unit))
	return err == nil
}

func (systemd) ask(ctx context.Context, env []string) State {
	if !hasUserManager(env) {
		return State{}
	}
	out, err := query(ctx, env, systemctl("show", "--property=UnitFileState,MainPID", unit)...)
	if err != nil {
		return State{}
	}
	properties := strings.Split(out, "\n")
	pid, _ := strconv.Atoi(getenv(properties, "MainPID"))
	return State{
		Reachable: true,
		Enabled:   getenv(properties, "UnitFileState") == "enabled",
		Running:   pid != 0,
		PID:       pid,
		Lingering: lingering(ctx, env),
	}
}

// hasUserManager reports whether an environment leads to a systemd of the user's.
// The system's own manager and logind answer to any environment, so they are
// asked only where this holds.
func hasUserManager(env []string) bool {
	runtimeDir := getenv(env, "XDG_RUNTIME_DIR")
	_, err := os.Stat(filepath.Join(runtimeDir, "systemd/private"))
	return filepath.IsAbs(runtimeDir) && err == nil
}

// Stopping reports whether the system is shutting down, or the user's manager is
// stopping after a logout. Where the user has no systemd it runs nothing, and is false.
//
// Both are asked because a shutdown ends the login sessions, and the clients in
// them, before the user's manager hears of it.
func Stopping(ctx context.Context, env []string) bool {
	if !hasUserManager(env) {
		return false
	}
	for _, manager := range []string{"--system", "--user"} {
		// The exit code is 1 for every state but "running", so only the word counts.
		state, _ := query(ctx, env, "systemctl", manager, "is-system-running")
		if state == "stopping" {
			return true
		}
	}
	return false
}
