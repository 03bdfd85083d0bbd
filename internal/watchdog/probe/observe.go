package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// Cell is one cell in a snapshot.
type Cell struct {
	*Snapshot
	Cell hooks.Cell
	// OtherDirs are other directories that use the same role.
	OtherDirs []string

	record rule.Record
	seen   rule.Evidence
	// client and bystanders begin as recorded, and end as this look finds them.
	client     rule.Client
	bystanders []rule.ProcessID

	// recent is the end of the journal, and last the session's own newest entry.
	recent []hooks.Entry
	last   hooks.Entry

	// These are the live session's.
	session claude.Session
	process proc.ID
	at      place
	guests  []*session
}

// Observe gathers the cheap evidence on a cell.
func (s *Snapshot) Observe(ctx context.Context, role cellyaml.Role, record rule.Record) *Cell {
	o := &Cell{Snapshot: s, Cell: hooks.Cell{Role: role}, record: record, client: record.Client, bystanders: record.Bystanders}
	if !o.failed(s.err) {
		o.observe(ctx)
	}
	return o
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
	o.findOtherWriter()
}

// Evidence is what Observe found.
func (o *Cell) Evidence() rule.Evidence {
	seen, s := o.seen, o.session
	seen.Session = rule.Session{ID: s.ID, PID: o.process.PID, Status: rule.Status(s.Status), WaitingFor: s.WaitingFor, Started: s.Started, StatusSince: s.StatusSince}
	seen.LastEvent, seen.LastTool = string(o.last.Event), o.last.Tool
	seen.Observed = rule.Observed{
		Clock: rule.Clock(o.clock), Client: o.client, Live: seen.Presence == rule.Live, Bystanders: o.bystanders, Progress: seen.Observed.Progress,
	}
	return seen
}

// Read adds a costly piece of evidence.
func (o *Cell) Read(ctx context.Context, need rule.Need, seen *rule.Evidence) {
	switch need {
	case rule.NeedWork:
		seen.Work = o.readWork(ctx)
	case rule.NeedPane:
		seen.Pane = o.readPane(ctx)
	case rule.NeedPending:
		seen.Pending = o.askPending(ctx)
	}
	seen.Notes = o.seen.Notes
}

// resolve uses the hook's resolver. For a cell that is not registered and whose
// hook has yet to run, it offers the directories that the watchdog knows of.
func (o *Cell) resolve(journal *journal) (hooks.Cell, error) {
	role, remembered := o.Cell.Role, o.client.Dir
	cell, err := o.resolver.FromJournal(role, cmp.Or(remembered, o.WorkDir), journal.entries)
	if err == nil && remembered != "" && remembered != cell.Dir {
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
