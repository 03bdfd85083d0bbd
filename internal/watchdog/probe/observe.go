package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// Cell is what a snapshot shows of one cell. Nothing changes it once Observe has returned it.
type Cell struct {
	Identity

	machine  *Machine
	snapshot *Snapshot
	evidence rule.Evidence
	found    sighting
	// own are the newest lines that its session has written.
	own        lines
	transcript string
	// seenIdle is when the last pass saw it idle, if it did.
	seenIdle time.Time
}

// Identity is what a look finds of a cell that is not evidence.
type Identity struct {
	// Cell has the tmux session in which it was last seen, if it has been seen.
	Cell hooks.Cell
	// OtherDirs are other directories that use the same role.
	OtherDirs []string
	// Settings are the cell's own, and SpecErr is a fault in them.
	Settings spec.Settings
	SpecErr  error
	// Watched is set while a watchdog keeps checking the cell.
	Watched bool
	// Vacant is set for a fallback role that stands for nothing: it has no client of its
	// own, and the sessions that wrote its journal are listed by themselves, or are gone.
	Vacant bool
}

// Observe gathers the cheap evidence on a cell. One whose files are on a hung mount
// is unknown, and holds up no other.
func (s *Snapshot) Observe(ctx context.Context, role cellyaml.Role, record rule.Record) *Cell {
	unread := subject{cell: hooks.Cell{Role: role}, record: record}
	if s.inv.Err != nil {
		return s.unknown(unread, s.inv.Err)
	}
	o, err := parallel.Within(s.machine.Hung, string(role), 2*s.machine.patience(), func() *Cell {
		journal := openJournal(s.machine.Env, role)
		o := s.observe(ctx, role, record, journal)
		o.evidence.Faults = appendFault(o.evidence.Faults, journal.close())
		return o
	})
	if err != nil {
		return s.unknown(unread, hungMount(err))
	}
	return o
}

func (s *Snapshot) observe(ctx context.Context, role cellyaml.Role, record rule.Record, journal *journal) *Cell {
	sub, err := s.identify(role, record, journal)
	if err != nil {
		return s.unknown(sub, err)
	}
	found, locateErr := s.locate(ctx, sub)
	activity := s.readActivity(sub, found, journal)
	if found.presence != rule.Live {
		found.client.Conversation = activity.own.lastConversation(found.client)
	}
	o := s.describe(sub, found, activity)
	if found.presence == rule.Lost && !found.onlyGuests {
		o = o.ended(s.readEnd(ctx, sub, found, activity.own))
	}
	if o.evidence.HasOwnSession() {
		s.machine.servers.watch(found.server, proc.ID(found.client.Place.Server))
	}
	o.evidence.Predecessor = s.predecessor(ctx, sub, found, journal)

	switch {
	case sub.unresolved == nil:
		o.Settings, o.SpecErr = s.specs.Read(role, sub.cell)
		if o.SpecErr == nil {
			o.Settings, o.SpecErr = o.Settings.Or(s.machine.Defaults)
		}
	case o.evidence.Ending.StaysDown() && isGone(sub.cell.Dir):
		// That the directory of a stopped cell has gone is no news.
	default:
		locateErr = sub.unresolved
	}
	o.evidence.Faults = appendFault(appendFault(o.evidence.Faults, locateErr), o.SpecErr)
	return o
}

// predecessor is how the remembered client ended, if another has just taken its place.
func (s *Snapshot) predecessor(ctx context.Context, sub subject, found sighting, journal *journal) rule.Ending {
	// The successor may be gone again too. A conversation that was only parked has not been replaced.
	isAnother := found.client.Process.ProcessID != sub.record.Client.Process.ProcessID
	cameAndWent := found.presence == rule.Lost && isAnother && found.client.Place.Job == ""
	replaced := found.isNew || cameAndWent
	if !replaced || !sub.record.Client.Known() {
		return ""
	}
	old := sub.asRecorded()
	old.session = s.fileLeftBy(old.client)
	return s.readEnd(ctx, sub, old, s.readActivity(sub, old, journal).own)
}

// describe puts together what the readers found, with the end of each transcript.
func (s *Snapshot) describe(sub subject, found sighting, activity activity) *Cell {
	o := &Cell{machine: s.machine, snapshot: s, Identity: s.identityOf(sub, found), found: found, own: activity.own}
	turn, transcript := found.readTurn()
	askQuestion(&turn, found.file(), transcript)
	o.transcript = transcript
	o.seenIdle = seenIdle(sub.record, s.now())
	o.evidence = rule.Evidence{
		Foreign:       found.foreign,
		Presence:      found.presence,
		Whereabouts:   found.whereabouts,
		OnlyGuests:    found.onlyGuests,
		Guests:        readGuests(found.guests),
		BlockingGuest: found.blocker.description,
		OtherWriter:   found.blocker.otherWriter,
		Looping:       found.blocker.looping,
		Journal:       activity.journal,
		MarkerSigns:   activity.markerSigns,
		Turn:          turn,
		Notes:         slices.Concat(otherDirNotes(o.Identity), found.notes, activity.notes),
	}
	if found.presence == rule.Live {
		o.evidence.Session = sessionFacts(found.session)
	}
	return o
}

// ended is the same cell, with the end of its client explained.
func (o Cell) ended(ending rule.Ending) *Cell {
	if ending.Lasts() {
		o.found.client.Ended = ending
	}
	seen := &o.evidence
	seen.Ending = ending
	seen.Presence = ending.Presence()
	seen.Whereabouts = fmt.Sprintf("its client (pid %d) %s", o.found.client.Process.PID, ending.Describe())
	if ending == rule.EndedInShutdown {
		seen.Faults = []string{seen.Whereabouts}
	}
	return &o
}

// unknown is a cell of which nothing could be read.
func (s *Snapshot) unknown(sub subject, cause error) *Cell {
	found := sub.asRecorded()
	o := &Cell{machine: s.machine, snapshot: s, Identity: s.identityOf(sub, found), found: found}
	o.Vacant = false
	o.evidence.Faults = appendFault(nil, cause)
	return o
}

func appendFault(faults []string, err error) []string {
	if err == nil {
		return faults
	}
	return append(faults, err.Error())
}

// Evidence is what Observe found.
func (o *Cell) Evidence() rule.Evidence {
	seen := o.evidence
	seen.Role = string(o.Cell.Role)
	seen.Own = rule.Policy{
		Threshold:   o.Settings.Threshold,
		Cycle:       o.Settings.Cycle,
		ToolCeiling: o.Settings.ToolCeiling,
		ToolLimit:   o.Settings.ToolLimit,
		NoRespawn:   o.Settings.NoRespawn,
	}
	if !seen.Foreign {
		seen.Observed = rule.Observed{
			Clock:      rule.Clock(o.snapshot.inv.Clock),
			Client:     o.found.client,
			Bystanders: o.found.bystanders,
			OwnPane:    rule.ProcessID(o.found.ownPane),
		}
	}
	return seen
}

// Read returns the evidence with a costly piece added.
func (o *Cell) Read(ctx context.Context, need rule.Need, seen rule.Evidence) rule.Evidence {
	// The longest of these runs three programs, each with a deadline of its own.
	patience := 4*o.machine.patience() + rule.MotionTime
	more, err := parallel.Within(o.machine.Hung, string(o.Cell.Role), patience, func() rule.Evidence {
		more := seen
		switch need {
		case rule.NeedWork:
			more.Work = o.readWork(ctx)
		case rule.NeedPane:
			more.Pane = readPaneWith(ctx, o.found.terminal(), o.snapshot.lookerFor(ctx, o.found.server))
		case rule.NeedMotion:
			more.Pane = watchPane(ctx, o.found.terminal(), seen.Pane)
		case rule.NeedRenewal:
			more.Renewal = o.machine.readRenewal(ctx, o.found.file().ConfigDir, seen.Turn.Moved)
		}
		return more
	})
	if err != nil {
		seen.Faults = []string{hungMount(err).Error()}
		return seen
	}
	return more
}

func (m *Machine) readRenewal(ctx context.Context, configDir string, since time.Time) rule.Renewal {
	return rule.Renewal{
		Read:        true,
		Credentials: claude.LoginChanged(ctx, configDir, m.Environ),
		Response:    claude.LastGoodResponse(configDir, since),
	}
}

// Look is the pane as a remedy must see it, just before it acts: the session may have
// shown life since the cell was judged.
func (o *Cell) Look(ctx context.Context) rule.Pane {
	pane := readPane(ctx, o.found.terminal())
	// A tool's result, or the model's words, fire no hook.
	turn, _ := o.found.readTurn()
	if o.hookRanSince() || !turn.Moved.Equal(o.evidence.Turn.Moved) {
		pane.MovedOn = true
	}
	return pane
}

// hookRanSince reports whether the session has written a line since the snapshot, or may have.
func (o *Cell) hookRanSince() bool {
	ran, read := false, 0
	err := readJournal(o.machine.Env, o.Cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		known := slices.ContainsFunc(o.own, func(own hooks.Entry) bool { return own.Time.Equal(e.Time) })
		fresh := e.Time.After(o.snapshot.now()) && !rule.InFuture(e.Time, time.Now())
		ran = fresh && !known && isActivity(e) && !byGuest(e, o.Cell, o.found.client)
		read++
		return !ran && (fresh || read < recentEntries)
	})
	return ran || err != nil
}

// Pane is the live session's pane, and its server.
func (o *Cell) Pane() (tmux.Server, tmux.PaneID) { return o.found.server, o.found.pane.ID }

// Unfinished returns the work that ends, or has ended, with the cell's client.
func (o *Cell) Unfinished() rule.Unfinished {
	return readUnfinished(remains{
		turn:         o.evidence.Turn,
		status:       rule.Status(o.found.file().Status),
		waitingFor:   o.found.file().WaitingFor,
		conversation: o.found.client.Conversation,
		transcript:   o.transcript,
		born:         o.found.born(),
		seenIdle:     o.seenIdle,
		lastEnd:      o.own.newest(endsTurn),
	})
}

// Resumable returns the conversation that a new client can resume, or "" if it has had
// no turn. It is an error if there has been a turn and the transcript cannot be read.
func (o *Cell) Resumable() (id string, err error) {
	c, fault := o.found.client.Conversation, o.evidence.Turn.Fault
	if c.ID == "" || fault == "" {
		return c.ID, nil
	}
	resumable, err := claude.Resumable(c.ConfigDir, c.ID)
	if resumable {
		return c.ID, nil
	}
	hadTurn := slices.ContainsFunc(o.own, func(e hooks.Entry) bool { return isActivity(e) && e.SessionID == c.ID })
	if err == nil && hadTurn {
		err = errors.New(fault + ", though it has had a turn")
	}
	return "", err
}
