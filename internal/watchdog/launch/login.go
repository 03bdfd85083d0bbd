package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/internal/command"
	"swarph/internal/file"
)

// systemPath is what a login shell starts from.
const systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

const (
	// report is what the login shell is asked to run, in words that every shell reads alike.
	report = `exec /bin/sh -c 'eval "$SWARPH_REPORT"'`

	// reporter writes the environment, as commands, to a named pipe. The shell's output
	// will not do: a start-up file may send that to a log, or leave a daemon holding it.
	reporter = `test -p "$SWARPH_PIPE" || exit; exec >"$SWARPH_PIPE"; unset SWARPH_PIPE SWARPH_REPORT TMUX TERM TERM_PROGRAM; ` +
		`echo "umask $(umask)"; export -p; echo swarph_answered=yes`

	// askShell takes over the environment of a login shell. That shell has no terminal,
	// so a start-up file that asks a question does not wait. It is told that it is in
	// tmux, so it starts none. The report is on its input too, for tcsh, and for a shell
	// that a start-up file puts in its place; there are copies for questions to use up.
	askShell = `swarph_dir=$(mktemp -d %s/swarph.XXXXXX) && mkfifo "$swarph_dir/pipe" || exit
eval "$(cat "$swarph_dir/pipe" &
	exec 3>"$swarph_dir/pipe"
	for copy in 1 2 3 4 5 6 7 8; do echo %s; done |
		TMUX=/dev/null,0,0 TERM=screen TERM_PROGRAM=tmux SWARPH_PIPE=$swarph_dir/pipe SWARPH_REPORT=%s %s >/dev/null 2>&1 3>&-)"
rm -r "$swarph_dir"
: "${swarph_answered:?the login shell ended before it gave its environment}"`
)

// login is the user's interactive login shell, and what it starts from. The
// rehearsal and the pane run the same lines, from the same empty environment.
type login struct {
	dir  string
	base environment
	// borrowed are lines that fetch secrets from the tmux server.
	borrowed []string
}

func (r Request) login(ctx context.Context) login {
	own := parseEnvironment(r.Environ)
	// The watchdog's own stand in only for those that are not known, or have gone stale.
	maps.DeleteFunc(own, func(name, _ string) bool {
		return r.Launch.Salt != "" && r.Launch.Variables[name] == "" && name != "SHELL"
	})
	base := environment{"HOME": r.home(), "PATH": systemPath}
	for _, env := range []environment{own, r.Launch.Variables} {
		for name, value := range env {
			// Cron's SHELL is not the user's choice, and a socket does not outlive a reboot.
			stale := name == "SHELL" && value == "/bin/sh" || name != "DISPLAY" && filepath.IsAbs(value) && !file.Exists(value)
			if matches(name, ambient) && !stale {
				base[name] = value
			}
		}
	}
	if base["SHELL"] == "" {
		// bash looks an unset SHELL up in the user database, wherever that is.
		shell, _ := command.Cmd{Args: []string{"/bin/bash", "--norc", "-c", `printf %s "$SHELL"`}, Deadline: r.Deadline}.Output(ctx)
		if base["SHELL"] = string(shell); !file.Exists(base["SHELL"]) {
			base["SHELL"] = "/bin/sh"
		}
	}
	return login{dir: r.Dir, base: base}
}

func export(name, value string) string { return "export " + command.Quote(name+"="+value) }

// start is the lines that come before the shell is asked.
func (l login) start() []string {
	lines := []string{"cd " + command.Quote(l.dir) + " || exit"}
	for _, name := range slices.Sorted(maps.Keys(l.base)) {
		lines = append(lines, export(name, l.base[name]))
	}
	return lines
}

func (l login) temp() string { return cmp.Or(l.base["TMPDIR"], "/tmp") }

// ask is the lines that take over the shell's environment, through a pipe under temp.
// detach is the program, if any, that parts the shell from a terminal.
func (l login) ask(temp, detach string) []string {
	shell := detach + ` "$SHELL" -l`
	if !strings.HasSuffix(l.base["SHELL"], "csh") { // It takes no other flag with -l.
		shell += " -i -c " + command.Quote(report)
	}
	lines := fmt.Sprintf(askShell, command.Quote(temp), command.Quote(" "+report), command.Quote(reporter), shell)
	return append([]string{lines}, l.borrowed...)
}

// borrow is a line that sets a variable as the tmux server has it. The value passes
// through a pipe, and is on no command line.
func borrow(tmux []string, name string) string {
	return `eval "$(` + command.Join(slices.Concat(tmux, []string{"-u", "show-environment", "-gs", name})...) + ` 2>/dev/null)"`
}

// rehearse returns the environment that a pane would have after start and ask. If
// the shell gives none and the request is forced, that is nil.
func (r Request) rehearse(ctx context.Context, l login) (environment, error) {
	temp, err := file.Scratch(l.temp(), "swarph") // A script that is killed leaves its pipe.
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	script := strings.Join(slices.Concat(l.start(), l.ask(temp, ""), []string{"exec /usr/bin/env -0"}), "\n")
	out, err := command.Cmd{Args: []string{"/bin/sh", "-c", script}, Deadline: r.Deadline}.Output(ctx)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, r.refuse("the login shell "+l.base["SHELL"]+" does not get through its start-up files in time", "shorten them, or raise --deadline")
	case err != nil:
		// What it printed is left out: an error can quote a secret.
		return nil, r.refuse("the login shell "+l.base["SHELL"]+" ends in its start-up files when it has no terminal", "mend them")
	}
	return parseEnvironment(strings.Split(string(out), "\x00")), nil
}
