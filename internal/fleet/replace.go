package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"swarph/cellyaml"
	"swarph/internal/fleet/rundir"
	"swarph/internal/hint"
	"swarph/internal/watchdog"
)

// Request is the operator's order to replace a lane.
type Request struct {
	Lane    string
	Session rundir.Session
	// Stop allows the lane's live cell to be stopped. Stopped is the operator's
	// word that a lane with no cell here has stopped writing.
	Stop, Stopped bool
	DryRun        bool
	// Announce is the operator's shell line for telling the router, or "".
	Announce string
}

// Replacement is what was written, or in a dry run would be. A part that an
// earlier run had written is "".
type Replacement struct {
	Successor                        rundir.Name
	Ruling, Brief, Row, Announcement string
}

// Replace gives a HUNG lane a successor. The ruling is written first and names the
// successor, and each later step is skipped if it is there already, so a run that
// was interrupted is completed by the next, with no second successor.
func (m *Monitor) Replace(ctx context.Context, req Request) (done Replacement, err error) {
	if _, err := rundir.SuccessorRow(time.Now(), "lane", "lane", req.Session).Format(); err != nil {
		return done, refuse(err)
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
	ruling := c.lastRuling(lane.Name)
	done.Successor = ruledSuccessor(ruling)
	if lane.Successor == "" || lane.Successor != done.Successor {
		if err := m.succeed(ctx, c, lane, req, &done); err != nil {
			return done, err
		}
	} else if now := c.roster.Lane(done.Successor).Succession().Session; now.Identity() != req.Session.Identity() {
		return done, refuse(fmt.Errorf("lane %s has already been replaced by %s, at %s", lane.Name, done.Successor, now))
	}
	return done, m.announce(ctx, lane, req, &done)
}

// succeed takes a lane from HUNG to having a successor in the registry.
func (m *Monitor) succeed(ctx context.Context, c *Census, lane *Lane, req Request, done *Replacement) error {
	if lane.Class != Hung {
		missing := strings.Join(lane.notHung(m.Config.Cycle, c.Time), "; ")
		return refuse(fmt.Errorf("lane %s is %s, not HUNG: %s", lane.Name, lane.Class, missing))
	}
	for _, other := range c.Lanes {
		if other != lane && other.Retired == "" && other.Row.Session.Identity() == req.Session.Identity() {
			return refuse(fmt.Errorf("that session is lane %s, which registering it again would retire: %s", other.Name, other.Row.Source))
		}
	}
	stopped, err := m.ensureStopped(ctx, lane, req)
	if err != nil {
		return refuse(fmt.Errorf("lane %s must have stopped writing first: %w", lane.Name, err))
	}

	// A ruling on this very ping is an interrupted run's.
	root, ruling := m.Config.Root, c.lastRuling(lane.Name).Body
	if done.Successor == "" || !strings.Contains(ruling, pingLine(lane)) || c.roster.Lanes[done.Successor] != nil {
		done.Successor = c.roster.NextName(lane.Lane)
		ruling = m.ruling(c, lane, done.Successor, stopped)
		done.Ruling = rundir.RulingText(lane.Name, ruling)
	}
	if _, err := os.Stat(root.Brief(done.Successor)); err != nil {
		done.Brief = m.brief(ctx, lane, done.Successor, ruling)
	}
	row := rundir.SuccessorRow(time.Now(), done.Successor, lane.Name, req.Session)
	if done.Row, err = row.Format(); err != nil || req.DryRun {
		return err
	}

	if done.Ruling != "" {
		err = root.Rule(lane.Name, ruling)
	}
	if path := root.Brief(done.Successor); err == nil && done.Brief != "" {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = renameio.WriteFile(path, []byte(done.Brief), 0o666)
		}
	}
	if err == nil {
		err = root.Register(row)
	}
	return interrupted(err)
}

// ensureStopped returns the evidence that the predecessor writes no more.
func (m *Monitor) ensureStopped(ctx context.Context, lane *Lane, req Request) (string, error) {
	switch {
	case lane.Cell == nil && req.Stopped:
		return "the operator vouches for it (--stopped); it has no cell on this machine", nil
	case lane.Cell == nil:
		return "", hint.Wrap(errors.New("it has no cell on this machine"), "stop its session yourself, then give --stopped")
	}
	cells := *m.Cells
	cells.DryRun = req.DryRun
	evidence, err := cells.Retire(ctx, cellyaml.Role(lane.Name), req.Stop)
	if errors.Is(err, watchdog.ErrLive) {
		err = hint.Wrap(err, "give --stop to end it")
	}
	return "its cell is on hold, and " + evidence, err
}

func (m *Monitor) announce(ctx context.Context, lane *Lane, req Request, done *Replacement) error {
	announced, err := m.Config.Root.Latest(rundir.Announced)
	if _, already := announced[done.Successor]; already || err != nil {
		return err
	}
	brief := m.Config.Root.Brief(done.Successor)
	done.Announcement = fmt.Sprintf("Lane %s (%s) is replaced by %s (%s). Send its work to the new address. Brief: %s",
		lane.Name, cmp.Or(lane.Row.Session, "no address"), done.Successor, req.Session, brief)
	if req.DryRun {
		return nil
	}
	if req.Announce != "" {
		if err := m.tell(ctx, req.Announce, done.Announcement, "SWARPH_LANE="+string(lane.Name), "SWARPH_SESSION="+string(lane.Row.Session),
			"SWARPH_SUCCESSOR="+string(done.Successor), "SWARPH_SUCCESSOR_SESSION="+string(req.Session), "SWARPH_BRIEF="+brief); err != nil {
			return interrupted(fmt.Errorf("%s is registered, but --announce-cmd failed: %w", done.Successor, err))
		}
	}
	return interrupted(m.Config.Root.Record(rundir.Event{Time: time.Now(), Kind: rundir.Announced, Lane: done.Successor}))
}

func interrupted(err error) error {
	if err == nil {
		return nil
	}
	return hint.Wrap(err, "run the same command again to complete the replacement")
}
