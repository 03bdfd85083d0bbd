package probe

import (
	"fmt"
	"path/filepath"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

func describeGuest(s *session) string {
	kind := "headless"
	if s.Interactive {
		kind = "interactive"
	} else if s.Background {
		kind = "background"
	}
	return fmt.Sprintf("a guest (pid %d, %s, in %s)", s.PID, kind, s.Cwd)
}

func (o *Cell) addGuest(s *session) {
	o.guests = append(o.guests, s)
	if s.home != "" && !file.SameDir(s.home, o.Cell.Dir) {
		o.alsoUsedFrom(s.home)
	} else if s.Interactive && !isTeammate(s) {
		o.seen.BlockingGuest = describeGuest(s)
	}
}

// describeGuests is for a cell that has never had a session of its own.
func (o *Cell) describeGuests() {
	howToOwn := "to make a session the cell's own, run swarph adopt if it is in tmux, or else start it with: " +
		command.Join("tmux", "new-session", "-A", "-s", tmux.SessionName(o.Cell.TmuxSession), "-c", o.Cell.Dir) + ", then claude"
	if n := len(o.guests); n > 0 {
		o.session, o.seen.Presence, o.seen.OnlyGuests = o.guests[n-1], rule.Live, true
		o.seen.Whereabouts = "it has only guests, so this describes the newest and nothing is done; " + howToOwn
		return
	}
	if len(o.recent) == 0 {
		return
	}
	// A fresh marker must not make a client that has ended look as if it worked.
	e := o.recent[0]
	dir := claude.ConfigDirOf(e.Transcript)
	if _, alive := o.table[e.PID]; alive || e.PID == 0 || dir == "" || e.Entrypoint != claude.InteractiveEntrypoint || e.Time.After(o.clock.Wall) {
		return
	}
	if index, _ := o.sessionsIn(dir); index.byPID[e.PID] != nil {
		o.seen.Presence, o.seen.Whereabouts = rule.Lost, fmt.Sprintf("its last client (pid %d) is gone, and left its session file behind", e.PID)
	} else if file.Exists(filepath.Join(dir, "sessions")) {
		o.seen.Presence, o.seen.Whereabouts = rule.ExitedCleanly, fmt.Sprintf("its last client (pid %d) has exited", e.PID)
	} else {
		return
	}
	o.seen.OnlyGuests = true
	o.note("no pass saw that client in the cell's tmux session, so nothing is done; %s", howToOwn)
}

// findOtherWriter looks for a guest, of any kind and anywhere, that has resumed
// the cell's conversation. The client would not refuse a second writer.
func (o *Cell) findOtherWriter() {
	c := o.client.Conversation
	if c.ID == "" {
		return
	}
	index, _ := o.sessionsIn(c.ConfigDir)
	for _, s := range index.byID[c.ID] {
		if s.live() && s != o.session && s.ParkedJobID == "" || s.foreign && s.Started.After(o.client.Process.Started) {
			o.seen.BlockingGuest, o.seen.OtherWriter = describeGuest(s)+" on the same conversation", true
		}
	}
}
