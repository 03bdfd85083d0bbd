package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/proc"
	"swarph/internal/tmux"
)

const (
	pollInterval = 20 * time.Millisecond
	// tmuxGrace is how long the pane and the tmux command are each given after the other has finished.
	tmuxGrace = 2 * time.Second
)

// Open starts the planned client: in the cell's vacant pane if there is one, and otherwise
// in a new window. It has succeeded once a pane has taken the plan, whatever tmux says.
// The caller holds the cell's lock.
func (p Plan) Open(ctx context.Context) error {
	r := p.request
	r.Home.removePipes()
	defer r.Home.removePipes()
	ticket := rand.Text()
	pipe := r.Home.pipe(ticket)
	reader, writer, err := makePipe(pipe)
	if err != nil {
		return err
	}
	_ = reader.Close()
	defer func() { _ = writer.Close() }()

	// A hook of the user's can keep tmux from returning long after the pane is open.
	tmuxCtx, stopTmux := context.WithCancel(ctx)
	defer stopTmux()
	call := &tmuxCall{done: make(chan struct{})}
	go func() {
		defer close(call.done)
		call.err = p.openPane(tmuxCtx, []string{p.swarph, paneCommand, string(r.Home), ticket})
	}()
	if err := awaitTaker(pipe, call, cmp.Or(r.Deadline, command.DefaultDeadline)); err != nil {
		return err
	}
	_ = writer.SetWriteDeadline(time.Now().Add(command.DefaultDeadline))
	if err := writeStart(writer, p.start); err != nil {
		return fmt.Errorf("the new pane did not read its launch: %w", err)
	}
	select {
	case <-call.done:
	case <-time.After(tmuxGrace):
	}
	p.signOldPane(ctx)
	return nil
}

// tmuxCall is the call that opens a pane. err may be read once done is closed.
type tmuxCall struct {
	done chan struct{}
	err  error
}

// awaitTaker waits until a pane has taken the plan, which it does by removing the pipe.
// Only one removal can succeed, so no pane starts a client after this has given up.
func awaitTaker(pipe string, call *tmuxCall, patience time.Duration) error {
	failure := fmt.Errorf("tmux opened a pane, but swarph did not start in it within %v", patience)
	done := call.done
	var timeout <-chan time.Time // tmux has a deadline of its own.
	for file.Exists(pipe) {
		select {
		case <-done:
			done, timeout = nil, time.After(patience)
			if call.err != nil {
				failure, timeout = call.err, time.After(tmuxGrace)
			}
		case <-timeout:
			if os.Remove(pipe) == nil {
				return failure
			}
			return nil
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// removePipes also removes those that a killed swarph left.
func (h Home) removePipes() {
	dir, prefix := filepath.Split(h.pipe(""))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		ticket, isOurs := strings.CutPrefix(entry.Name(), prefix)
		if isOurs && entry.Type() == os.ModeNamedPipe && !strings.Contains(ticket, ".") {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (p Plan) openPane(ctx context.Context, args []string) error {
	r := p.request
	if !r.OldServer.Alive() && file.Exists(r.Server.Native) {
		r.Server.Program = r.Server.Native // The user's tmux may be unable to attach to another's server.
	}
	window := tmux.Window{Session: r.Session, Name: string(r.Role), Dir: r.Dir, Args: args}
	panes, _ := r.Server.List(ctx) // If tmux fails, Open will say so.
	for _, pane := range panes {
		// A vacant pane from an earlier day may be in a tmux session that the cell has since left.
		wasItsLast := pane.ID == r.OldPane && r.OldServer.Alive()
		if (wasItsLast || pane.InSession(r.Session)) && r.isVacant(pane) {
			return r.Server.Reopen(ctx, pane.ID, window)
		}
	}
	return r.Server.Open(ctx, window)
}

// signOldPane says where the cell now runs, in a person's pane whose last words invite
// them to resume the conversation a second time. It writes only over a shell.
func (p Plan) signOldPane(ctx context.Context) {
	r := p.request
	if r.OldPane == "" || !r.OldServer.Alive() {
		return
	}
	terminal, program, err := r.Server.Terminal(ctx, r.OldPane)
	if err != nil || !matches(program, shells) || p.isOwnPane(ctx, r.OldPane) {
		return
	}
	const sign = "\r\n[swarph] %s now runs in another window of tmux session %q, so do not resume it here.\r\n" +
		"[swarph] To go there: swarph attach %[1]s\r\n"
	// The cell runs whether or not the sign can be shown.
	_ = tmux.Show(terminal, fmt.Sprintf(sign, r.Role, message.Text(r.Session)))
}

// isOwnPane reports whether a pane is one that swarph made for the cell.
func (p Plan) isOwnPane(ctx context.Context, id tmux.PaneID) bool {
	panes, _ := p.request.Server.List(ctx)
	return slices.ContainsFunc(panes, func(pane tmux.Pane) bool {
		started, _ := proc.ReadLaunch(pane.PID)
		return pane.ID == id && (p.request.Home.runsClient(started) || p.request.Home.isVacant(started))
	})
}
