package tmux

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
		// Each of these means that things changed since the listing, and no window is left open.
		if err = s.open(ctx, w); !saysAny(err, "duplicate session", "can't find session", "no server running", "server exited") {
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
	// tmux expands formats in a name and a directory, and a format can run a command.
	literal := strings.NewReplacer("#", "##").Replace
	open, run := []string{"new-session", "-d", "-x", "160", "-y", "50", "-s", literal(SessionName(w.Session))}, outsideOurUnit
	if i := slices.IndexFunc(panes, func(p Pane) bool { return p.InSession(w.Session) }); i >= 0 {
		open, run = []string{"new-window", "-t", panes[i].sessionID + ":"}, directly
	}
	// A window named like its session would take the session's place in "new-window -t NAME".
	if w.Name != w.Session {
		open = append(open, "-n", literal(SessionName(w.Name)))
	}
	out, err := s.output(ctx, s.call(slices.Concat(open, []string{"-P", "-F", "#{pane_id}", "-c", literal(w.Dir), "--"}, w.Args)), run)
	if err == nil && !strings.HasPrefix(out, "%") {
		return errors.New("tmux opened no window")
	}
	return err
}
