package main

import (
	"os"
	"time"

	"swarph/hooks"
)

// hook is a command that Claude Code runs. It prints nothing and cannot fail.
type hook func(env hooks.Env, stdin *os.File)

// runHook runs the hook that the arguments name, and reports whether they name one.
// A hook runs on every tool call and no flag may make it fail, so it never meets the parser.
func runHook(args []string, stdin *os.File) bool {
	if len(args) < 2 || args[0] != "hooks" {
		return false
	}
	last := args[len(args)-1]
	asksForHelp := len(args) == 3 && (last == "--help" || last == "-h")
	if asksForHelp || last == "--generate-bash-completion" {
		return false
	}
	switch args[1] {
	case "touch-activity":
		withDeadline(hooks.Touch, os.Getenv, stdin)
	case "record-session":
		withDeadline(hooks.RecordSession, os.Getenv, stdin)
	default:
		return false
	}
	return true
}

// withDeadline runs a hook, and stops waiting for it if a hung file system holds it up.
func withDeadline(run hook, env hooks.Env, stdin *os.File) {
	const deadline = time.Second
	done := make(chan struct{})
	go func() {
		defer close(done)
		run(env, stdin)
	}()
	select {
	case <-done:
	case <-time.After(deadline):
	}
}
