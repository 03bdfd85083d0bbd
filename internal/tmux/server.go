// Package tmux reads and drives a tmux server, always by its socket's path and
// by pane and session ids: a name would match by prefix. It decides nothing.
package tmux

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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

// SessionName is what tmux calls a session that was asked for by this name.
func SessionName(name string) string { return strings.NewReplacer(".", "_", ":", "_").Replace(name) }

// run runs commands in one call. -u keeps tmux from mangling its output in a
// locale as bare as cron's.
func (s Server) run(ctx context.Context, commands ...[]string) (string, error) {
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
	out, err := command.Cmd{Args: args, Env: s.Env, Dir: "/", Deadline: s.Deadline}.Output(ctx)
	if s.Native != "" && saysAny(err, "server exited unexpectedly", "protocol version mismatch") {
		s.Program, s.Native = s.Native, ""
		return s.run(ctx, commands...)
	}
	return string(out), err
}

// saysAny reports whether tmux failed with one of these messages.
func saysAny(err error, messages ...string) bool {
	exit, ok := errors.AsType[*command.ExitError](err)
	return ok && slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(exit.Stderr, message) })
}

// Type sends text as it is, with no Enter.
func (s Server) Type(ctx context.Context, pane PaneID, text string) error {
	_, err := s.run(ctx, []string{"send-keys", "-t", string(pane), "-l", "--", text})
	return err
}

// Enter presses Enter.
func (s Server) Enter(ctx context.Context, pane PaneID) error {
	_, err := s.run(ctx, []string{"send-keys", "-t", string(pane), "Enter"})
	return err
}

// Open runs a program in a new window of the session with exactly this name,
// creating the socket's directory, the server and the session as needed.
func (s Server) Open(ctx context.Context, session, dir string, args []string) error {
	// Without the directory, new-session fails and still exits 0.
	if err := os.MkdirAll(filepath.Dir(s.Socket), 0o700); err != nil {
		return err
	}
	panes, err := s.List(ctx)
	if err != nil {
		return err
	}
	// tmux expands formats in both of these, and a format can run a command.
	literal := strings.NewReplacer("#", "##").Replace
	open := []string{"new-session", "-x", "160", "-y", "50", "-s", literal(session)}
	if i := slices.IndexFunc(panes, func(p Pane) bool { return p.Session == SessionName(session) }); i >= 0 {
		open = []string{"new-window", "-t", panes[i].sessionID + ":"}
	}
	out, err := s.run(ctx, slices.Concat(open, []string{"-d", "-P", "-F", "#{pane_id}", "-c", literal(dir), "--"}, args))
	if err == nil && !strings.HasPrefix(out, "%") {
		return errors.New("tmux opened no window")
	}
	return err
}
