package probe

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// locate finds the cell's own session: the interactive client that was started in
// its directory and runs in its tmux session. Any other there is a guest.
func (o *Cell) locate(ctx context.Context) {
	var own, ended []*session
	for _, s := range o.candidates() {
		switch {
		case !s.live():
			ended = append(ended, s)
		case o.isOwn(ctx, s):
			own = append(own, s)
		default:
			o.addGuest(s)
		}
	}
	remembered := o.client
	switch {
	case len(o.seen.Faults) > 0:
	case len(own) > 1:
		if slices.ContainsFunc(own, o.isRemembered) {
			o.bystanders = nil
			for _, s := range slices.DeleteFunc(slices.Clone(own), o.isRemembered) {
				o.bystanders = append(o.bystanders, rule.ProcessID(s.process))
			}
		}
		o.failed(fmt.Errorf("two sessions qualify as its own: pids %d and %d", own[0].PID, own[1].PID))
	case remembered.Boot == o.clock.Boot && o.table.Has(proc.ID(remembered.Process)) && len(own) == 0:
		o.failed(o.whyLost(remembered))
	case len(own) == 1:
		o.takeOwn(own[0])
	default:
		o.explainAbsence(ctx, ended)
	}
}

// candidates are the session files that have to do with the cell, oldest first.
func (o *Cell) candidates() []*session {
	// Under cron, only the journal and our memory know of a CLAUDE_CONFIG_DIR.
	dirs := []string{claude.ConfigDir(o.Env), o.client.ConfigDir}
	for _, e := range o.recent {
		if dir, _, ok := strings.Cut(e.Transcript, "/projects/-"); ok {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	found := map[proc.ID]*session{}
	for _, dir := range slices.Compact(dirs) {
		if dir == "" {
			continue
		}
		index, err := o.sessionsIn(dir)
		o.failed(err)
		related := slices.Concat(index.byCwd[o.Cell.Dir], index.byRole[o.Cell.Role])
		if s := index.byPID[o.client.Process.PID]; s != nil && o.isRemembered(s) {
			related = append(related, s)
		}
		for _, e := range o.recent {
			if s := index.byPID[e.PID]; s != nil && s.Err == nil && wrote(s, e) {
				related = append(related, s)
			}
		}
		for _, s := range related {
			found[s.Process()] = s
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *session) int { return a.Started.Compare(b.Started) })
}

func (o *Cell) isRemembered(s *session) bool {
	c := o.client
	return s.Err == nil && s.PID == c.Process.PID && s.Started.Equal(c.Started)
}

func wrote(s *session, e hooks.Entry) bool { return e.PID == s.PID && !e.Time.Before(s.Started) }

// startedHere asks the journal before the session file, whose cwd follows /cd.
func (o *Cell) startedHere(s *session) bool {
	dir := s.Cwd
	if i := slices.IndexFunc(o.recent, func(e hooks.Entry) bool { return wrote(s, e) }); i >= 0 {
		dir = o.recent[i].ProjectDir
	}
	// "claude --worktree" moves there before it says where it is.
	launched, _, _ := strings.Cut(dir, "/.claude/worktrees/")
	return o.isRemembered(s) || file.SameDir(dir, o.Cell.Dir) || file.SameDir(launched, o.Cell.Dir)
}

func (o *Cell) isOwn(ctx context.Context, s *session) bool {
	if !s.Interactive || !o.startedHere(s) {
		return false
	}
	if slices.Contains(o.bystanders, rule.ProcessID(s.process)) && !o.table.Has(proc.ID(o.client.Process)) {
		o.note(`pid %d ran beside the cell's client, so it stays a guest until "swarph watchdog release"`, s.PID)
		return false
	}
	at, found, err := o.place(ctx, s.PID, o.Cell.TmuxSession)
	if found {
		o.at = at
	}
	return !o.failed(err) && found
}

func describeGuest(s *session) string {
	kind := "headless"
	if s.Interactive {
		kind = "interactive"
	}
	return fmt.Sprintf("a guest (pid %d, %s, in %s)", s.PID, kind, s.Cwd)
}

func (o *Cell) addGuest(s *session) {
	o.guests, o.seen.Guests = append(o.guests, s), append(o.seen.Guests, describeGuest(s))
	o.note("%s is %s", describeGuest(s), s.Status)
	if s.home != "" && s.home != o.Cell.Dir {
		o.alsoUsedFrom(s.home)
	} else if s.Interactive {
		o.seen.BlockingGuest = describeGuest(s)
	}
}

// findOtherWriter looks for a guest, of any kind and anywhere, that has resumed
// the cell's conversation. The client would not refuse a second writer.
func (o *Cell) findOtherWriter() {
	c := o.client
	if !c.Known() {
		return
	}
	index, _ := o.sessionsIn(c.ConfigDir)
	for _, s := range index.byID[c.SessionID] {
		if s.process != o.process {
			o.seen.BlockingGuest = describeGuest(s) + " on the same conversation"
		}
	}
}

func (o *Cell) whyLost(c rule.Client) error {
	if file := claude.ReadSession(c.ConfigDir, c.Process.PID); file.Err != nil {
		return fmt.Errorf("its client (pid %d) is alive, but its session file cannot be read: %w", c.Process.PID, file.Err)
	}
	return fmt.Errorf("its client (pid %d) is alive, but not in tmux session %q on %s", c.Process.PID, o.Cell.TmuxSession, c.Socket)
}

func (o *Cell) takeOwn(s *session) {
	launch, err := proc.ReadLaunch(s.PID)
	if o.failed(err) {
		return
	}
	dir := o.Cell.Dir
	if o.isRemembered(s) {
		dir = o.client.Dir
	}
	program, args := splitProgram(launch, dir)
	o.client = rule.Client{
		Process: rule.ProcessID(s.process), Boot: o.clock.Boot, Started: s.Started, Dir: dir,
		Tmux: o.at.server.Native, Socket: o.at.server.Socket, Server: rule.ProcessID(o.table[o.at.pane.ServerPID].ID), Pane: string(o.at.pane.ID),
		ConfigDir: s.ConfigDir, SessionID: s.ID, Seen: o.clock.Wall,
		Program: program, Flags: claude.LaunchFlags(args), Path: launch.Getenv("PATH"),
	}
	o.process, o.session, o.seen.Presence = s.process, s.Session, rule.Live
	o.seen.Whereabouts = fmt.Sprintf("its client is pid %d, in pane %s of tmux session %q", s.PID, o.at.pane.ID, o.at.pane.Session)
}

// splitProgram prefers the name that the client was run by, which outlasts an
// upgrade, to the versioned file behind it.
func splitProgram(launch proc.Launch, dir string) (program, args []string) {
	name := launch.Args[0]
	switch {
	case !strings.Contains(name, "/"):
		name = command.Find(name, launch.Getenv("PATH"))
	case !filepath.IsAbs(name):
		name = filepath.Join(dir, name)
	}
	if _, err := os.Stat(name); err != nil || !filepath.IsAbs(name) {
		name = launch.Executable
	}
	if base := filepath.Base(name); (base == "node" || base == "bun") && len(launch.Args) > 1 {
		return []string{name, launch.Args[1]}, launch.Args[2:]
	}
	return []string{name}, launch.Args[1:]
}

func (o *Cell) howToOwn() string {
	return "to make a session the cell's own, start it with: " +
		command.Join("tmux", "new-session", "-A", "-s", tmux.SessionName(o.Cell.TmuxSession), "-c", o.Cell.Dir) + ", then claude"
}
