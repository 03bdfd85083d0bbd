package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
)

// observation is the evidence on one cell, and the handles needed to act on it.
type observation struct {
	*survey
	cell hooks.Cell
	seen Evidence
	// remembers is false when the stored state could not be read, and so must
	// not be written over.
	remembers bool
	// stored is that state as it was read.
	stored Memory

	// recent is the end of the journal, and last the session's own newest entry.
	recent []hooks.Entry
	last   hooks.Entry

	// process and at are those of the live session in seen.
	process proc.ID
	at      place
	guests  []*session

	otherDirs []string
	// notes are worth telling, but decide nothing.
	notes []string
}

func (s *survey) observe(ctx context.Context, role cellyaml.Role) *observation {
	o := &observation{survey: s, cell: hooks.Cell{Role: role}}
	var err error
	o.seen.Memory, err = s.load(role)
	if o.remembers = err == nil; o.failed(cmp.Or(err, s.err)) {
		return o
	}
	o.stored = o.seen.Memory
	if o.seen.Memory.tick(s.clock); s.readOnly && o.seen.Memory.SteadySince.Equal(s.clock.Wall) {
		// Starting the silence over at every look would excuse it for ever, so count
		// the time that the machine is known to have been awake since the last pass.
		awake := s.clock.Awake
		if o.stored.Clock.Boot == s.clock.Boot {
			awake -= o.stored.Clock.Awake
		}
		o.seen.Memory.SteadySince = s.clock.Wall.Add(-awake)
	}

	cell, err := o.resolve()
	if o.failed(err) {
		return o
	}
	cell.Marker = cmp.Or(s.Overrides.Marker, cell.Marker)
	cell.Cursor = cmp.Or(s.Overrides.Cursor, cell.Cursor)
	cell.TmuxSession = cmp.Or(s.Overrides.TmuxSession, cell.TmuxSession)
	o.cell = cell

	// The hook touches the marker first. Read in this order, a touch is all but
	// sure to have its journal entry.
	touched, err := cell.Touched()
	if err != nil {
		o.note("%v", err)
	}
	o.readRecent()
	o.locate(ctx)
	o.readActivity(touched)
	o.findOtherWriter()
	return o
}

// resolve uses the hook's resolver. For a cell that is not registered and whose
// hook has yet to run, it offers the directories that the watchdog knows of.
func (o *observation) resolve() (hooks.Cell, error) {
	role, remembered := o.cell.Role, o.seen.Memory.Client.Dir
	cell, err := o.resolver.FromRole(role, cmp.Or(remembered, o.WorkDir))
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
		return o.resolver.FromRole(role, index.byRole[role][0].home)
	}
	// Any session may use a fallback role, so the journal's last is not always its own.
	cell.Dir = cmp.Or(remembered, cell.Dir)
	return cell, nil
}

// failed records a needed probe's failure, and reports whether there was one.
func (o *observation) failed(err error) bool {
	if err != nil {
		o.seen.Faults = append(o.seen.Faults, err.Error())
	}
	return err != nil
}

func (o *observation) note(format string, args ...any) {
	o.notes = append(o.notes, fmt.Sprintf(format, args...))
}

// judge decides, reading whatever costly evidence the decision turns out to need.
func (o *observation) judge(ctx context.Context) Verdict {
	for {
		v := Decide(o.seen, o.Policy, time.Now().Round(0))
		switch v.Need {
		case NeedWork:
			o.seen.Work = o.readWork(ctx)
		case NeedPane:
			o.seen.Pane = o.readPane(ctx)
		case NeedPending:
			o.seen.Pending = o.askPending(ctx)
		case NeedNothing:
			v.Evidence = append(v.Evidence, o.notes...)
			return v
		}
	}
}

// glance observes and judges a cell without running the operator's --pending-cmd.
func (s *survey) glance(ctx context.Context, role cellyaml.Role) (*observation, Verdict) {
	o := s.observe(ctx, role)
	o.seen.Pending = NotAsked
	return o, o.judge(ctx)
}

func (o *observation) report(v Verdict) Report {
	return Report{
		Cell: o.cell, Verdict: v, Doing: o.doing(v.State), OtherDirs: o.otherDirs,
		PID: o.process.PID, SessionID: o.seen.Session.ID, Guest: o.seen.Guest,
		Held: o.seen.Memory.Held, BreakerOpen: o.seen.Memory.BreakerOpen, Checked: o.seen.Memory.Checked,
	}
}

func (o *observation) doing(state State) string {
	switch session := o.seen.Session; {
	case state == Unknown, state == Stopped, state == Dead:
		return ""
	case state == InTool:
		return o.seen.Work.Open.Name
	case o.seen.Presence == Starting:
		return "starting"
	case session.Status == claude.Waiting:
		return cmp.Or(session.WaitingFor, "dialog")
	case o.seen.Failure.Error != "" && session.Status != claude.Busy:
		return o.seen.Failure.Error
	case session.Status == claude.Shell:
		return "background command"
	case session.Status == claude.Idle:
		return "at the prompt"
	case state == Working && o.last.Tool != "":
		return o.last.Tool
	case session.Status == claude.Busy:
		return "waiting for the model"
	}
	return string(o.last.Event)
}
