package doctor

import (
	"context"
	"slices"

	"swarph/internal/proc"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/rule"
)

// isRunning is also true of a cell with only guests, and of a live client whose state is unknown.
func isRunning(r watchdog.Report) bool {
	if r.Live || r.Guest && len(r.Guests) > 0 {
		return true
	}
	return r.State == rule.Unknown && r.Client.Known() && proc.ID(r.Client.Process.ProcessID).Alive()
}

// isMeantToBeUp is true of a registered cell that has had a session, unless the operator
// has stopped it or put it on hold.
func (e *examination) isMeantToBeUp(r watchdog.Report) bool {
	hadSession := r.Client.Known() || isRunning(r)
	return e.isRegistered(r) && hadSession && !r.Held && r.State != rule.Stopped
}

// toWatch returns the cells that need a watchdog.
func (e *examination) toWatch() []watchdog.Report {
	return slices.DeleteFunc(slices.Clone(e.reports), func(r watchdog.Report) bool { return !e.isMeantToBeUp(r) })
}

// toRespawn returns the cells that need an armed watchdog.
func (e *examination) toRespawn() []watchdog.Report {
	return slices.DeleteFunc(e.toWatch(), func(r watchdog.Report) bool { return r.Settings.NoRespawn })
}

// gravity is Broken for a fault of a cell that is meant to be up.
func (e *examination) gravity(r watchdog.Report) Status {
	if e.isMeantToBeUp(r) {
		return Broken
	}
	return Warning
}

// gravityFor is Broken for a fault that some cells depend on.
func gravityFor(cells []watchdog.Report) Status {
	if len(cells) > 0 {
		return Broken
	}
	return Warning
}

func (e *examination) protection() (checks []Check) {
	for _, r := range e.reports {
		toldElsewhere := r.SpecErr != nil || r.RecordErr != nil || r.Cell.Marker == ""
		if !e.isRegistered(r) || toldElsewhere {
			continue
		}
		if r.State == rule.Dead && !r.Held {
			checks = append(checks, broken("%s is dead", r.Cell.Role).withFix("swarph start "+string(r.Cell.Role)))
		}
		status := OK
		if e.isMeantToBeUp(r) && !r.Settings.NoRespawn {
			status = Broken
		}
		if r.Unprotected != "" {
			checks = append(checks, found(status, "%s is not protected: %s", r.Cell.Role, r.Unprotected))
		}
	}
	return orElse(checks, fine("%d cell(s) would come back as themselves", len(e.toRespawn())))
}

// otherSessions finds the live sessions that belong to no registered cell.
func (e *examination) otherSessions(ctx context.Context) (faults []Check) {
	plan, err := adopt.Survey(ctx, e.Cells)
	if err != nil {
		return []Check{unchecked("%v", err).withAdvice("see swarph adopt --dry-run")}
	}
	owned := map[int]bool{}
	for _, r := range e.reports {
		if e.isRegistered(r) && isRunning(r) {
			owned[r.PID], owned[r.Client.Process.PID], owned[r.Client.Place.Viewer.PID] = true, true, true
		}
	}
	for _, c := range plan.Candidates {
		if !owned[c.PID] {
			check := warning("the session in %s (pid %d) is no cell, so nothing would bring it back", c.Dir, c.PID)
			faults = append(faults, check.withAdvice("run swarph adopt"))
		}
	}
	return orElse(faults, fine("every live interactive session belongs to a registered cell"))
}
