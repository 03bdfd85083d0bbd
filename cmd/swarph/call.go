package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/term"

	"swarph/hooks"
	"swarph/internal/message"
	"swarph/internal/watchdog/spec"
)

// call is one run of the program: its environment and its streams.
type call struct {
	program       string
	args, environ []string
	env           hooks.Env
	// config is config.yaml as it was when the program started.
	config        spec.Config
	stdin, stdout *os.File
	stderr        io.Writer
}

// say prints a line. Whatever in it could drive the terminal is spelt out.
func (c *call) say(format string, args ...any) {
	fmt.Fprintln(c.stdout, message.Line(fmt.Sprintf(format, args...)))
}

func (c *call) printJSON(value any) error {
	encoder := json.NewEncoder(c.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// secondsSince is an age for JSON, which is null when the time is not known.
func secondsSince(t, now time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(int64(max(now.Sub(t), 0) / time.Second))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

var errNotConfirmed = errors.New("not confirmed; nothing was written")

// confirm asks at the terminal. Anything but a yes is an error.
func (c *call) confirm(question string) error {
	fmt.Fprintf(c.stderr, "%s [y/N] ", question)
	answer := strings.ToLower(c.readLine())
	if answer != "y" && answer != "yes" {
		return errNotConfirmed
	}
	return nil
}

// readLine reads one byte at a time, so that the answer to the next question stays unread.
func (c *call) readLine() string {
	var line []byte
	next := make([]byte, 1)
	for {
		if _, err := c.stdin.Read(next); err != nil || next[0] == '\n' {
			return strings.TrimSpace(string(line))
		}
		line = append(line, next[0])
	}
}

func (c *call) needHome() error {
	if c.env.Home() == "" {
		return errors.New("HOME is not set to an absolute path")
	}
	return nil
}

// binary is the path that the user ran. A link is kept, since the versioned file
// behind it may be gone after an upgrade.
func (c *call) binary() (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", err
	}
	named, err := exec.LookPath(c.program)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return running, nil
	}
	namedFile, namedErr := os.Stat(named)
	runningFile, runningErr := os.Stat(running)
	if namedErr == nil && runningErr == nil && !os.SameFile(namedFile, runningFile) {
		return running, nil
	}
	return filepath.Abs(named)
}

// lastingBinary is the path to write into a hook or a service. It refuses one that will not last.
func (c *call) lastingBinary() (string, error) {
	path, err := c.binary()
	// "go run" builds in a work directory and, since Go 1.24, runs from its cache.
	if regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`).MatchString(path) {
		err := fmt.Errorf(`%s is a temporary file of "go run"`, path)
		return "", message.WithHint(err, "run ./install.sh, then use the swarph it installs")
	}
	return path, err
}
