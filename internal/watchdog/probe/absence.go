package probe

import (
	"context"
	"fmt"
	"slices"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// explainAbsence works out what became of a cell that has no live session of its
// own. ended are the session files that killed clients left behind.
func (o *Cell) explainAbsence(ctx context.Context, ended []*session) {
	for _, s := range ended {
		o.adoptEnded(s)
	}
	c := o.client
	if !c.Known() {
		if n := len(o.guests); n > 0 {
			guest := o.guests[n-1]
			o.process, o.session, o.seen.Presence, o.seen.OnlyGuests = guest.process, guest.Session, rule.Live, true
			o.seen.Whereabouts = "it has only guests, so this describes the newest and nothing is done; " + o.howToOwn()
		}
		return
	}
	if o.isStarting(ctx, c) {
		o.seen.Presence, o.seen.Whereabouts = rule.Starting, "the client that the watchdog started has not come up; look at its pane"
		return
	}
	o.checkNoneUnlisted(ctx)

	index, _ := o.sessionsIn(c.ConfigDir)
	file := index.byPID[c.Process.PID]
	if file != nil && o.isRemembered(file) {
		o.client.SessionID, o.client.Seen = file.ID, o.clock.Wall
	}
	how := "is gone, and left its session file behind"
	switch o.seen.Presence = rule.Lost; {
	case c.Boot != o.clock.Boot:
		how = "ran before the machine was last started"
	case o.record.Respawning:
		how = "is gone, and its respawn did not finish"
	case file != nil:
	case !o.table.Has(proc.ID(c.Server)):
		how = "is gone, and so is its tmux server"
	default:
		o.seen.Presence, how = rule.ExitedCleanly, "exited cleanly"
	}
	o.seen.Whereabouts = fmt.Sprintf("its client (pid %d) %s", c.Process.PID, how)
}

// adoptEnded takes a client that came and was killed between two passes for the
// cell's own, when its file and the journal agree. How it was launched is not
// known, so that stays as remembered.
func (o *Cell) adoptEnded(s *session) {
	c := o.client
	i := slices.IndexFunc(o.recent, func(e hooks.Entry) bool { return e.Entrypoint == claude.InteractiveEntrypoint })
	if i < 0 || !wrote(s, o.recent[i]) || o.recent[i].TmuxSocket == "" || !s.Started.After(c.Started) ||
		s.TmuxSession != tmux.SessionName(o.Cell.TmuxSession) || !s.Interactive || !o.startedHere(s) {
		return
	}
	c.Process, c.Started, c.Dir, c.Socket, c.ConfigDir = rule.ProcessID(s.Process()), s.Started, o.Cell.Dir, o.recent[i].TmuxSocket, s.ConfigDir
	if c.Boot = o.clock.Boot; o.clock.Wall.Sub(s.Started) > o.clock.SinceBoot {
		c.Boot = ""
	}
	o.client = c
}

// isStarting looks for the shell that runs our launch script. It has the script's
// path among its arguments for as long as the script runs.
func (o *Cell) isStarting(ctx context.Context, c rule.Client) bool {
	if !o.record.Respawning {
		return false
	}
	panes, err := o.list(ctx, o.Tmux(c))
	o.failed(err)
	return slices.ContainsFunc(panes, func(pane tmux.Pane) bool {
		launch, _ := proc.ReadLaunch(pane.PID)
		return slices.Contains(launch.Args, store.ScriptPath(o.Env, o.Cell.Role))
	})
}

// checkNoneUnlisted fails if the cell's tmux session holds a client that we cannot
// read, such as one at the trust dialog. A respawn beside it would make two writers.
func (o *Cell) checkNoneUnlisted(ctx context.Context) {
	index, _ := o.sessionsIn(o.client.ConfigDir)
	for pid, p := range o.table {
		if file := index.byPID[pid]; !claude.IsClient(p) || file != nil && file.live() {
			continue
		}
		if at, found, _ := o.place(ctx, pid, o.Cell.TmuxSession); found && at.server.Socket == o.client.Socket {
			o.failed(fmt.Errorf("a client (pid %d) in its tmux session has no session file that can be read", pid))
		}
	}
}
