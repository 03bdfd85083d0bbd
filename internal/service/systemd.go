package service

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

const unit = "swarph-watchdog.service"

// Systemd is a user unit under configHome, which is ~/.config unless moved.
func Systemd(configHome string) Manager {
	dir := filepath.Join(configHome, "systemd/user")
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Manager{
		Path: filepath.Join(dir, unit), Render: renderUnit, enabled: filepath.Join(dir, "default.target.wants", unit),
		tidy:  systemctl("daemon-reload"),
		start: [][]string{systemctl("enable", unit), systemctl("restart", unit)},
		stop:  [][]string{systemctl("disable", "--now", unit)},
	}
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
# A tmux server that the watchdog starts is in this unit's control group. It and
# its cells must outlive a stop or a restart, and a cell that runs out of memory
# must not stop the watchdog.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`, signature, unit, start.String()[1:], &environment, stopPatience.Seconds()), nil
}
