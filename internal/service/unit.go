package service

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const unitFormat = `# %s "swarph watchdog --install-service" replaces this file;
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
# Cells inherit this. The default of 200 would make them the first victims when memory
# runs out. Where 0 is not allowed, systemd leaves the manager's own value.
OOMScoreAdjust=0

[Install]
WantedBy=default.target
`

const paneDropIn = "# " + signature + `
# From version 3.4, tmux puts each pane in a scope. By default, systemd would end the
# whole pane, and its client, when the kernel kills one tool for lack of memory.
[Scope]
OOMPolicy=continue
`

// throughShell starts a program whose path systemd would refuse.
var throughShell = [...]string{"/bin/sh", "-c", `exec "$@"`, "sh"}

func (systemd) Render(job Job) (string, error) {
	args := job.Args
	if !isPlainPath(args[0]) {
		args = slices.Concat(throughShell[:], args)
	}
	var words []string
	for _, arg := range args {
		words = append(words, strings.ReplaceAll(quote(arg), "$", "$$"))
	}
	var environment strings.Builder
	for _, variable := range job.Env {
		fmt.Fprintf(&environment, "Environment=%s\n", quote(variable))
	}
	start := strings.Join(words, " ")
	return fmt.Sprintf(unitFormat, signature, unit, start, &environment, stopPatience.Seconds()), nil
}

// isPlainPath reports whether systemd takes a path as a program's. In an argument it takes anything.
func isPlainPath(path string) bool {
	needsEscapes := strconv.Quote(path) != `"`+path+`"`
	return !needsEscapes && !strings.ContainsAny(path, `'$`)
}

// quote writes one word as systemd.syntax(7) reads it. Go's escapes are a subset
// of systemd's, and "%" would start a specifier.
func quote(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }

func (systemd) parse(text string) (Job, error) {
	var job Job
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch key {
		case "ExecStart":
			args, err := unquote(strings.ReplaceAll(value, "$$", "$"))
			if err != nil {
				return Job{}, err
			}
			job.Args = args
		case "Environment":
			variables, err := unquote(value)
			if err != nil {
				return Job{}, err
			}
			job.Env = append(job.Env, variables...)
		}
	}
	if len(job.Args) > len(throughShell) && slices.Equal(job.Args[:len(throughShell)], throughShell[:]) {
		job.Args = job.Args[len(throughShell):]
	}
	return job, nil
}

// unquote reads a list of words that quote wrote.
func unquote(text string) ([]string, error) {
	var words []string
	for text != "" {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return nil, err
		}
		word, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it.
		words = append(words, strings.ReplaceAll(word, "%%", "%"))
		text = strings.TrimSpace(text[len(quoted):])
	}
	return words, nil
}
