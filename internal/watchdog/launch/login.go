package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
)

// systemPath is the PATH that a login shell starts from.
const systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

// report has a shell write its umask and environment to a named pipe, in words that every
// shell reads alike. The shell's own output will not do: a start-up file may send that
// to a log. The leading space keeps the line out of the user's history.
const report = ` /bin/sh -c umask >>"$SWARPH_PIPE"; exec /usr/bin/env -0 >>"$SWARPH_PIPE"`

// login is what the user's interactive login shell gives to a program that it starts.
type login struct {
	env   environment
	umask string
}

// loginInputs returns what the login shell starts from: the old client's values, and
// this process's for those that are not known or have gone stale.
func (r Request) loginInputs() environment {
	own := parseEnvironment(r.Environ)
	if r.Launch.Salt != "" {
		maps.DeleteFunc(own, func(name, _ string) bool { return name != "SHELL" && r.Launch.Variables[name] == "" })
	}
	inputs := environment{"HOME": r.userHome(), "PATH": systemPath}
	for _, env := range []environment{own, r.Launch.Variables} {
		for name, value := range env {
			isCronsShell := name == "SHELL" && value == "/bin/sh"
			if matches(name, inputVariables) && !isCronsShell && !isStale(value) {
				inputs[name] = value
			}
		}
	}
	// ZDOTDIR is as a rule set in ~/.zshenv, which zsh would skip if it had that already.
	if file.Exists(filepath.Join(inputs["HOME"], ".zshenv")) {
		delete(inputs, "ZDOTDIR")
	}
	return inputs
}

// isStale reports whether a value is the path of something that has gone, as a socket
// does with a reboot, or is a D-Bus address with such a path.
func isStale(value string) bool {
	if address, isBus := strings.CutPrefix(value, "unix:path="); isBus {
		value, _, _ = strings.Cut(address, ",")
	}
	return filepath.IsAbs(value) && !strings.Contains(value, ":") && !file.Exists(value)
}

// runLogin runs the user's interactive login shell in a directory. The shell has no
// terminal, so a question in a start-up file does not wait. It is told that it is in
// tmux, so it starts none.
func runLogin(ctx context.Context, inputs environment, dir string, deadline time.Duration) (login, error) {
	env := maps.Clone(inputs)
	if env["SHELL"] == "" {
		env["SHELL"] = usersShell(ctx, deadline)
	}
	shell := env["SHELL"]
	env["TMUX"], env["TERM"], env["TERM_PROGRAM"], env["PWD"] = "/dev/null,0,0", "screen", "tmux", dir

	args := []string{"/bin/sh", "-c", `exec "$@" >/dev/null 2>&1`, "sh", shell, "-l"}
	if !strings.HasSuffix(shell, "csh") { // tcsh takes no other flag with -l.
		args = append(args, "-i", "-c", report)
	}
	// The report is on the shell's input too, for tcsh and for a shell that a start-up
	// file puts in its place. There are copies for questions to use up.
	run := command.Cmd{Args: args, Dir: dir, Stdin: strings.Repeat(report+"\n", 8), Deadline: deadline}
	answer, err := readReport(ctx, run, env)

	umask, variables, _ := strings.Cut(answer, "\n")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause := "the login shell " + shell + " does not get through its start-up files in time"
		return login{}, &Refusal{Cause: cause, Remedy: "shorten them, or raise --deadline"}
	case variables != "":
		return login{parseEnvironment(strings.Split(variables, "\x00")).noted(), umask}, nil
	}
	if _, exited := errors.AsType[*command.ExitError](err); err != nil && !exited {
		return login{}, fmt.Errorf("the login shell %s cannot be run: %w", shell, err)
	}
	cause := "the login shell " + shell + " ends in its start-up files when it has no terminal"
	return login{}, &Refusal{Cause: cause, Remedy: "mend them"}
}

// readReport runs a shell, and returns what it writes to the pipe that SWARPH_PIPE names.
func readReport(ctx context.Context, shell command.Cmd, env environment) (string, error) {
	dir, err := file.Scratch(cmp.Or(env["TMPDIR"], "/tmp"), "swarph")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "pipe")
	reader, writer, err := makePipe(path)
	if err != nil {
		return "", err
	}
	answer := make(chan []byte, 1)
	go func() {
		defer func() { _ = reader.Close() }()
		text, _ := io.ReadAll(reader)
		answer <- text
	}()
	shell.Env = append(env.list(), "SWARPH_PIPE="+path)
	_, err = shell.Output(ctx)
	_ = writer.Close() // Until now it has kept the reader waiting.
	return string(<-answer), err
}

// usersShell asks bash, which looks an unset SHELL up in the user database, wherever that is.
func usersShell(ctx context.Context, deadline time.Duration) string {
	ask := command.Cmd{Args: []string{"/bin/bash", "--norc", "-c", `printf %s "$SHELL"`}, Deadline: deadline}
	shell, _ := ask.Output(ctx)
	if !file.Exists(string(shell)) {
		return "/bin/sh"
	}
	return string(shell)
}

// usersOwnLogin is what the user's own shell gives, for a client whose SHELL named another.
// It is empty otherwise, and if that shell gives no answer.
func (r Request) usersOwnLogin(ctx context.Context) environment {
	inputs := r.loginInputs()
	own := usersShell(ctx, r.Deadline)
	if inputs["SHELL"] == "" || file.RealPath(inputs["SHELL"]) == file.RealPath(own) {
		return nil
	}
	inputs["SHELL"] = own
	shell, _ := runLogin(ctx, inputs, r.userHome(), r.Deadline)
	return shell.env
}

// loginInCell runs the login shell in the cell's directory, and then direnv if the old
// client had used it. direnv runs only an .envrc that the user has allowed.
func (r Request) loginInCell(ctx context.Context) (login, error) {
	shell, err := runLogin(ctx, r.loginInputs(), r.Dir, r.Deadline)
	loaded, usedDirenv := strings.CutPrefix(r.Launch.Variables["DIRENV_DIR"], "-")
	if err != nil || !usedDirenv {
		return shell, err
	}
	program := command.Find("direnv", shell.env["PATH"]+":"+r.Launch.Path)
	direnv := command.Cmd{
		Args:     []string{program, "exec", loaded, "/usr/bin/env", "-0"},
		Env:      shell.env.list(),
		Dir:      loaded,
		Deadline: r.Deadline,
	}
	// If direnv fails, its variables are reported as missing. Its own words may quote a secret.
	if out, err := direnv.Output(ctx); err == nil {
		shell.env = parseEnvironment(strings.Split(string(out), "\x00")).noted()
	}
	return shell, nil
}
