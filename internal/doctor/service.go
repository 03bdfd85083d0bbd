package doctor

import (
	"fmt"
	"os/exec"

	"swarph/internal/message"
	"swarph/internal/service"
	"swarph/internal/watchdog/rule"
)

// serviceChecks say whether the watchdog would outlast a logout and a reboot. That none
// is running is for the watchdog check to say.
func (e *examination) serviceChecks() (faults []Check) {
	cells := e.cover(e.toWatch())
	fromCron := cells.where(func(w rule.Watch) bool { return w.Every == 0 })
	byHand := cells.where(func(w rule.Watch) bool { return w.Every > 0 && w.Process.PID != e.service.PID })
	faults = e.serviceBinary()

	const replace = "to have a service instead, end it and run: swarph setup --arm-respawn"
	switch {
	case e.service.Installed && !e.service.Reachable:
		check := unchecked("it is installed, but its manager cannot be reached from this shell")
		return append(faults, check.withAdvice("run doctor from a login of your own, such as over ssh"))
	case len(byHand) > 0:
		check := warning("the watchdog is not a service, so nothing starts it again after a crash or a reboot")
		faults = append(faults, check.withAdvice(replace))
	case len(fromCron) > 0:
		check := warning("the watchdog is not a service: it makes single passes, as from cron")
		faults = append(faults, check.withAdvice(replace))
	}
	if !e.service.Installed {
		return faults
	}

	if !e.service.Enabled {
		faults = append(faults, e.mendBySetup(warning("it is disabled, so it does not start at boot"), e.job.Armed()))
	}
	switch e.service.Lingering {
	case service.LingerOff:
		const text = "lingering is off, so a logout ends the watchdog and its cells, and nothing starts at boot"
		check := found(gravityFor(e.toWatch()), text).withFix(service.LingerCommand)
		faults = append(faults, check.withAdvice("if that is denied: "+service.LingerCommandAsRoot))
	case service.LingerUnknown:
		check := unchecked("loginctl does not say whether the service outlives a logout")
		faults = append(faults, check.withAdvice("see that lingering is on: "+service.LingerCommand))
	case service.LingerOn:
		return orElse(faults, fine("it is enabled, and lingering is on, so it outlives a logout and starts at boot"))
	}
	return orElse(faults, fine("it is enabled, and starts when you log in"))
}

// serviceBinary finds a service that could not start again, though its process may still be running.
func (e *examination) serviceBinary() []Check {
	if len(e.job.Args) == 0 {
		return nil
	}
	binary := e.job.Args[0]
	if _, err := exec.LookPath(binary); err == nil {
		return nil
	}
	const text = "it runs %s, which is gone or is not executable, so it would not start after a crash or a reboot"
	return []Check{e.mendBySetup(found(gravityFor(e.toWatch()), text, binary), e.job.Armed())}
}

// mendBySetup adds the call of setup that writes the service afresh for every cell, and keeps its
// other flags. Where setup would leave the service as it is, it adds advice.
func (e *examination) mendBySetup(check Check, armed bool) Check {
	line := "swarph setup --yes"
	if armed && (!e.job.Armed() || e.job.NamesCells()) {
		line = "swarph setup --arm-respawn --yes"
	}
	refusal := e.job.CheckForAllCells()
	otherPID := OtherWatchdog(e.reports, e.service.PID)
	switch {
	case !e.service.Reachable:
		return check.withAdvice("its service manager cannot be reached from here; log in afresh and run: " + line)
	case e.jobErr != nil:
		return check.withAdvice("its file was edited by hand; to replace it: swarph watchdog --install-service --all")
	case refusal != nil:
		return check.withAdvice(message.Hint(refusal))
	case otherPID != 0:
		return check.withAdvice(fmt.Sprintf("end the other watchdog with kill %d, and run: %s", otherPID, line))
	}
	return check.withFix(line)
}
