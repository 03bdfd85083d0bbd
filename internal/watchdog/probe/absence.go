package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/message/span"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// longestPause is the longest sleep that is taken for a restart loop's.
const longestPause = 5 * time.Minute

// sightAbsent describes a cell that has no live session of its own.
func (s *Snapshot) sightAbsent(
	ctx context.Context, sub subject, related, guests []*inventory.Session,
) (sighting, error) {
	found := sub.asRecorded()
	if err := s.checkNotElsewhere(sub, related); err != nil {
		found.foreign = true
		return found, err
	}
	for _, f := range related {
		found.client = s.succeededBy(f, found.client, sub)
	}
	client := found.client
	if s.IsRunning(client.Process) {
		return found, whyNotLive(client)
	}
	pane, err := s.startingPane(ctx, sub)
	switch {
	case err != nil:
		return found, err
	case pane.PID != 0:
		found.ownPane = pane
		found.presence = rule.Starting
		found.whereabouts = "the client that swarph started has not come up; look at its pane"
		return found, nil
	case !client.Known():
		return s.sightGuests(sub, guests), nil
	}

	found.presence = rule.Lost
	found.session = s.fileLeftBy(client)
	if found.session != nil {
		last := s.conversationOf(found.session, client.Conversation, sub.cell.Dir)
		found.client.Conversation.ID = last.ID
		found.client.Conversation.Dir = last.Dir
	}
	found.blocker, err = s.findRestartLoop(ctx, client)
	return found, cmp.Or(err, s.checkNoneUnlisted(ctx, sub, client))
}

// fileLeftBy returns the session file of a client that is gone, or nil.
func (s *Snapshot) fileLeftBy(c rule.Client) *inventory.Session {
	left := s.inv.Config(c.Conversation.ConfigDir).File(c.Process.PID)
	if !s.isRemembered(left, c) {
		return nil
	}
	return left
}

// checkNotElsewhere is an error if the cell's client may be alive where no pid of ours reaches.
func (s *Snapshot) checkNotElsewhere(sub subject, related []*inventory.Session) error {
	p := sub.record.Client.Process
	otherHost := p.Host != "" && p.Host != s.inv.Host
	otherNamespace := p.Boot == s.Boot() && p.Domain != "" && p.Domain != s.inv.Domain
	elsewhere, pid := otherHost || otherNamespace, p.PID
	for _, f := range related {
		if f.Foreign && !f.Started.Before(p.Started) && (f.Interactive || f.Background) {
			elsewhere, pid = true, f.PID
		}
	}
	if !elsewhere {
		return nil
	}
	return fmt.Errorf("its client (pid %d) is on another host or in another pid namespace, so it cannot be told "+
		"from here whether it lives; if it does not: swarph start %s --force", pid, sub.cell.Role)
}

// whyNotLive explains a client that is running, but is no live session.
func whyNotLive(c rule.Client) error {
	pid := c.Process.PID
	f := claude.ReadSession(c.Conversation.ConfigDir, pid)
	switch {
	case f.Err != nil:
		return fmt.Errorf("its client (pid %d) is alive, but its session file cannot be read: %w", pid, f.Err)
	case f.ParkedJobID != "":
		return fmt.Errorf("its client (pid %d) has parked its conversation as background session %s, "+
			"which is not running", pid, f.ParkedJobID)
	}
	return fmt.Errorf("its client (pid %d) is alive, but its session file is not that of an interactive client", pid)
}

// succeededBy returns the client to remember, given one more session file. A client that came
// and was killed between two passes takes the place of the one before.
func (s *Snapshot) succeededBy(f *inventory.Session, c rule.Client, sub subject) rule.Client {
	job := s.inv.Config(f.ConfigDir).Job(f.ParkedJobID)
	last := sub.recent.newest(func(e hooks.Entry) bool { return e.Entrypoint == claude.InteractiveEntrypoint })
	switch {
	case job != nil && job.JobID != c.Place.Job && s.isRemembered(f, c):
		c.Place.Job, c.Place.Viewer = job.JobID, rule.ProcessID(f.Running)
		f = job
	case s.tookItsPlace(f, last, c, sub):
		c.Launch.Dir, c.Place.Socket = sub.cell.Dir, last.TmuxSocket
		c.Place.Job, c.Place.Viewer = "", rule.ProcessID{}
		// Unless swarph started it, the remembered flags and variables may not be its own.
		if !sub.record.Respawn.InProgress() {
			c.Launch.Obstacles = []string{"came and went between two passes, so how it was started is not known"}
		}
	default:
		return c
	}
	c.Conversation = s.conversationOf(f, c.Conversation, sub.cell.Dir)
	c.Process = s.processOf(f, f.Process())
	c.Ended = ""
	if s.now().Sub(f.Started) > s.inv.Clock.SinceBoot {
		c.Process.Boot = ""
	}
	return c
}

// tookItsPlace reports whether a killed client, which wrote the journal's last line, would
// have been chosen as the cell's had a pass seen it.
func (s *Snapshot) tookItsPlace(f *inventory.Session, last hooks.Entry, c rule.Client, sub subject) bool {
	killed := !f.Live() && f.Interactive && f.ParkedJobID == ""
	if !killed || !wrote(f, last) || !f.Started.After(c.Process.Started) {
		return false
	}
	pane := tmux.Pane{Session: f.TmuxSession}
	lastSession := cmp.Or(c.Place.Session, sub.cell.TmuxSession)
	startedHere := file.SameDir(claude.OutsideWorktree(last.ProjectDir), sub.cell.Dir) ||
		file.SameDir(last.ProjectDir, sub.cell.Dir)
	_, chosen := rule.ChooseOwn([]rule.Candidate{{
		Eligible:          startedHere && last.TmuxSocket != "",
		Bystander:         c.Known() && ranBeside(f, c, sub),
		HoldsConversation: f.ID == c.Conversation.ID,
		InTmuxSession:     pane.InSession(sub.cell.TmuxSession) || pane.InSession(lastSession),
	}})
	return chosen
}

// ranBeside reports whether an ended client began while the cell's was known to be alive.
func ranBeside(f *inventory.Session, c rule.Client, sub subject) bool {
	lastLine := sub.recent.newest(func(e hooks.Entry) bool { return e.PID == c.Process.PID })
	return f.Started.Before(c.Conversation.Seen) || f.Started.Before(lastLine.Time)
}

// startingPane returns the first process of a pane that swarph opened for the cell, and that
// is still running its launch. It is zero if there is none.
func (s *Snapshot) startingPane(ctx context.Context, sub subject) (proc.ID, error) {
	if !sub.record.Respawn.InProgress() {
		return proc.ID{}, nil
	}
	panes, err := s.inv.Panes(ctx, s.machine.Tmux(sub.record.Client))
	for _, pane := range panes {
		// The pane may be newer than the process table.
		first, _ := proc.Find(pane.PID)
		started, _ := proc.ReadLaunch(pane.PID)
		if launch.RunsInPane(started, s.machine.Env, sub.cell.Role) && !s.holdsViewer(pane) {
			return first.ID, err
		}
	}
	return proc.ID{}, err
}

// holdsViewer tells the pane of an earlier launch, whose client has parked its conversation.
func (s *Snapshot) holdsViewer(pane tmux.Pane) bool {
	live, _ := s.inv.Live()
	for _, viewer := range live {
		if viewer.ParkedJobID == "" {
			continue
		}
		for p := range s.inv.Table.Lineage(viewer.PID) {
			if p.PID == pane.PID {
				return true
			}
		}
	}
	return false
}

// unlistedClients are the clients that have no session file yet, such as one at the trust dialog.
func unlistedClients(inv *inventory.Inventory) []int {
	return slices.DeleteFunc(slices.Clone(inv.Programs()), func(pid int) bool {
		started := inv.Launch(pid)
		return inv.HasSessionFile(pid) || claude.LeadOf(started) != "" || claude.HoldsNoConversation(started)
	})
}

// checkNoneUnlisted fails if the cell's tmux session holds a client that we cannot read,
// and that may be the cell's. A respawn beside it would make two writers.
func (s *Snapshot) checkNoneUnlisted(ctx context.Context, sub subject, c rule.Client) error {
	for _, pid := range s.unlisted() {
		place, err := s.placeOnServerOf(ctx, c, pid)
		if err != nil {
			return err
		}
		if !place.InSession(cmp.Or(c.Place.Session, sub.cell.TmuxSession)) {
			continue
		}
		if s.mayTakeOver(pid, sub.cell, c.Conversation.ID) {
			return fmt.Errorf("a client (pid %d) in pane %s of its tmux session has no session file that can be read",
				pid, place.Pane().ID)
		}
	}
	return nil
}

// mayTakeOver reports whether a client that has not come up may be about to open a cell's
// conversation, or to work in its directory.
func (s *Snapshot) mayTakeOver(pid int, cell hooks.Cell, conversation string) bool {
	started := s.inv.Launch(pid)
	if conversation != "" && strings.Contains(strings.Join(started.Args, " "), conversation) {
		return true
	}
	dir := proc.WorkDir(pid, started)
	if dir == "" || cell.Dir == "" {
		return true
	}
	isInside := file.IsWithin(file.RealPath(dir), file.RealPath(cell.Dir))
	return isInside && !isOtherCell(s.cellAt(dir), cell.Role)
}

// shortSleeps are the foreground runs of sleep that could be a restart loop's pause.
func shortSleeps(inv *inventory.Inventory) (pids []int) {
	for pid, p := range inv.Table {
		args := inv.Launch(pid).Args
		if p.Name != "sleep" || !p.Foreground || len(args) < 2 {
			continue
		}
		pause, err := span.Parse(args[1], true)
		if err == nil && pause <= longestPause {
			pids = append(pids, pid)
		}
	}
	return pids
}

// findRestartLoop looks for a shell in the old pane that is pausing, as in "while true; do
// claude; sleep 5; done". A client of ours beside its next would make two writers.
func (s *Snapshot) findRestartLoop(ctx context.Context, c rule.Client) (blocker, error) {
	for _, pid := range s.sleepers() {
		if s.inv.Launch(pid).Getenv("CLAUDE_PID") == strconv.Itoa(c.Process.PID) {
			continue // It is a tool of the old client's.
		}
		place, err := s.placeOnServerOf(ctx, c, pid)
		if err != nil {
			return blocker{}, err
		}
		pane := place.Pane()
		if pane.PID != pid && string(pane.ID) == c.Place.Pane && s.isLastServer(pane.ServerPID, c) {
			description := fmt.Sprintf("what may be a restart loop in its pane (pid %d, sleep)", pid)
			return blocker{description: description, looping: true}, nil
		}
	}
	return blocker{}, nil
}

// placeOnServerOf finds the pane of a process that is still running on a client's tmux
// server. It asks no other server, since another's troubles are not this cell's.
func (s *Snapshot) placeOnServerOf(ctx context.Context, c rule.Client, pid int) (inventory.Place, error) {
	onServer := file.SameDir(tmux.SocketOf(s.inv.Launch(pid).Getenv("TMUX")), c.Place.Socket)
	for p := range s.inv.Table.Lineage(pid) {
		onServer = onServer || p.ID == proc.ID(c.Place.Server)
	}
	if !onServer || !s.inv.Table[pid].Alive() {
		return inventory.Place{}, nil
	}
	return s.inv.PlaceOn(ctx, pid, c.Place.Socket)
}
