package doctor

import (
	"slices"

	"swarph/internal/proc"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// This file has the questions about a report that doctor, status and log must answer alike.

// HasObstacle reports whether an obstacle of some kind stands in the way of a cell's recovery.
func HasObstacle(r watchdog.Report, kind rule.ObstacleKind) bool {
	return slices.ContainsFunc(r.Obstacles, func(o rule.Obstacle) bool { return o.Kind == kind })
}

// MeantToBeUp is true of a cell that has had a session, unless it is stopped, on hold or replaced.
func MeantToBeUp(r watchdog.Report) bool {
	hadSession := r.Client.Known() || isRunning(r)
	return hadSession && !isSetAside(r) && r.State != rule.Stopped
}

// Exposure returns the gravest obstacle to a cell's recovery that the operator did not choose.
func Exposure(r watchdog.Report) (obstacle rule.Obstacle, exposed bool) {
	unchosen := exposures(r)
	if len(unchosen) == 0 {
		return rule.Obstacle{}, false
	}
	return unchosen[0], true
}

// exposures leaves out the operator's choices, and whatever those make irrelevant.
func exposures(r watchdog.Report) []rule.Obstacle {
	switch {
	case isSetAside(r):
		return nil
	case r.State == rule.Stopped && r.Client.Ended == rule.EndedUntold:
		return []rule.Obstacle{{
			Kind:   rule.ObstacleStopped,
			Cause:  "it has ended, and swarph cannot tell whether that was meant",
			Fix:    "swarph start " + string(r.Cell.Role),
			Advice: "if it was, run swarph stop " + string(r.Cell.Role),
		}}
	case r.State == rule.Stopped:
		return nil
	}
	neverRespawned := HasObstacle(r, rule.ObstacleRespawnOff)
	onlyForRespawns := []rule.ObstacleKind{
		rule.ObstacleNotItself, rule.ObstacleUntrusted, rule.ObstacleGuest, rule.ObstacleBreaker,
	}
	return slices.DeleteFunc(slices.Clone(r.Obstacles), func(o rule.Obstacle) bool {
		return o.Chosen() || neverRespawned && slices.Contains(onlyForRespawns, o.Kind)
	})
}

func isSetAside(r watchdog.Report) bool { return r.Held || HasObstacle(r, rule.ObstacleReplaced) }

// isRunning is also true of a cell with only guests, and of a live client whose state is unknown.
func isRunning(r watchdog.Report) bool {
	if r.Live || r.Guest && len(r.Guests) > 0 {
		return true
	}
	return r.State == rule.Unknown && r.Client.Known() && proc.ID(r.Client.Process.ProcessID).Alive()
}

// FailingNotices returns the gravest failure to notify of some cells or of the sessions that are
// no cell, or the zero value.
func FailingNotices(reports []watchdog.Report, ofStrays rule.NoticeFailure) rule.NoticeFailure {
	gravest := ofStrays
	for _, r := range reports {
		if isGraver(r.NoticeFailure, gravest) {
			gravest = r.NoticeFailure
		}
	}
	return gravest
}

// isGraver puts the notice that has waited longest first, and then the latest of the other failures.
func isGraver(a, b rule.NoticeFailure) bool {
	switch {
	case a.Waiting != b.Waiting:
		return a.Waiting
	case a.Waiting:
		return a.Since.Before(b.Since)
	}
	return a.Since.After(b.Since)
}
