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
	path := filepath.Join(configHome, "systemd/user", unit)
	return Manager{path, renderUnit, systemd{path}}
}

type systemd struct{ path string }

func systemctl(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }

func (systemd) Restart() string { return command.Join(systemctl("restart", unit)...) }

func (s systemd) Install(ctx context.Context, text string, env []string) error {
	if err := write(s.path, text); err != nil {
		return err
	}
	_ = run(ctx, env, systemctl("daemon-reload"))
	return run(ctx, env, systemctl("enable", unit), systemctl("restart", unit))
}

// Uninstall stops the service first: without the file, systemd would forget to spare the cells.
func (s systemd) Uninstall(ctx context.Context, env []string) error {
	stopErr := run(ctx, env, systemctl("disable", "--now", unit))
	if _, err := os.Lstat(filepath.Join(filepath.Dir(s.path), "default.target.wants", unit)); err == nil && stopErr != nil {
		return fmt.Errorf("the service is enabled and may be running, so %s was kept: %s", s.path, stopErr.Error())
	}
	if err := os.Remove(s.path); err != nil {
		return err
	}
	if stopErr == nil {
		_ = run(ctx, env, systemctl("daemon-reload"))
	}
	return stopErr
}

// quote writes one word as systemd.syntax(7) reads it. Go's escapes are a subset
// of systemd's, and "%" would start a specifier.
func quote(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }

func renderUnit(job Job) (string, error) {
	args := job.Args
	// systemd refuses these in a program's path, though not in an argument.
	if path := args[0]; strings.ContainsAny(path, `'$`) || strconv.Quote(path) != `"`+path+`"` {
		args = append([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, args...)
	}
	var start, environment strings.Builder
	for _, arg := range args {
		start.WriteString(" " + strings.ReplaceAll(quote(arg), "$", "$$"))
	}
	for _, variable := range job.Env {
		environment.WriteString("Environment=" + quote(variable) + "\n")
	}
	return fmt.Sprintf(`# %s "swarph watchdog --install-service" replaces this file;
# keep your own settings in a drop-in (systemctl --user edit %s).
[Unit]
Description=swarph watchdog for Claude Code cells

[Service]
ExecStart=%s
%sRestart=always
RestartSec=10
TimeoutStopSec=%.0f
# A tmux server that could not be given a scope of its own is in this unit's control
# group. It and its cells must outlive a stop or a restart, and a cell that runs out
# of memory must not stop the watchdog.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`, signature, unit, start.String()[1:], &environment, stopPatience.Seconds()), nil
}
