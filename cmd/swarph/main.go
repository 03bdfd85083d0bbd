// Command swarph keeps watch over unattended Claude Code sessions.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"swarph/hooks"
	"swarph/internal/message"
)

const version = "0.2.0"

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
	// The hook runs on every tool call, and no flag may make it fail, so it never
	// meets the parser.
	if isHook(args[1:]) {
		touchActivity(os.Getenv, stdin)
		return exitOK
	}
	c := &call{program: args[0], environ: os.Environ(), env: os.Getenv, stdin: stdin, stdout: stdout, stderr: stderr}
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

func isHook(args []string) bool {
	_, completing := cutCompletion(args)
	asksForHelp := len(args) == 3 && (args[2] == "--help" || args[2] == "-h")
	return len(args) >= 2 && args[0] == "hooks" && args[1] == "touch-activity" && !asksForHelp && !completing
}

// hookDeadline is when the hook stops waiting for a hung file system.
const hookDeadline = time.Second

func touchActivity(env hooks.Env, stdin *os.File) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		hooks.Touch(env, stdin)
	}()
	select {
	case <-done:
	case <-time.After(hookDeadline):
	}
}

func (c *call) report(err error) {
	fmt.Fprintf(c.stderr, "swarph: %s\n", message.Text(err.Error()))
	if remedy := message.Hint(err); remedy != "" {
		fmt.Fprintf(c.stderr, "hint: %s\n", message.Text(remedy))
	}
}
