package tmux

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Window is a program to run in a directory, in the session with exactly that name.
type Window struct {
	Session, Name, Dir string
	Args               []string
}

// Open makes a new window, and makes it the active one. It creates the socket's directory,
// the server and the session as needed, also while others are doing the same.
func (s Server) Open(ctx context.Context, w Window) (err error) {
	// Without the directory, new-session fails and still exits 0.
	if err := os.MkdirAll(filepath.Dir(s.Socket), 0o700); err != nil {
		return err
	}
	for range 5 {
		err = s.open(ctx, w)
		// Each of these means that things changed since the listing, and no window is left open.
		if !saysAny(err, "duplicate session", "can't find session", "no server running", "server exited") {
			break
		}
	}
	return err
}

func (s Server) open(ctx context.Context, w Window) error {
	panes, err := s.List(ctx)
	if err != nil {
		return err
	}
	var out string
	if i := slices.IndexFunc(panes, func(p Pane) bool { return p.InSession(w.Session) }); i >= 0 {
		newWindow := append([]string{"new-window", "-t", panes[i].sessionID + ":"}, w.arguments()...)
		out, err = s.run(ctx, newWindow)
	} else {
		out, err = s.output(ctx, s.call(w.newSession(len(panes) == 0)...), outsideOurUnit)
	}
	switch {
	case strings.Contains("\n"+out, "\n%"):
		return nil // tmux has named the new pane. A hook of the user's may have failed since.
	case err == nil:
		return errors.New("tmux opened no window")
	}
	return err
}

// newSession returns the commands that make the window's session. Nobody is attached to
// it, so they switch off the options with which tmux would end it at once.
func (w Window) newSession(isNewServer bool) [][]string {
	name := SessionName(w.Session)
	commands := [][]string{
		append([]string{"new-session", "-d", "-x", "160", "-y", "50", "-s", unexpanded(name)}, w.arguments()...),
		{"set-option", "-t", "=" + name + ":", "destroy-unattached", "off"},
	}
	if isNewServer {
		commands = slices.Insert(commands, 0, []string{"set-option", "-s", "exit-unattached", "off"})
	}
	return commands
}

// arguments are those that new-window and new-session share.
func (w Window) arguments() []string {
	var name []string
	// A window named like its session would take the session's place in "new-window -t NAME".
	if w.Name != w.Session {
		name = []string{"-n", unexpanded(SessionName(w.Name))}
	}
	return slices.Concat(name, []string{"-P", "-F", "#{pane_id}", "-c", unexpanded(w.Dir), "--"}, w.Args)
}

// unexpanded escapes a name or a directory. tmux expands formats in them, and a format can run a command.
func unexpanded(text string) string { return strings.ReplaceAll(text, "#", "##") }

// Reopen ends what a pane runs, and runs a window's program there in its place.
func (s Server) Reopen(ctx context.Context, pane PaneID, w Window) error {
	respawn := []string{"respawn-pane", "-k", "-t", string(pane), "-c", unexpanded(w.Dir), "--"}
	_, err := s.run(ctx, append(respawn, w.Args...))
	return err
}

// Getenv returns a variable of the server's global environment.
func (s Server) Getenv(ctx context.Context, name string) (value string, found bool) {
	out, err := s.run(ctx, []string{"show-environment", "-g", "--", name})
	value, found = strings.CutPrefix(strings.TrimSuffix(out, "\n"), name+"=")
	return value, found && err == nil
}

// Terminal returns the path of a pane's terminal, and the name of the program in its foreground.
func (s Server) Terminal(ctx context.Context, pane PaneID) (path, program string, err error) {
	const format = "#{pane_id} #{pane_tty} #{pane_current_command}"
	out, err := s.run(ctx, []string{"display-message", "-p", "-t", string(pane), format})
	if err != nil {
		return "", "", err
	}
	// For a pane that has gone, tmux describes another.
	rest, isThatPane := strings.CutPrefix(strings.TrimSpace(out), string(pane)+" ")
	if !isThatPane {
		return "", "", errors.New("pane " + string(pane) + " is gone")
	}
	path, program, _ = strings.Cut(rest, " ")
	return path, program, nil
}

// Show writes text on a pane's terminal, as its output. No program there gets it as input.
func Show(terminal, text string) error {
	// A terminal that has been paused with Ctrl-S would otherwise keep the write waiting.
	fd, err := syscall.Open(terminal, syscall.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	_, err = syscall.Write(fd, []byte(text))
	return errors.Join(err, syscall.Close(fd))
}
