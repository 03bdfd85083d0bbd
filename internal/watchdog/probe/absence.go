package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// findAbsent works out what became of a cell that has no live session of its own.
func (o *Cell) findAbsent(ctx context.Context, candidates []*session) {
	if o.seen.Foreign = o.failed(o.elsewhere(candidates)); o.seen.Foreign {
		return
	}
	for _, s := range candidates {
		o.adoptEnded(s)
	}
	c := o.client
	switch {
	case c.Process.Boot == o.clock.Boot && o.table.Has(proc.ID(c.Process.ProcessID)):
		o.failed(o.whyNotOwn(c))
	case o.isStarting(ctx):
		o.seen.Presence, o.seen.Whereabouts = rule.Starting, "the client that swarph started has not come up; look at its pane"
	case !c.Known():
		o.describeGuests()
	default:
		o.checkNoneUnlisted(ctx)
		o.findRestartLoop(ctx)
		index, _ := o.sessionsIn(c.Conversation.ConfigDir)
		if left := index.byPID[c.Process.PID]; left != nil && o.isRemembered(left) {
			o.session, o.client.Conversation = left, o.conversation(left, c.Conversation.ID)
		}
		o.seen.Presence = rule.Lost
	}
}

// elsewhere is an error if the cell's client may be alive where no pid of ours reaches.
func (o *Cell) elsewhere(candidates []*session) error {
	p := o.client.Process
	other := p.Host != "" && p.Host != o.host || p.Boot == o.clock.Boot && p.Domain != "" && p.Domain != o.domain
	for _, s := range candidates {
		if s.foreign && !s.Started.Before(p.Started) && (s.Interactive || s.Background) {
			other, p.PID = true, s.PID
		}
	}
	if !other {
		return nil
	}
	return fmt.Errorf("its client (pid %d) is on another host or in another pid namespace, so it cannot be told from here whether it lives; if it does not: swarph start %s --force", p.PID, o.Cell.Role)
}

func (o *Cell) whyNotOwn(c rule.Client) error {
	switch file := claude.ReadSession(c.Conversation.ConfigDir, c.Process.PID); {
	case file.Err != nil:
		return fmt.Errorf("its client (pid %d) is alive, but its session file cannot be read: %w", c.Process.PID, file.Err)
	case file.ParkedJobID != "":
		return fmt.Errorf("its client (pid %d) has parked its conversation as background session %s, which is not running", c.Process.PID, file.ParkedJobID)
	}
	return fmt.Errorf("its client (pid %d) is alive, but not in tmux session %q on %s", c.Process.PID, o.Cell.TmuxSession, c.Place.Socket)
}

// adoptEnded takes a client that came and was killed between two passes for the cell's
// own: the job that its client parked, or one whose file and the journal agree. How it
// was launched is not known, so that stays as remembered.
func (o *Cell) adoptEnded(s *session) {
	c := o.client
	i := slices.IndexFunc(o.recent, func(e hooks.Entry) bool { return e.Entrypoint == claude.InteractiveEntrypoint })
	switch job := o.job(s.ConfigDir, s.ParkedJobID); {
	case o.isRemembered(s) && job.PID != 0 && job.JobID != c.Place.Job:
		c.Place.Job, c.Place.Viewer, s = job.JobID, rule.ProcessID(s.process), job
	case s.live(), i < 0, !s.Interactive, s.ParkedJobID != "", !s.Started.After(c.Process.Started):
		return
	case o.wrote(s, o.recent[i]) && o.recent[i].TmuxSocket != "" && (tmux.Pane{Session: s.TmuxSession}).InSession(o.Cell.TmuxSession) && o.startedHere(s):
		c.Launch.Dir, c.Place.Socket, c.Place.Job, c.Place.Viewer = o.Cell.Dir, o.recent[i].TmuxSocket, "", rule.ProcessID{}
	default:
		return
	}
	c.Conversation = o.conversation(s, c.Conversation.ID)
	c.Process = rule.Process{ProcessID: rule.ProcessID(s.Process()), Started: s.Started, Boot: o.clock.Boot, Host: o.host, Domain: o.domain}
	if o.clock.Wall.Sub(s.Started) > o.clock.SinceBoot {
		c.Process.Boot = ""
	}
	o.client = c
}

// isStarting looks for the shell that runs our launch script. It has the script's
// path among its arguments for as long as the script runs.
func (o *Cell) isStarting(ctx context.Context) bool {
	if !o.record.Respawn.Begun {
		return false
	}
	panes, err := o.list(ctx, o.Tmux(o.client))
	o.failed(err)
	return slices.ContainsFunc(panes, func(pane tmux.Pane) bool {
		started, _ := proc.ReadLaunch(pane.PID)
		return launch.RunsInPane(started, o.Env, o.Cell.Role) && !o.holdsViewer(pane)
	})
}

// holdsViewer tells the pane of an earlier launch, whose client has parked its conversation.
func (o *Cell) holdsViewer(pane tmux.Pane) bool {
	index, _ := o.sessionsIn(cmp.Or(o.client.Conversation.ConfigDir, claude.ConfigDir(o.Env)))
	for pid, s := range index.byPID {
		if s.live() && s.ParkedJobID != "" && slices.ContainsFunc(slices.Collect(o.table.Lineage(pid)), func(p proc.Process) bool { return p.PID == pane.PID }) {
			return true
		}
	}
	return false
}

// checkNoneUnlisted fails if the cell's tmux session holds a client that we cannot
// read, such as one at the trust dialog. A respawn beside it would make two writers.
func (o *Cell) checkNoneUnlisted(ctx context.Context) {
	configDir := o.client.Conversation.ConfigDir
	for pid, launch := range o.programs() {
		if o.hasSessionFile(pid, launch, configDir) || claude.LeadOf(launch) != "" || claude.HoldsNoConversation(launch) {
			continue
		}
		at, found := o.onOwnServer(ctx, pid, launch)
		if !found {
			continue
		}
		if sibling, _ := o.resolver.FromDir(proc.WorkDir(pid, launch)); sibling.File == "" || sibling.Role == o.Cell.Role {
			o.failed(fmt.Errorf("a client (pid %d) in pane %s of its tmux session has no session file that can be read", pid, at.pane.ID))
		}
	}
}
