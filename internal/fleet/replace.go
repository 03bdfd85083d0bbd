package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"swarph/internal/file"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
)

// ReplaceRequest is the operator's order to replace a lane.
type ReplaceRequest struct {
	Lane string
	// Session is the successor's address. With Start it may be "", for its cell's name.
	Session rundir.Session
	// Stop allows the lane's live cell to be stopped. Stopped is the operator's
	// word that a lane with no cell here has stopped writing.
	Stop, Stopped bool
	// Start also starts the successor, as a registered cell.
	Start, DryRun bool
	// Announce is the operator's shell line for telling whoever routes work to lanes, or "".
	Announce string
}

// Replacement is what was written, or in a dry run would be. A part that an
// earlier run had written is "".
type Replacement struct {
	Successor                        rundir.Name
	Ruling, Brief, Row, Announcement string
	// StartedIn is the directory in which the successor's cell was started.
	StartedIn string
}

// replacer is one run of Replace.
type replacer struct {
	*Monitor
	request ReplaceRequest
	census  *Census
	// lane is the predecessor.
	lane *Lane
	done Replacement
}

// Replace gives a HUNG lane a successor. The ruling is written first and names the
// successor, and each later step is skipped if it is there already, so a run that
// was interrupted is completed by the next, with no second successor.
func (m *Monitor) Replace(ctx context.Context, request ReplaceRequest) (Replacement, error) {
	r := &replacer{Monitor: m, request: request}
	if !r.usesCellAddress() {
		if err := request.Session.Check(); err != nil {
			return r.done, refusal{err}
		}
	}
	unlock, err := m.Config.Root.Lock(ctx)
	if err != nil {
		return r.done, err
	}
	defer unlock()
	r.census, err = m.Census(ctx)
	if err != nil {
		return r.done, err
	}
	r.lane, err = r.census.lane(request.Lane)
	if err != nil {
		return r.done, err
	}

	err = r.succeed(ctx)
	if err == nil && request.Start {
		err = r.start(ctx)
	}
	if err == nil {
		err = r.announce(ctx)
	}
	return r.done, err
}

func (r *replacer) usesCellAddress() bool { return r.request.Start && r.request.Session == "" }

// address is the successor's session.
func (r *replacer) address() rundir.Session {
	if r.usesCellAddress() {
		return cellAddress(r.successorRole())
	}
	return r.request.Session
}

// succeed makes sure that the record has the lane's one successor.
func (r *replacer) succeed(ctx context.Context) error {
	ruling := r.census.rulings[r.lane.Name]
	r.done.Successor = ruledSuccessor(ruling)
	successor := r.census.byName[r.done.Successor]
	switch {
	case successor == nil:
		return r.ruleHung(ctx)
	case !successor.Succession.Exists():
		// An earlier run was interrupted, and the successor has begun on its brief.
		return r.writeSuccession(ctx, ruling.Body)
	case !successor.Succession.Session.MayBe(r.address()):
		return refuse("lane %s has already been replaced by %s, at %s",
			r.lane.Name, successor.Name, successor.Row.Session)
	}
	return nil
}

// ruleHung checks the evidence, has the lane stopped, and writes the succession.
func (r *replacer) ruleHung(ctx context.Context) error {
	lane := r.lane
	if lane.Class != Hung {
		missing := strings.Join(lane.missingForHung(r.Config, r.census.Time), "; ")
		return refuse("lane %s is %s, not HUNG: %s", lane.Name, lane.Class, missing)
	}
	if _, err := rundir.ParseName(string(lane.First.Name)); err != nil {
		return refuse("no successor can be named after it: %w", err)
	}
	// A ruling on this very ping was written by a run that was then interrupted.
	ruling := r.census.rulings[lane.Name].Body
	alreadyRuled := r.done.Successor != "" && strings.Contains(ruling, "\n"+pingLine(lane))
	if !alreadyRuled {
		r.done.Successor = r.census.roster.NextName(lane.Lane, r.namesOfCells())
	}
	if err := r.checkAddressIsFree(); err != nil {
		return err
	}
	if r.request.Start {
		if err := r.checkStart(ctx); err != nil {
			return err
		}
	}
	if r.changedSinceCensus(ctx) {
		return refuse("lane %s is no longer HUNG: it changed while the census was being taken", lane.Name)
	}
	stopEvidence, err := r.ensureStopped(ctx)
	if err != nil {
		return err
	}
	if !alreadyRuled {
		ruling = r.ruling(stopEvidence)
		r.done.Ruling = rundir.RulingText(lane.Name, ruling)
	}
	return r.writeSuccession(ctx, ruling)
}

func (r *replacer) checkAddressIsFree() error {
	for _, other := range r.census.where((*Lane).isCurrent) {
		// The predecessor's title may be given to a new session, but its id may not.
		reusesTitle := other == r.lane && r.request.Session.IsTitle()
		if !reusesTitle && other.Row.Session.MayBe(r.address()) {
			return refuse("that session is lane %s; a successor needs one of its own: %s", other.Name, other.Row.Source)
		}
	}
	return nil
}

// writeSuccession writes the ruling, the brief and the registry row, as far as they are missing.
func (r *replacer) writeSuccession(ctx context.Context, ruling string) error {
	root := r.Config.Root
	briefPath := root.Brief(r.done.Successor)
	if !file.Exists(briefPath) {
		r.done.Brief = r.brief(ctx, ruling)
	}
	row := rundir.SuccessorRow(time.Now(), r.done.Successor, r.lane.Name, r.address())
	var err error
	r.done.Row, err = row.Format()
	if err != nil || r.request.DryRun {
		return err
	}

	if r.done.Ruling != "" {
		if err := root.Rule(r.lane.Name, ruling); err != nil {
			return interrupted(err)
		}
	}
	if r.done.Brief != "" {
		if err := writeBrief(briefPath, r.done.Brief); err != nil {
			return interrupted(err)
		}
	}
	return interrupted(root.Register(row))
}

func writeBrief(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return file.Replace(path, []byte(text), 0o666)
}

// announce says once that the lane's work now goes to its successor.
func (r *replacer) announce(ctx context.Context) error {
	successor := r.done.Successor
	events, err := r.Config.Root.Events()
	_, announced := events[successor][rundir.Announced]
	if err != nil || announced {
		return err
	}
	brief := r.Config.Root.Brief(successor)
	r.done.Announcement = fmt.Sprintf(
		"Lane %s (%s) is replaced by %s (%s). Send its work to the new address. Brief: %s",
		r.lane.Name, cmp.Or(r.lane.Row.Session, "no address"), successor, r.address(), brief)
	if r.request.DryRun {
		return nil
	}
	if r.request.Announce != "" {
		err := r.runDelivery(ctx, r.request.Announce, r.lane, r.done.Announcement,
			"SWARPH_SUCCESSOR="+string(successor),
			"SWARPH_SUCCESSOR_SESSION="+string(r.address()),
			"SWARPH_BRIEF="+brief)
		if err != nil {
			return interrupted(fmt.Errorf("%s is registered, but --announce-cmd failed: %w", successor, err))
		}
	}
	return interrupted(r.Config.Root.Record(rundir.Event{Time: time.Now(), Kind: rundir.Announced, Lane: successor}))
}

// interrupted adds the remedy to an error that leaves a replacement half done.
func interrupted(err error) error {
	if err == nil {
		return nil
	}
	return message.WithHint(err, "run the same command again to complete the replacement")
}
