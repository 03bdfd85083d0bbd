package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// Cell is one cell in a snapshot.
type Cell struct {
	*Snapshot
	Identity

	record rule.Record
	seen   rule.Evidence
	// client and bystanders begin as recorded, and end as this look finds them.
	client     rule.Client
	bystanders []rule.ProcessID

	// recent is the end of the journal, and own the session's newest entries in it.
	recent, own []hooks.Entry

	// session is the live one, or else the file that a killed client left, or else empty.
	session *session
	// viewer is the client in the pane, which is session unless that has been parked.
	viewer     *session
	at         place
	guests     []*session
	transcript string
}

// Identity is what a look finds of a cell that is not evidence.
type Identity struct {
	Cell hooks.Cell
	// OtherDirs are other directories that use the same role.
	OtherDirs []string
	// Settings are the cell's own, and SpecErr is a fault in them.
	Settings spec.Settings
	SpecErr  error
	// Watched is set while a watchdog keeps checking the cell.
	Watched bool
}

func (s *Snapshot) newCell(role cellyaml.Role, record rule.Record) *Cell {
	o := &Cell{Snapshot: s, record: record, client: record.Client, bystanders: record.Bystanders, session: &session{}}
	w := record.Watch
	o.Cell.Role, o.Watched = role, !w.Overdue(s.clock.Wall) && (w.Every == 0 || s.table.Has(proc.ID(w.Process)))
	return o
}

// Observe gathers the cheap evidence on a cell. One whose files are on a hung mount
// is unknown, and holds up no other.
func (s *Snapshot) Observe(ctx context.Context, role cellyaml.Role, record rule.Record) *Cell {
	o, err := parallel.Within(s.Hung, string(role), 2*s.patience(), func() *Cell {
		o := s.newCell(role, record)
		if !o.failed(s.err) {
			o.observe(ctx)
		}
		return o
	})
	if err != nil {
		o = s.newCell(role, record)
		o.failed(hungMount(err))
	}
	return o
}

func (m *Machine) patience() time.Duration { return cmp.Or(m.Deadline, command.DefaultDeadline) }

func hungMount(err error) error {
	return fmt.Errorf("its files cannot be read, as on a hung mount: %w", err)
}

func (o *Cell) observe(ctx context.Context) {
	journal := openJournal(o.Env, o.Cell.Role)
	defer func() { o.failed(journal.close()) }()
	cell, err := o.resolve(journal)
	if o.failed(err) {
		return
	}
	cell.Marker = cmp.Or(o.Overrides.Marker, cell.Marker)
	cell.Cursor = cmp.Or(o.Overrides.Cursor, cell.Cursor)
	cell.TmuxSession = cmp.Or(o.Overrides.TmuxSession, cell.TmuxSession)
	o.Cell = cell

	o.readRecent(journal)
	o.locate(ctx)
	o.readActivity(journal)
	o.readTurns()
	if o.seen.Presence == rule.ExitedCleanly || o.seen.Presence == rule.Lost {
		o.explainEnd(ctx)
	}
	o.findOtherWriter()

	o.Settings, o.SpecErr = o.specs.Read(cell.Role, cell)
	o.failed(o.SpecErr)
}

// Evidence is what Observe found.
func (o *Cell) Evidence() rule.Evidence {
	seen, own := o.seen, o.Settings
	seen.Role = string(o.Cell.Role)
	seen.Own = rule.Policy{Threshold: own.Threshold, Cycle: own.Cycle, ToolCeiling: own.ToolCeiling, ToolLimit: own.ToolLimit, NoRespawn: own.NoRespawn}
	if seen.Presence == rule.Live {
		seen.Session = o.session.facts()
	}
	if !seen.Foreign {
		seen.Observed = rule.Observed{Clock: rule.Clock(o.clock), Client: o.client, Bystanders: o.bystanders}
	}
	return seen
}

// Read returns the evidence with a costly piece added.
func (o *Cell) Read(ctx context.Context, need rule.Need, seen rule.Evidence) rule.Evidence {
	// The longest of these runs three programs, each with a deadline of its own.
	more, err := parallel.Within(o.Hung, string(o.Cell.Role), 4*o.patience()+rule.MotionTime, func() rule.Evidence {
		more := seen
		switch need {
		case rule.NeedWork:
			more.Work = o.readWork(ctx)
		case rule.NeedPane:
			more.Pane = readPane(ctx, o.terminal())
		case rule.NeedMotion:
			more.Pane = watchPane(ctx, o.terminal(), seen.Pane)
		case rule.NeedRenewal:
			dir := o.session.ConfigDir
			more.Renewal = rule.Renewal{Read: true, Credentials: claude.CredentialsChanged(dir), Response: claude.LastGoodResponse(dir, seen.Turn.Moved)}
		}
		return more
	})
	if err != nil {
		seen.Faults = []string{hungMount(err).Error()}
		return seen
	}
	return more
}

// resolve uses the hook's resolver. For a cell that is not registered and whose
// hook has yet to run, it offers the directories that the watchdog knows of.
func (o *Cell) resolve(journal *journal) (hooks.Cell, error) {
	role, remembered := o.Cell.Role, o.client.Launch.Dir
	cell, err := o.resolver.FromJournal(role, cmp.Or(remembered, o.WorkDir), journal.entries)
	if err == nil && remembered != "" && !file.SameDir(remembered, cell.Dir) {
		// The journal follows whichever directory used the role last, such as a clone.
		registered, _ := o.resolver.Registered()
		if own, err := o.resolver.FromDir(remembered); err == nil && own.Role == role && own.File != "" && !slices.Contains(registered, role) {
			return own, nil
		}
	}
	if err != nil || cell.File != "" {
		return cell, err
	}
	if index, _ := o.sessionsIn(claude.ConfigDir(o.Env)); len(index.byRole[role]) > 0 {
		return o.resolver.FromJournal(role, index.byRole[role][0].home, journal.entries)
	}
	// Any session may use a fallback role, so the journal's last is not always its own.
	cell.Dir = cmp.Or(remembered, cell.Dir)
	return cell, nil
}

// failed records a needed probe's failure, and reports whether there was one.
func (o *Cell) failed(err error) bool {
	if err != nil {
		o.seen.Faults = append(o.seen.Faults, err.Error())
	}
	return err != nil
}

func (o *Cell) note(format string, args ...any) {
	o.seen.Notes = append(o.seen.Notes, fmt.Sprintf(format, args...))
}

// Look is the pane as a remedy must see it, just before it acts: the session may have
// shown life since the cell was judged.
func (o *Cell) Look(ctx context.Context) rule.Pane {
	pane, moved, read := readPane(ctx, o.terminal()), false, 0
	err := readJournal(o.Env, o.Cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		known := slices.ContainsFunc(o.own, func(own hooks.Entry) bool { return own.Time.Equal(e.Time) })
		fresh := e.Time.After(o.clock.Wall) && !rule.InFuture(e.Time, time.Now())
		moved = fresh && !known && !o.byGuest(e)
		read++
		return !moved && (fresh || read < recentEntries)
	})
	// A tool's result, or the model's words, fire no hook.
	if turn, _ := o.readOwnTurn(); moved || err != nil || !turn.Moved.Equal(o.seen.Turn.Moved) {
		pane.MovedOn = true
	}
	return pane
}

// Pane is the live session's pane, and its server.
func (o *Cell) Pane() (tmux.Server, tmux.PaneID) { return o.at.server, o.at.pane.ID }

func (o *Cell) terminal() terminal {
	t := terminal{server: o.at.server, pane: o.at.pane, session: o.session.Session}
	if o.viewer != nil {
		t.viewer = o.viewer.process
	}
	return t
}
