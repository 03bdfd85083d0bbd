// Command swarph keeps watch over unattended Claude Code sessions.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"swarph/internal/message"
	"swarph/internal/watchdog/spec"
)

const version = "0.3.0"

// exitCode is an error that sets the exit status and prints nothing.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// The exit codes of every command that does not list its own.
const (
	exitOK      exitCode = 0
	exitFailed  exitCode = 1
	exitBadCall exitCode = 2
)

// failure is an error that is printed and then sets the exit status.
type failure struct {
	error
	code exitCode
}

func (f failure) Unwrap() error { return f.error }

func main() { os.Exit(int(run(os.Args, os.Stdin, os.Stdout, os.Stderr))) }

func run(args []string, stdin, stdout *os.File, stderr io.Writer) exitCode {
	if runHook(args[1:], stdin) {
		return exitOK
	}
	if isPane(args[1:]) {
		return runPane(args[1:], stderr)
	}
	c := &call{
		program: args[0],
		environ: os.Environ(),
		env:     os.Getenv,
		config:  spec.ReadConfig(os.Getenv),
		stdin:   stdin,
		stdout:  stdout,
		stderr:  stderr,
	}
	err := c.dispatch(context.Background(), args[1:])
	if err == nil {
		return exitOK
	}
	if code, silent := errors.AsType[exitCode](err); silent {
		return code
	}
	c.report(err)
	if f, ok := errors.AsType[failure](err); ok {
		return f.code
	}
	return exitFailed
}

// report prints an error, and its remedy if it has one.
func (c *call) report(err error) {
	fmt.Fprintf(c.stderr, "swarph: %s\n", message.Text(err.Error()))
	if remedy := message.Hint(err); remedy != "" {
		fmt.Fprintf(c.stderr, "hint: %s\n", message.Text(remedy))
	}
}
