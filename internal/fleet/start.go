package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/fleet/rundir"
	"swarph/internal/watchdog"
)

// cells is the watchdog, which in a dry run only checks that it could act.
func (m *Monitor) cells(dryRun bool) *watchdog.Watchdog {
	cells := *m.Cells
	cells.DryRun = dryRun
	return &cells
}

// takenByCells lists the names that a successor's own cell could not have.
func (m *Monitor) takenByCells(start bool) (taken []rundir.Name) {
	if !start {
		return nil // The operator may have made a cell for it already.
	}
	known, _ := hooks.NewResolver(m.Cells.Env).Known() // A failure has already barred HUNG.
	for _, role := range known {
		taken = append(taken, rundir.Name(role))
	}
	return taken
}

// startOptions has a successor launched as its predecessor was, if that was a cell here.
func (m *Monitor) startOptions(lane *Lane, successor rundir.Name, h handover) watchdog.StartOptions {
	// The client reads a file that the prompt mentions with "@" and asks no permission.
	options := watchdog.StartOptions{Prompt: fmt.Sprintf(`You are lane %s, and succeed %s. Heartbeat, then carry on from your brief: @"%s"`,
		successor, lane.Name, m.Config.Root.Brief(successor))}
	if _, err := os.Lstat(h.aside); lane.Cell != nil || err == nil {
		options.Like = cellyaml.Role(lane.Name)
	}
	return options
}

// rehearseStart finds what would keep a successor from starting, while the predecessor
// can still be spared.
func (m *Monitor) rehearseStart(ctx context.Context, lane *Lane, successor rundir.Name) error {
	h, err := m.planHandover(ctx, lane, successor)
	if options := m.startOptions(lane, successor, h); err == nil && options.Like != "" {
		err = m.cells(true).Start(ctx, cellyaml.Role(successor), options)
	}
	if err != nil && !errors.Is(err, watchdog.ErrRunning) {
		return refuse("%s could not be started: %w", successor, err)
	}
	return nil
}

// start registers the successor's cell and starts it on its brief, unless it has begun
// already, by this means or another.
func (m *Monitor) start(ctx context.Context, c *Census, lane *Lane, req ReplaceRequest, done *Replacement) error {
	successor := c.byName[done.Successor]
	if successor != nil && (successor.State != "" || successor.Retired != "") {
		return nil
	}
	if successor != nil {
		m.findCells(ctx, []*Lane{lane}) // The census looks for no retired lane's.
	}
	h, err := m.planHandover(ctx, lane, done.Successor)
	// The predecessor may have been started again since an earlier run stopped it.
	if err == nil && successor != nil && !h.registered && lane.Cell != nil {
		if _, err := m.ensureStopped(ctx, lane, req); err != nil {
			return err
		}
	}
	if err == nil && !req.DryRun && !h.registered {
		err = h.apply()
	}
	if err == nil && !req.DryRun {
		err = m.Cells.Start(ctx, cellyaml.Role(done.Successor), m.startOptions(lane, done.Successor, h))
	}
	if err == nil {
		done.StartedIn = h.dir
	} else if !errors.Is(err, watchdog.ErrRunning) {
		return interrupted(fmt.Errorf("%s is the successor, but was not started: %w", done.Successor, err))
	}
	return nil
}
