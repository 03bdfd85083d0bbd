package doctor

import (
	"cmp"
	"slices"

	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

func (e *examination) needsWatching(r watchdog.Report) bool {
	return e.isRegistered(r) && MeantToBeUp(r)
}

// toWatch returns the cells that need a watchdog.
func (e *examination) toWatch() []watchdog.Report {
	return slices.DeleteFunc(slices.Clone(e.reports), func(r watchdog.Report) bool { return !e.needsWatching(r) })
}

// toRespawn returns the cells that need an armed watchdog.
func (e *examination) toRespawn() []watchdog.Report {
	neverRespawned := func(r watchdog.Report) bool { return HasObstacle(r, rule.ObstacleRespawnOff) }
	return slices.DeleteFunc(e.toWatch(), neverRespawned)
}

// gravity is Broken for a fault of a cell that is meant to be up.
func (e *examination) gravity(r watchdog.Report) Status {
	if e.needsWatching(r) {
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

// protection asks the gate about each registered cell.
func (e *examination) protection() (checks []Check) {
	unhindered := 0
	for _, r := range e.reports {
		anotherCheckHasTheCause := r.SpecErr != nil || r.RecordErr != nil || r.Cell.Marker == ""
		if !e.isRegistered(r) || anotherCheckHasTheCause {
			continue
		}
		findings := e.protectionOf(r)
		if len(findings) == 0 {
			unhindered++
		}
		checks = append(checks, findings...)
	}
	if unhindered > 0 {
		const text = "an armed watchdog could bring %s back after a crash or a reboot"
		checks = append(checks, fine(text, count(unhindered, "cell")))
	}
	return checks
}

func (e *examination) protectionOf(r watchdog.Report) (checks []Check) {
	role := string(r.Cell.Role)
	if !r.Client.Known() && !isRunning(r) && !HasObstacle(r, rule.ObstacleStarting) {
		return []Check{fine("%s has had no session, so there is nothing to bring back", role)}
	}

	for _, obstacle := range exposures(r) {
		check := found(e.gravity(r), "%s is not protected: %s", role, obstacle.Cause)
		checks = append(checks, withRemedy(check, role, obstacle.Fix, obstacle.Advice))
	}
	if len(checks) > 0 {
		return checks
	}
	if chosen := slices.IndexFunc(r.Obstacles, rule.Obstacle.Chosen); chosen >= 0 {
		return []Check{fine("%s is not recovered, as you chose: %s", role, r.Obstacles[chosen].Cause)}
	}

	if r.State == rule.Dead {
		checks = append(checks, broken("%s is dead, and has not been respawned", role).withFix("swarph start "+role))
	}
	if refusal := r.AfterReboot; refusal.Cause != "" {
		check := warning("%s would survive a crash, but not a reboot: %s", role, refusal.Cause)
		checks = append(checks, withRemedy(check, role, "", refusal.Advice))
	}
	return checks
}

func withRemedy(check Check, role, fix, advice string) Check {
	if fix == "" {
		advice = cmp.Or(advice, "to see the evidence, run swarph status "+role)
	}
	return check.withFix(fix).withAdvice(advice)
}

// otherSessions finds the live sessions that are no registered cell's own.
func (e *examination) otherSessions() (faults []Check) {
	for _, stray := range e.strays {
		check := warning("nothing would bring back the session in %s (pid %d)", stray.Dir, stray.PID)
		if stray.Fix != "" {
			faults = append(faults, check.withFix(stray.Fix))
		} else {
			faults = append(faults, check.withAdvice(stray.Unprotected))
		}
	}
	for _, r := range e.reports {
		if r.Live && !e.isRegistered(r) {
			check := warning("cell %s in %s is not registered, so the service passes it over", r.Cell.Role, r.Cell.Dir)
			faults = append(faults, check.withAdvice("run swarph adopt"))
		}
	}
	return orElse(faults, fine("every live interactive session belongs to a registered cell"))
}
