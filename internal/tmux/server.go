// Package tmux reads and drives a tmux server, always by its socket's path and
// by pane and session ids: a name would match by prefix. It decides nothing.
package tmux

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"swarph/internal/command"
)

// Server is the tmux server on a socket, which need not be running.
type Server struct {
	Program, Socket string
	// Native is the program that the server runs, if that is known. It is used when
	// Program is another version and cannot talk to it.
	Native string
	// Env becomes the environment of a server that has to be started.
	Env      []string
	Deadline time.Duration
}

// PaneID is a pane's id on its server, such as "%3".
type PaneID string

// SocketOf takes the socket's path from $TMUX, which is "path,server pid,session".
// The path may hold commas of its own.
func SocketOf(variable string) string {
	fields := strings.Split(variable, ",")
	return strings.Join(fields[:max(len(fields)-2, 0)], ",")
}

// IsProgram reports whether a process with this name is tmux.
func IsProgram(name string) bool { return strings.HasPrefix(name, "tmux") }

// SessionName is a spelling of the name that every tmux accepts and keeps. A "." or
// a ":" becomes "_" up to tmux 3.6, is refused by 3.7, and is kept from 3.7a.
func SessionName(name string) string { return strings.NewReplacer(".", "_", ":", "_").Replace(name) }

// call is one run of tmux with several commands. -u keeps it from mangling its
// output in a locale as bare as cron's.
func (s Server) call(commands ...[]string) command.Cmd {
	args := []string{s.Program, "-u", "-S", s.Socket}
	for i, words := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, word := range words {
			// An argument that ends in a semicolon would end the command.
			if before, ok := strings.CutSuffix(word, ";"); ok {
				word = before + `\;`
			}
			args = append(args, word)
		}
	}
	return command.Cmd{Args: args, Env: s.Env, Dir: "/", Deadline: s.Deadline}
}

func (s Server) run(ctx context.Context, commands ...[]string) (string, error) {
	return s.output(ctx, s.call(commands...), directly)
}

// runner runs a call of tmux and returns what it printed.
type runner func(context.Context, command.Cmd) ([]byte, error)

// output makes a call, and makes it again with Native if Program cannot talk to the server.
func (s Server) output(ctx context.Context, call command.Cmd, run runner) (string, error) {
	out, err := run(ctx, call)
	if s.Native != "" && saysAny(err, "server exited unexpectedly", "protocol version mismatch") {
		call.Args[0] = s.Native
		out, err = run(ctx, call)
	}
	return string(out), err
}

func directly(ctx context.Context, call command.Cmd) ([]byte, error) { return call.Output(ctx) }

// saysAny reports whether tmux failed with one of these messages.
func saysAny(err error, messages ...string) bool {
	exit, ok := errors.AsType[*command.ExitError](err)
	return ok && slices.ContainsFunc(messages, func(message string) bool {
		return strings.Contains(exit.Stderr, message)
	})
}
