package watchdog

import (
	"context"
	"fmt"
	"slices"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
)

// explainAbsence works out what became of a cell that has no live session of its
// own. ended are the session files that killed clients left behind.
func (o *observation) explainAbsence(ctx context.Context, ended []*session) {
	for _, s := range ended {
		o.adoptEnded(s)
	}
	c := o.seen.Memory.Client
	if !c.known() {
		if n := len(o.guests); n > 0 {
			guest := o.guests[n-1]
			o.process, o.seen.Session, o.seen.Presence, o.seen.Guest = guest.process, guest.Session, Live, true
			o.seen.Whereabouts = "it has only guests, so this describes the newest and nothing is done; " + o.howToOwn()
		}
		return
	}
	if o.isStarting(ctx, c) {
		o.seen.Presence, o.seen.Whereabouts = Starting, "the client that the watchdog started has not come up; look at its pane"
		return
	}
	o.checkNoneUnlisted(ctx)

	index, _ := o.sessionsIn(c.ConfigDir)
	file := index.byPID[c.Process.PID]
	if file != nil && o.isRemembered(file) {
		o.seen.Memory.Client.SessionID, o.seen.Memory.Client.Seen = file.ID, o.clock.Wall
	}
	how := "is gone, and left its session file behind"
	switch o.seen.Presence = Gone; {
	case c.Boot != o.clock.Boot:
		how = "ran before the machine was last started"
	case o.seen.Memory.Respawning:
		how = "is gone, and its respawn did not finish"
	case file != nil:
	case !o.table.Has(c.Server):
		how = "is gone, and so is its tmux server"
	default:
		o.seen.Presence, how = Exited, "exited cleanly"
	}
	o.seen.Whereabouts = fmt.Sprintf("its client (pid %d) %s", c.Process.PID, how)
}

// adoptEnded takes a client that came and was killed between two passes for the
// cell's own, when its file and the journal agree. How it was launched is not
// known, so that stays as remembered.
func (o *observation) adoptEnded(s *session) {
	c := o.seen.Memory.Client
	i := slices.IndexFunc(o.recent, func(e hooks.Entry) bool { return e.Entrypoint == claude.InteractiveEntrypoint })
	if i < 0 || !wrote(s, o.recent[i]) || o.recent[i].TmuxSocket == "" || !s.Started.After(c.Started) ||
		s.TmuxSession != tmux.SessionName(o.cell.TmuxSession) || !s.Interactive || !o.startedHere(s) {
		return
	}
	c.Process, c.Started, c.Dir, c.Socket, c.ConfigDir = s.Process(), s.Started, o.cell.Dir, o.recent[i].TmuxSocket, s.ConfigDir
	if c.Boot = o.clock.Boot; o.clock.Wall.Sub(s.Started) > o.clock.SinceBoot {
		c.Boot = ""
	}
	o.seen.Memory.meet(c, false)
}

// isStarting looks for the shell that runs our launch script. It has the script's
// path among its arguments for as long as the script runs.
func (o *observation) isStarting(ctx context.Context, c Client) bool {
	if !o.seen.Memory.Respawning {
		return false
	}
	panes, err := o.list(ctx, o.tmux(c))
	o.failed(err)
	return slices.ContainsFunc(panes, func(pane tmux.Pane) bool {
		launch, _ := proc.ReadLaunch(pane.PID)
		return slices.Contains(launch.Args, o.launchScript())
	})
}

// checkNoneUnlisted fails if the cell's tmux session holds a client that we cannot
// read, such as one at the trust dialog. A respawn beside it would make two writers.
func (o *observation) checkNoneUnlisted(ctx context.Context) {
	index, _ := o.sessionsIn(o.seen.Memory.Client.ConfigDir)
	for pid, p := range o.table {
		if file := index.byPID[pid]; !claude.IsClient(p) || file != nil && file.live() {
			continue
		}
		if at, found, _ := o.place(ctx, pid, o.cell.TmuxSession); found && at.server.Socket == o.seen.Memory.Client.Socket {
			o.failed(fmt.Errorf("a client (pid %d) in its tmux session has no session file that can be read", pid))
		}
	}
}
