package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// contender is a live session that may be the cell's own.
type contender struct {
	rule.Candidate
	// holder has the conversation, and viewer is the client in the pane. They differ once the
	// conversation is parked, and viewer is nil if it has then gone.
	holder, viewer *inventory.Session
	place          inventory.Place
}

// locate finds the cell's own session, or what became of it. With an error, the sighting
// holds what could still be told.
func (s *Snapshot) locate(ctx context.Context, sub subject) (sighting, error) {
	related, err := s.related(sub)
	if err != nil {
		return sub.asRecorded(), err
	}
	bystanders := s.bystanders(sub, related)
	own, err := s.chooseOwn(ctx, sub, related, bystanders)
	if own.holder != nil && !own.Remembered && !own.Launched && sub.record.Respawn.Phase == rule.PhaseLaunched {
		// The client that swarph has started has the better claim, even if it is the slower to come up.
		pane, _ := s.startingPane(ctx, sub)
		if pane.PID != 0 {
			own = contender{}
		}
	}
	guests := slices.DeleteFunc(slices.Clone(related), func(other *inventory.Session) bool {
		return !other.Live() || other.ParkedJobID != "" || other == own.holder
	})

	found := sub.asRecorded()
	switch {
	case err != nil:
		return found, err
	case own.holder != nil:
		found = s.sightLive(sub, own)
		found.bystanders = peopleAmong(related, own.viewer)
		if own.Launched {
			found.ownPane = s.inv.Table[found.pane.PID].ID
		}
	default:
		found, err = s.sightAbsent(ctx, sub, related, guests)
		found.bystanders = bystanders
		found.blocker = cmp.Or(found.blocker, newcomer(sub.cell, guests, bystanders))
		// If its last client held a blank conversation, a new one resumes the one before.
		if sub.record.Respawn.Conversation != "" {
			awaited := found
			awaited.client.Conversation.ID = sub.record.Respawn.Conversation
			found.blocker = cmp.Or(s.otherWriter(awaited), found.blocker)
		}
	}
	found.guests = guests
	found.blocker = cmp.Or(s.otherWriter(found), found.blocker)
	return found, err
}

// related returns the session files that have to do with the cell, live or not, oldest first.
func (s *Snapshot) related(sub subject) ([]*inventory.Session, error) {
	if _, err := s.inv.Live(); err != nil {
		return nil, err
	}
	client := sub.record.Client
	related := slices.Concat(s.inv.StartedIn(sub.cell.Dir), s.inv.UnderRole(sub.cell.Role))
	for _, dir := range s.configDirsOf(sub) {
		config := s.inv.Config(dir)
		if config.Err != nil {
			return nil, config.Err
		}
		related = append(related, config.LastIn(file.RealPath(sub.cell.Dir))...)
		for _, pid := range []int{client.Process.PID, client.Place.Viewer.PID} {
			f := config.File(pid)
			if s.isRemembered(f, client) {
				related = append(related, f)
			}
		}
		for _, e := range sub.recent {
			f := config.File(e.PID)
			if wrote(f, e) {
				related = append(related, f)
			}
		}
	}
	related = slices.DeleteFunc(related, func(f *inventory.Session) bool {
		return f.Spare || isOtherCell(f.Cell, sub.cell.Role) && !s.isRemembered(f, client)
	})
	slices.SortFunc(related, inventory.OldestFirst)
	same := func(a, b *inventory.Session) bool { return a.PID == b.PID && a.Started.Equal(b.Started) }
	return slices.CompactFunc(related, same), nil
}

// configDirsOf are where the cell's ended clients may have left their files.
func (s *Snapshot) configDirsOf(sub subject) []string {
	dirs := []string{claude.ConfigDir(s.machine.Env), sub.record.Client.Conversation.ConfigDir}
	for _, e := range sub.recent {
		dirs = append(dirs, claude.ConfigDirOf(e.Transcript))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// isRemembered reports whether a session file is that of the record's client, or of the
// client that shows its parked conversation.
func (s *Snapshot) isRemembered(f *inventory.Session, c rule.Client) bool {
	if f == nil || f.Err != nil {
		return false
	}
	isViewer := f.Live() && c.Process.Boot == s.Boot() && f.Running == proc.ID(c.Place.Viewer)
	return isViewer || f.PID == c.Process.PID && f.Started.Equal(c.Process.Started)
}

// wrote reports whether a journal entry is from the client that wrote a session file.
func wrote(f *inventory.Session, e hooks.Entry) bool {
	return f != nil && f.Err == nil && e.PID == f.PID && !e.Time.Before(f.Born)
}

// chooseOwn returns the zero contender if the cell has no live session of its own.
func (s *Snapshot) chooseOwn(
	ctx context.Context, sub subject, related []*inventory.Session, bystanders []rule.ProcessID,
) (contender, error) {
	client := sub.record.Client
	job := s.inv.Config(client.Conversation.ConfigDir).Job(client.Place.Job)
	var contenders []contender
	var unplaced error
	for _, viewer := range related {
		holder := s.inv.Holder(viewer)
		if holder == nil || !viewer.Live() || !viewer.CanBeCell() {
			continue
		}
		c, err := s.weigh(ctx, sub, viewer, holder)
		c.Remembered = s.isRemembered(viewer, client) || holder == job
		c.Bystander = slices.Contains(bystanders, rule.ProcessID(viewer.Running))
		if c.Remembered && err != nil {
			return contender{}, err
		}
		if !c.Bystander {
			unplaced = cmp.Or(unplaced, err)
		}
		contenders = append(contenders, c)
	}
	if job.Live() {
		contenders = append(contenders, contender{Candidate: rule.Candidate{Remembered: true}, holder: job})
	}

	candidates := make([]rule.Candidate, len(contenders))
	for i, c := range contenders {
		candidates[i] = c.Candidate
	}
	i, found := rule.ChooseOwn(candidates)
	if !found || !contenders[i].Remembered && unplaced != nil {
		// A session whose pane cannot be told may be the cell's.
		return contender{}, unplaced
	}
	own := contenders[i]
	if !own.place.Found() && !own.holder.Background {
		return contender{}, fmt.Errorf("its client (pid %d) is alive, but not in tmux session %q or any other on %s",
			own.holder.PID, cmp.Or(client.Place.Session, sub.cell.TmuxSession), client.Place.Socket)
	}
	return own, nil
}

// weigh finds where a client runs, and sets that against where the cell belongs.
func (s *Snapshot) weigh(ctx context.Context, sub subject, viewer, holder *inventory.Session) (contender, error) {
	c := contender{holder: holder, viewer: viewer}
	client := sub.record.Client
	here := startedIn(viewer, sub.cell.Dir)
	if !here && !s.isRemembered(viewer, client) {
		return c, nil
	}
	var err error
	c.place, err = s.inv.PlaceOn(ctx, viewer.PID, client.Place.Socket)
	pane := c.place.Pane()
	c.Eligible = here && c.place.Found()
	c.Adopted = s.machine.Adopting[sub.cell.Role] == viewer.Running
	c.Launched = launch.RunsInPane(s.inv.Launch(pane.PID), s.machine.Env, sub.cell.Role)
	c.HoldsConversation = viewer.ID == client.Conversation.ID || holder.ID == client.Conversation.ID
	c.InLastPane = string(pane.ID) == client.Place.Pane && s.isLastServer(pane.ServerPID, client)
	c.InTmuxSession = c.place.InSession(sub.cell.TmuxSession) || c.place.InSession(client.Place.Session)
	return c, err
}

func (s *Snapshot) isLastServer(pid int, c rule.Client) bool {
	return c.Process.Boot == s.Boot() && s.inv.Table[pid].ID == proc.ID(c.Place.Server)
}

// startedIn counts a session that "claude --worktree" has moved below dir, unless that
// worktree has become a cell of its own, which related leaves out.
func startedIn(f *inventory.Session, dir string) bool {
	start := cmp.Or(f.Dir, f.Cwd)
	return file.SameDir(start, dir) || file.SameDir(claude.OutsideWorktree(start), dir)
}

func (s *Snapshot) sightLive(sub subject, own contender) sighting {
	found := sighting{presence: rule.Live, client: sub.record.Client, session: own.holder, isNew: !own.Remembered}
	client, role := &found.client, sub.cell.Role
	if own.place.Found() {
		found.viewer, found.server = own.viewer, own.place.Server
		found.pane = own.place.Pane(client.Place.Session, sub.cell.TmuxSession)
		found.whereabouts = fmt.Sprintf("its client is pid %d, in pane %s of tmux session %q",
			own.holder.PID, found.pane.ID, found.pane.Session)
		client.Place = rule.Place{
			Tmux:    found.server.Native,
			Socket:  found.server.Socket,
			Server:  rule.ProcessID(s.inv.Table[found.pane.ServerPID].ID),
			Pane:    string(found.pane.ID),
			Session: found.pane.PlainSession(),
		}
	}
	if own.holder.Background {
		found.whereabouts = fmt.Sprintf("it is parked as background session %s (pid %d)",
			own.holder.JobID, own.holder.PID)
		client.Place.Job = own.holder.JobID
	}
	if own.holder.Background && own.viewer != nil {
		client.Place.Viewer = rule.ProcessID(own.viewer.Running)
		client.Conversation.ID = own.viewer.ID
	}
	if own.holder.MovedFrom != "" && file.SameDir(own.holder.Dir, sub.cell.Dir) {
		client.Launch.Dir = sub.cell.Dir
		found.notes = []string{"its directory was moved, so its hook fails until: swarph restart " + string(role)}
	}
	client.Process = s.processOf(own.holder, own.holder.Running)
	client.Conversation = s.conversationOf(own.holder, client.Conversation, sub.cell.Dir)
	client.Ended, client.OOMKills = "", s.oomKills
	return found
}

func (s *Snapshot) processOf(f *inventory.Session, id proc.ID) rule.Process {
	return rule.Process{
		ProcessID: rule.ProcessID(id),
		Started:   f.Started,
		Boot:      s.Boot(),
		Host:      s.inv.Host,
		Domain:    s.inv.Domain,
	}
}

// conversationOf is a session's conversation. Until its next prompt, a parked one has its
// history only under the id that it had before.
func (s *Snapshot) conversationOf(f *inventory.Session, before rule.Conversation, cellDir string) rule.Conversation {
	c := rule.Conversation{ID: f.ID, ConfigDir: f.ConfigDir, Dir: f.Cwd, Seen: s.now()}
	if file.SameDir(f.Cwd, cellDir) {
		c.Dir = ""
	} else if !file.Exists(f.Cwd) {
		c.Dir = before.Dir // It may be the cell's own directory, under the name that it had before a move.
	}
	if !f.Background || !strings.HasPrefix(f.ID, f.JobID) {
		return c
	}
	resumable, err := claude.Resumable(f.ConfigDir, f.ID)
	if err == nil && !resumable {
		c.ID = cmp.Or(before.ID, f.ID)
	}
	return c
}
