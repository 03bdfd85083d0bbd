// Package service keeps the watchdog running under the user's service manager.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

// signature marks a file as ours to replace or remove.
const signature = "Written by swarph, format 1."

// stopPatience is how long the manager lets a respawn that has begun go on.
const stopPatience = 90 * time.Second

// Job is what the service runs.
type Job struct {
	Args []string
	// Env is a list of "NAME=value".
	Env []string
}

// Manager is a service manager's file for the watchdog, and its commands.
type Manager struct {
	Path string
	// Render returns the file for a job.
	Render func(Job) (string, error)

	driver
}

// driver is what differs between managers.
type driver interface {
	// Install writes the file, and starts or restarts the service.
	Install(ctx context.Context, text string, env []string) error
	// Uninstall stops the service and removes its file.
	Uninstall(ctx context.Context, env []string) error
	// Restart is the command line that starts the service as it is installed.
	Restart() string
}

// ManagerError reports that the file is as it should be, but the manager could
// not be told. Steps is what the user has to run.
type ManagerError struct {
	error
	Steps string
}

func run(ctx context.Context, env []string, steps ...[]string) error {
	for i, step := range steps {
		if _, err := (command.Cmd{Args: step, Env: env, Deadline: 2 * stopPatience}).Output(ctx); err != nil {
			left := command.Join(step...)
			for _, later := range steps[i+1:] {
				left += " && " + command.Join(later...)
			}
			return ManagerError{err, left}
		}
	}
	return nil
}

// Installed reports whether our file is there. Somebody else's is an error.
func (m Manager) Installed() (bool, error) {
	text, err := file.Read(m.Path, 1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && !bytes.Contains(text, []byte(signature)):
		err = fmt.Errorf("%s was not written by swarph, and is left alone", m.Path)
		err = message.WithHint(err, "if it is swarph's, and damaged: rm "+command.Word(m.Path))
	}
	return err == nil, err
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return file.Replace(path, []byte(text), 0o644)
}
