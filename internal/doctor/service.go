package doctor

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"swarph/internal/message"
	"swarph/internal/proc"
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
	otherPID := OtherWatchdog(e.env.Home(), e.service.PID)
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

// OtherWatchdog returns the pid of a running watchdog of this home that is not the service, or 0.
// It reads the process table, since a cell's record names only the watchdog that made its last pass.
func OtherWatchdog(home string, servicePID int) int {
	table, _ := proc.ReadTable() // What cannot be read shows no watchdog.
	for _, pid := range slices.Sorted(maps.Keys(table)) {
		// A child of the service has the service's arguments until it has started its own program.
		ofService := servicePID != 0 && (pid == servicePID || table[pid].Parent == servicePID)
		if ofService || pid == os.Getpid() {
			continue
		}
		launch, _ := proc.ReadLaunch(pid)
		if keepsWatching(launch.Args) && filepath.Clean(launch.Getenv("HOME")) == filepath.Clean(home) {
			return pid
		}
	}
	return 0
}

// keepsWatching reports whether a command line is that of a watchdog which keeps running and may act.
func keepsWatching(args []string) bool {
	job := service.Job{Args: args}
	isWatchdog := len(args) > 1 && args[1] == "watchdog"
	return isWatchdog && job.Has("--every") && !job.Has("--dry-run") && !job.Has("--install-service")
}
