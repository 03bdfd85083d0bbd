// Package service keeps the watchdog running under the user's service manager,
// which is systemd or launchd.
//
// A manager's programs are found on the PATH of the environment that a function
// is given, and run with that environment alone.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

// signature marks a file as swarph's to replace or remove.
const signature = "Written by swarph, format 1."

// stopPatience is how long the manager lets a respawn that has begun go on.
const stopPatience = 90 * time.Second

// maxFileMB is the size of the largest service file that is read.
const maxFileMB = 1

// Manager is a service manager's file for the watchdog, and its commands.
type Manager struct {
	Path string
	// PaneDropIn is a second file that comes and goes with the first, or "". It keeps
	// systemd from ending a tmux pane when one of its processes runs out of memory.
	PaneDropIn string

	driver
}

// driver is what differs between managers.
type driver interface {
	// Render returns the file for a job.
	Render(Job) (string, error)
	// Install writes the file, and starts or restarts the service.
	Install(ctx context.Context, text string, env []string) error
	// Uninstall stops the service and removes its file.
	Uninstall(ctx context.Context, env []string) error
	// Restart is the command line that starts the service as it is installed, or starts it again.
	Restart() string

	// parse reads a job back from a file that Render wrote.
	parse(text string) (Job, error)
	// ask returns all of State that the manager knows, which is all but Installed.
	ask(ctx context.Context, env []string) State
}

// State is how the watchdog's service stands.
type State struct {
	// Installed is set when swarph's file is there.
	Installed bool
	// Reachable is set when the user has a manager and it answered. Without that,
	// the fields below are not known.
	Reachable bool
	// Enabled is set when the service starts with the manager.
	Enabled bool
	// Running is set when the service has a process, which is PID.
	Running bool
	PID     int

	Lingering Lingering
}

// State asks the manager about the service. It changes nothing.
func (m Manager) State(ctx context.Context, env []string) State {
	state := m.ask(ctx, env)
	state.Installed, _ = m.Installed()
	return state
}

// Installed reports whether swarph's file is there. Somebody else's is an error.
func (m Manager) Installed() (bool, error) {
	text, err := m.Text()
	return text != "", err
}

// Text returns swarph's file, or "" if there is none. Somebody else's is an error.
func (m Manager) Text() (string, error) {
	text, err := file.Read(m.Path, maxFileMB)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !bytes.Contains(text, []byte(signature)):
		err = fmt.Errorf("%s was not written by swarph, and is left alone", m.Path)
		return "", message.WithHint(err, "if it is swarph's, and damaged: rm "+command.Word(m.Path))
	}
	return string(text), nil
}

// ErrEdited reports a service file whose command line is no longer as swarph writes one.
var ErrEdited = errors.New("its command line was edited by hand")

// Job returns what the installed service runs, or the zero Job if there is no service.
func (m Manager) Job() (Job, error) {
	text, err := m.Text()
	if text == "" {
		return Job{}, err
	}
	job, err := m.parse(text)
	if err != nil || !job.isWellFormed() {
		return Job{}, fmt.Errorf("%s: %w", m.Path, ErrEdited)
	}
	return job, nil
}

// ManagerError reports that the file is as it should be, but the manager could
// not be told. Steps is what the user has to run.
type ManagerError struct {
	error
	Steps string
}

// run runs commands that change something, and stops at the first that fails.
func run(ctx context.Context, env []string, steps ...[]string) error {
	for i, step := range steps {
		if _, err := output(ctx, env, 2*stopPatience, step); err != nil {
			var left []string
			for _, step := range steps[i:] {
				left = append(left, command.Join(step...))
			}
			return ManagerError{err, strings.Join(left, " && ")}
		}
	}
	return nil
}

// query runs a command that changes nothing. It returns what was printed also on failure.
func query(ctx context.Context, env []string, args ...string) (string, error) {
	return output(ctx, env, command.DefaultDeadline, args)
}

func output(ctx context.Context, env []string, deadline time.Duration, args []string) (string, error) {
	program, err := find(args[0], env)
	if err != nil {
		return "", err
	}
	cmd := command.Cmd{Args: slices.Concat([]string{program}, args[1:]), Env: env, Deadline: deadline}
	out, err := cmd.Output(ctx)
	return strings.TrimSpace(string(out)), err
}

// find returns a program's path. loginctl is taken from systemctl's directory,
// so that the two always speak to the same systemd.
func find(program string, env []string) (string, error) {
	path := getenv(env, "PATH")
	if program == "loginctl" {
		path = filepath.Dir(command.Find("systemctl", path))
	}
	found := command.Find(program, path)
	if !filepath.IsAbs(found) {
		return "", fmt.Errorf("%s is not installed", program)
	}
	return found, nil
}

// getenv looks a variable up in a list of "NAME=value". The last value wins.
func getenv(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		value, found := strings.CutPrefix(variable, name+"=")
		if found {
			return value
		}
	}
	return ""
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return file.Replace(path, []byte(text), 0o644)
}
