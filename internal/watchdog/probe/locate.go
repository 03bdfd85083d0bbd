package probe

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// claimant is a live session that may be the cell's own, with the client in its pane.
type claimant struct {
	*session
	viewer *session
	at     place
}

// locate finds the cell's own session: the interactive client that was started in its
// directory and runs in its tmux session, or the background session to which that has
// passed its conversation. Any other there is a guest.
func (o *Cell) locate(ctx context.Context) {
	candidates := o.candidates()
	var own []claimant
	for _, s := range candidates {
		if at, isOwn := o.ownPane(ctx, s); isOwn && s.ParkedJobID == "" {
			own = append(own, claimant{s, s, at})
		} else if job := o.job(s.ConfigDir, s.ParkedJobID); isOwn && job.live() {
			own = append(own, claimant{job, s, at})
		}
	}
	if job := o.job(o.client.Conversation.ConfigDir, o.client.Place.Job); len(own) == 0 && job.live() {
		own = append(own, claimant{session: job})
	}
	for _, s := range candidates {
		if s.live() && s.ParkedJobID == "" && !slices.ContainsFunc(own, func(c claimant) bool { return c.session == s }) {
			o.addGuest(s)
		}
	}

	remembered := func(c claimant) bool { return o.isRemembered(c.session) }
	switch {
	case len(o.seen.Faults) > 0:
	case len(own) == 1:
		o.takeOwn(own[0])
	case len(own) == 0:
		o.findAbsent(ctx, candidates)
	default:
		if slices.ContainsFunc(own, remembered) {
			o.bystanders = nil
			for _, c := range slices.DeleteFunc(slices.Clone(own), remembered) {
				o.bystanders = append(o.bystanders, rule.ProcessID(c.viewer.process))
			}
		}
		o.failed(fmt.Errorf("two sessions qualify as its own: pids %d and %d", own[0].PID, own[1].PID))
	}
}

// job is a background session, or an empty one.
func (o *Cell) job(configDir, id string) *session {
	if id == "" {
		return &session{}
	}
	index, _ := o.sessionsIn(configDir)
	return cmp.Or(index.byJob[id], &session{})
}

// configDirs are where its sessions may be. Under cron, only the journal and the record
// know of a CLAUDE_CONFIG_DIR; before either does, only the clients themselves.
func (o *Cell) configDirs() []string {
	dirs := []string{claude.ConfigDir(o.Env), o.client.Conversation.ConfigDir}
	for _, e := range o.recent {
		dirs = append(dirs, claude.ConfigDirOf(e.Transcript))
	}
	if !o.table.Has(proc.ID(o.client.Process.ProcessID)) {
		for _, launch := range o.programs() {
			if launch.Getenv("HOME") == o.Env("HOME") {
				dirs = append(dirs, claude.ConfigDir(launch.Getenv))
			}
		}
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// candidates are the session files that have to do with the cell, oldest first.
func (o *Cell) candidates() (found []*session) {
	cwd := o.Cell.Dir
	if o.Cell.File == "" {
		cwd = file.RealPath(cwd) // The resolver has done so for any other.
	}
	for _, dir := range o.configDirs() {
		index, err := o.sessionsIn(dir)
		o.failed(err)
		related := slices.Concat(index.byCwd[cwd], index.byRole[o.Cell.Role])
		for _, pid := range []int{o.client.Process.PID, o.client.Place.Viewer.PID} {
			if s := index.byPID[pid]; s != nil && o.isRemembered(s) {
				related = append(related, s)
			}
		}
		for _, e := range o.recent {
			if s := index.byPID[e.PID]; s != nil && s.Err == nil && o.wrote(s, e) {
				related = append(related, s)
			}
		}
		for _, s := range related {
			if !s.Spare && !slices.Contains(found, s) {
				found = append(found, s)
			}
		}
	}
	slices.SortFunc(found, func(a, b *session) int { return a.Started.Compare(b.Started) })
	return found
}

func (o *Cell) isRemembered(s *session) bool {
	c := o.client
	return s.Err == nil && s.PID == c.Process.PID && s.Started.Equal(c.Process.Started) || s.live() && s.process == proc.ID(c.Place.Viewer)
}

func (o *Cell) wrote(s *session, e hooks.Entry) bool {
	return e.PID == s.PID && !e.Time.Before(s.born(o.clock))
}

// startedHere asks the journal before the session file, whose cwd follows /cd.
func (o *Cell) startedHere(s *session) bool {
	dir := s.Cwd
	if i := slices.IndexFunc(o.recent, func(e hooks.Entry) bool { return o.wrote(s, e) }); i >= 0 {
		dir = o.recent[i].ProjectDir
	}
	// "claude --worktree" moves there before it says where it is.
	return o.isRemembered(s) || file.SameDir(dir, o.Cell.Dir) || file.SameDir(claude.OutsideWorktree(dir), o.Cell.Dir)
}

func (o *Cell) ownPane(ctx context.Context, s *session) (place, bool) {
	if !s.live() || !s.Interactive || !o.startedHere(s) || isTeammate(s) {
		return place{}, false
	}
	if slices.Contains(o.bystanders, rule.ProcessID(s.process)) && !o.table.Has(proc.ID(o.client.Process.ProcessID)) {
		o.note("pid %d ran beside the cell's client, so it stays a guest until: swarph watchdog release %s", s.PID, o.Cell.Role)
		return place{}, false
	}
	if !o.table.Has(s.process) {
		o.failed(fmt.Errorf("a client (pid %d) started during this look, so its pane is not known yet", s.PID))
		return place{}, false
	}
	at, found, err := o.place(ctx, s.PID, s.ConfigDir)
	return at, !o.failed(err) && found
}

func isTeammate(s *session) bool {
	launch, _ := proc.ReadLaunch(s.PID)
	return claude.LeadOf(launch) != ""
}

func (o *Cell) takeOwn(own claimant) {
	c := o.client
	if own.viewer != nil {
		inPane := rule.ProcessID(own.viewer.process)
		c.Place = rule.Place{Tmux: own.at.server.Native, Socket: own.at.server.Socket, Server: rule.ProcessID(o.table[own.at.pane.ServerPID].ID), Pane: string(own.at.pane.ID)}
		o.seen.Whereabouts = fmt.Sprintf("its client is pid %d, in pane %s of tmux session %q", own.PID, own.at.pane.ID, own.at.pane.Session)
		if own.Background {
			c.Place.Job, c.Place.Viewer, c.Conversation.ID = own.JobID, inPane, own.viewer.ID
		}
	}
	if own.Background {
		o.seen.Whereabouts = fmt.Sprintf("it is parked as background session %s (pid %d)", own.JobID, own.PID)
	}
	c.Process = rule.Process{ProcessID: rule.ProcessID(own.process), Started: own.Started, Boot: o.clock.Boot, Host: o.host, Domain: o.domain}
	c.Conversation = o.conversation(own.session, c.Conversation.ID)
	o.client, o.session, o.viewer, o.at, o.seen.Presence = c, own.session, own.viewer, own.at, rule.Live
}

// conversation is a session's. Until its next prompt, a parked one has its history only
// under the id that it had before.
func (o *Cell) conversation(s *session, before string) rule.Conversation {
	c := rule.Conversation{ID: s.ID, ConfigDir: s.ConfigDir, Seen: o.clock.Wall}
	if s.Background && strings.HasPrefix(s.ID, s.JobID) {
		if resumable, err := claude.Resumable(s.ConfigDir, s.ID); !resumable && err == nil {
			c.ID = cmp.Or(before, s.ID)
		}
	}
	return c
}
