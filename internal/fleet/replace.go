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
	// Announce is the operator's shell line for telling the router, or "".
	Announce string
}

func (r ReplaceRequest) address(successor rundir.Name) rundir.Session {
	if r.Start && r.Session == "" {
		return rundir.Session("cell " + successor)
	}
	return r.Session
}

// Replacement is what was written, or in a dry run would be. A part that an
// earlier run had written is "".
type Replacement struct {
	Successor                        rundir.Name
	Ruling, Brief, Row, Announcement string
	// StartedIn is the directory in which the successor's cell was started.
	StartedIn string
}

// Replace gives a HUNG lane a successor. The ruling is written first and names the
// successor, and each later step is skipped if it is there already, so a run that
// was interrupted is completed by the next, with no second successor.
func (m *Monitor) Replace(ctx context.Context, req ReplaceRequest) (done Replacement, err error) {
	if _, err := rundir.SuccessorRow(time.Now(), "lane", "lane", req.address("lane")).Format(); err != nil {
		return done, RefusalError{err}
	}
	unlock, err := m.Config.Root.Lock(ctx)
	if err != nil {
		return done, err
	}
	defer unlock()
	c, err := m.Census(ctx)
	if err != nil {
		return done, err
	}
	lane, err := c.lane(req.Lane)
	if err != nil {
		return done, err
	}
	ruling := c.rulings[lane.Name]
	done.Successor = ruledSuccessor(ruling)
	switch successor := c.roster.Lanes[done.Successor]; {
	case successor == nil:
		err = m.ruleHung(ctx, c, lane, req, &done)
	case successor.Succession.Lane == "":
		// The run was interrupted, and the successor has begun on its brief.
		err = m.writeSuccession(ctx, lane, ruling.Body, req, &done)
	case !successor.Succession.Session.MayBe(req.address(done.Successor)):
		err = refuse("lane %s has already been replaced by %s, at %s", lane.Name, done.Successor, successor.Row.Session)
	}
	if err == nil && req.Start {
		err = m.start(ctx, c, lane, req, &done)
	}
	if err != nil {
		return done, err
	}
	return done, m.announce(ctx, lane, req, &done)
}

// ruleHung checks the evidence, has the lane stopped, and writes the succession.
func (m *Monitor) ruleHung(ctx context.Context, c *Census, lane *Lane, req ReplaceRequest, done *Replacement) error {
	if lane.Class != Hung {
		missing := strings.Join(lane.missingForHung(m.Config, c.Time), "; ")
		return refuse("lane %s is %s, not HUNG: %s", lane.Name, lane.Class, missing)
	}
	if _, err := rundir.ParseName(string(lane.First.Name)); err != nil {
		return refuse("no successor can be named after it: %w", err)
	}
	// A ruling on this very ping is an interrupted run's.
	ruling := c.rulings[lane.Name].Body
	ruled := done.Successor != "" && strings.Contains(ruling, "\n"+pingLine(lane))
	if !ruled {
		done.Successor = c.roster.NextName(lane.Lane, m.takenByCells(req.Start))
	}
	for _, other := range c.Lanes {
		// A bare title may be given to a new session, but an id is the old one's.
		reusable := other.Retired != "" || other == lane && req.Session.IsTitle()
		if !reusable && other.Row.Session.MayBe(req.address(done.Successor)) {
			return refuse("that session is lane %s; a successor needs one of its own: %s", other.Name, other.Row.Source)
		}
	}
	if req.Start {
		if err := m.rehearseStart(ctx, lane, done.Successor); err != nil {
			return err
		}
	}
	if m.answeredMeanwhile(ctx, *lane) {
		return refuse("lane %s is no longer HUNG: it changed while the census was being taken", lane.Name)
	}
	stopped, err := m.ensureStopped(ctx, lane, req)
	if err != nil {
		return err
	}
	if !ruled {
		ruling = m.ruling(c, lane, done.Successor, stopped)
		done.Ruling = rundir.RulingText(lane.Name, ruling)
	}
	return m.writeSuccession(ctx, lane, ruling, req, done)
}

// writeSuccession writes the ruling, the brief and the registry row, as far as they are missing.
func (m *Monitor) writeSuccession(ctx context.Context, lane *Lane, ruling string, req ReplaceRequest, done *Replacement) (err error) {
	root := m.Config.Root
	if _, err := os.Stat(root.Brief(done.Successor)); err != nil {
		done.Brief = m.brief(ctx, lane, done.Successor, ruling)
	}
	row := rundir.SuccessorRow(time.Now(), done.Successor, lane.Name, req.address(done.Successor))
	if done.Row, err = row.Format(); err != nil || req.DryRun {
		return err
	}

	if done.Ruling != "" {
		err = root.Rule(lane.Name, ruling)
	}
	if path := root.Brief(done.Successor); err == nil && done.Brief != "" {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = file.Replace(path, []byte(done.Brief), 0o666)
		}
	}
	if err == nil {
		err = root.Register(row)
	}
	return interrupted(err)
}

func (m *Monitor) announce(ctx context.Context, lane *Lane, req ReplaceRequest, done *Replacement) error {
	events, err := m.Config.Root.Events()
	if _, already := events[done.Successor][rundir.Announced]; already || err != nil {
		return err
	}
	brief := m.Config.Root.Brief(done.Successor)
	done.Announcement = fmt.Sprintf("Lane %s (%s) is replaced by %s (%s). Send its work to the new address. Brief: %s",
		lane.Name, cmp.Or(lane.Row.Session, "no address"), done.Successor, req.address(done.Successor), brief)
	if req.DryRun {
		return nil
	}
	if req.Announce != "" {
		if err := m.runDelivery(ctx, req.Announce, lane, done.Announcement,
			"SWARPH_SUCCESSOR="+string(done.Successor), "SWARPH_SUCCESSOR_SESSION="+string(req.address(done.Successor)), "SWARPH_BRIEF="+brief); err != nil {
			return interrupted(fmt.Errorf("%s is registered, but --announce-cmd failed: %w", done.Successor, err))
		}
	}
	return interrupted(m.Config.Root.Record(rundir.Event{Time: time.Now(), Kind: rundir.Announced, Lane: done.Successor}))
}

func interrupted(err error) error {
	if err == nil {
		return nil
	}
	return message.WithHint(err, "run the same command again to complete the replacement")
}
