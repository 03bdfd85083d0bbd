package probe

import (
	"cmp"
	"time"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

// sighting is where a cell's client is, and who else is about.
type sighting struct {
	// presence is Lost for a client that has ended, however it did.
	presence    rule.Presence
	whereabouts string
	notes       []string
	// foreign is set when its client may be alive where no pid of ours reaches.
	foreign bool
	// isNew is set when the live session is not the one that the record remembers.
	isNew bool
	// client and bystanders are what the record is to say from now on.
	client     rule.Client
	bystanders []rule.ProcessID

	// session is the live one, or else the file that a killed client left, or else nil.
	session *inventory.Session
	// viewer is the client in the pane, which is session unless that has been parked.
	viewer *inventory.Session
	server tmux.Server
	pane   tmux.Pane
	// ownPane is the first process of the client's pane, if swarph opened that for it.
	ownPane proc.ID

	// guests are the other live sessions, oldest first. With onlyGuests, the cell has never
	// had a session of its own, and what is described is the newest of them.
	guests     []*inventory.Session
	onlyGuests bool
	blocker    blocker
}

// blocker is what stands in the way of starting a client. The zero value is nothing.
type blocker struct {
	description string
	// otherWriter is a session on the cell's conversation, and looping a restart loop in its pane.
	otherWriter, looping bool
}

// asRecorded is a sighting that adds nothing to the record.
func (sub subject) asRecorded() sighting {
	return sighting{client: sub.record.Client, bystanders: sub.record.Bystanders}
}

// file is the session file described, or the zero Session if there is none.
func (f sighting) file() claude.Session {
	if f.session == nil {
		return claude.Session{}
	}
	return f.session.Session
}

// born is when the session described began. Anything older is an earlier client's.
func (f sighting) born() time.Time {
	if f.session.Live() {
		return f.session.Born
	}
	return f.client.Process.Started
}

func (f sighting) terminal() terminal {
	t := terminal{server: f.server, pane: f.pane, session: f.file()}
	if f.viewer != nil {
		t.viewer = f.viewer.Running
	}
	return t
}

// readTurn reads the end of the transcript of the session described.
func (f sighting) readTurn() (turn rule.Turn, transcript string) {
	conversation := f.client.Conversation
	switch {
	case f.onlyGuests && f.session.Live():
		return readSessionTurn(f.file(), f.born())
	case conversation.ID != "":
		// Its directory says where to look first.
		dir := cmp.Or(f.file().Cwd, f.client.Launch.Dir)
		session := claude.Session{ConfigDir: conversation.ConfigDir, ID: conversation.ID, Cwd: dir}
		return readSessionTurn(session, f.born())
	}
	return rule.Turn{}, ""
}

// sessionFacts is what a live session says of itself.
func sessionFacts(s *inventory.Session) rule.Session {
	facts := rule.Session{
		ID:          s.ID,
		PID:         s.PID,
		Status:      rule.Status(s.Status),
		WaitingFor:  s.WaitingFor,
		Started:     s.Started,
		StatusSince: s.StatusSince,
		Unwatched:   s.Unwatched,
		Suspended:   s.Suspended,
	}
	// A headless client may write no status. It lives only for its turn.
	if !s.Interactive && facts.Status == "" {
		facts.Status = rule.StatusBusy
	}
	if !s.Interactive && facts.StatusSince.IsZero() {
		facts.StatusSince = s.Started
	}
	return facts
}
