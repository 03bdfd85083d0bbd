package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/internal/message/span"
	"swarph/internal/proc"
	"swarph/internal/service"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

const (
	// firstPassPatience is how long a service that has checked no cell yet is waited for.
	firstPassPatience = 20 * time.Second
	// passSlack is how long a pass may take to reach a cell.
	passSlack = 5 * time.Second
	// startSlack covers the error in the time at which a process is found to have begun.
	startSlack = 100 * time.Millisecond
	// maxNames is how many cells a finding names before it only counts the rest.
	maxNames = 8
)

// awaitFirstPass gives a service that has just been started the time to show that it works.
func (e *examination) awaitFirstPass(ctx context.Context) {
	if !e.service.Running || !e.job.Has("--all") || !e.passIsDue() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, firstPassPatience)
	defer cancel()
	for ctx.Err() == nil && !e.serviceHasPassed() {
		time.Sleep(200 * time.Millisecond)
	}
}

// passIsDue reports whether the running service should have checked some cell within doctor's patience.
func (e *examination) passIsDue() bool {
	for role := range e.registered {
		if e.serviceEvery() <= firstPassPatience || !e.isNewToService(role) {
			return true
		}
	}
	return false
}

// serviceEvery is the service's interval, or 0 if that is not known.
func (e *examination) serviceEvery() time.Duration {
	every, _ := span.Parse(e.job.Value("--every"), false)
	return every
}

// isNewToService reports whether a cell was registered while a service for every cell was running, and
// so lately that no pass can be expected yet.
func (e *examination) isNewToService(role cellyaml.Role) bool {
	if !e.service.Running || !e.job.Has("--all") {
		return false
	}
	process, isAlive := proc.Find(e.service.PID)
	clock, clockErr := proc.ReadClock()
	registration, err := os.Stat(e.registered[role])
	if !isAlive || clockErr != nil || err != nil {
		return false
	}
	registered := registration.ModTime()
	missedFirstPass := registered.After(process.Began(clock).Add(startSlack))
	return missedFirstPass && isWithinTwoPasses(registered, e.serviceEvery())
}

func isWithinTwoPasses(since time.Time, every time.Duration) bool {
	return time.Since(since) < 2*every+passSlack
}

// expectedPass is how the service's file says that it checks a cell.
func (e *examination) expectedPass() rule.Watch {
	return rule.Watch{
		Every:     e.serviceEvery(),
		Process:   rule.ProcessID{PID: e.service.PID},
		Version:   e.Version,
		Policy:    rule.Policy{NoRespawn: !e.job.Armed()},
		CanNotify: e.job.Has("--notify-cmd"),
	}
}

func (e *examination) serviceHasPassed() bool {
	files := store.Files{Env: e.env}
	for role := range e.registered {
		record, _ := files.Load(role)
		if record.Watch.Process.PID == e.service.PID {
			return true
		}
	}
	return false
}

// coverage is which watchdog looks after each of some cells.
type coverage struct {
	watched   []watchedCell
	unwatched []watchdog.Report
	// unproven are those of the watched whose service has no pass to show for itself yet.
	unproven []watchdog.Report
}

type watchedCell struct {
	report watchdog.Report
	watch  rule.Watch
}

// cover counts a cell as watched if a watchdog keeps checking it, or if one that checks
// every cell is running and has yet to reach it.
func (e *examination) cover(cells []watchdog.Report) (c coverage) {
	ofAll, isRunning := e.watchdogOfAll()
	for _, r := range cells {
		hasRunningWatchdog := r.Watched && r.Watch.Every > 0
		switch {
		case isRunning && !hasRunningWatchdog && e.isYetToReach(ofAll, r):
			c.watched = append(c.watched, watchedCell{r, ofAll})
		case r.Watched:
			c.watched = append(c.watched, watchedCell{r, r.Watch})
		case r.Watch.Process.PID != e.service.PID && e.isNewToService(r.Cell.Role):
			c.watched = append(c.watched, watchedCell{r, e.expectedPass()})
			c.unproven = append(c.unproven, r)
		default:
			c.unwatched = append(c.unwatched, r)
		}
	}
	return c
}

// isYetToReach reports whether a watchdog, or a cell, is so new that no pass can be expected yet.
func (e *examination) isYetToReach(watch rule.Watch, r watchdog.Report) bool {
	if r.Watch.Process == watch.Process {
		return false
	}
	isNew := func(since time.Time) bool { return isWithinTwoPasses(since, watch.Every) }
	clock, err := proc.ReadClock()
	if err == nil && isNew(proc.ID(watch.Process).Began(clock)) {
		return true
	}
	registration, err := os.Stat(e.registered[r.Cell.Role])
	return err == nil && isNew(registration.ModTime())
}

// watchdogOfAll finds a pass of a watchdog that is running with --all.
func (e *examination) watchdogOfAll() (rule.Watch, bool) {
	asked := map[int]bool{}
	for _, r := range e.reports {
		pid := r.Watch.Process.PID
		if !r.Watched || r.Watch.Every == 0 || asked[pid] {
			continue
		}
		asked[pid] = true
		launch, _ := proc.ReadLaunch(pid)
		if slices.Contains(launch.Args, "--all") {
			return r.Watch, true
		}
	}
	return rule.Watch{}, false
}

// where returns the watched cells whose watchdog meets a condition.
func (c coverage) where(holds func(rule.Watch) bool) (cells []watchdog.Report) {
	for _, cell := range c.watched {
		if holds(cell.watch) {
			cells = append(cells, cell.report)
		}
	}
	return cells
}

func (e *examination) watchdog() []Check {
	faults := e.unreadableRecords()
	all := e.cover(e.toWatch())
	if len(all.unwatched) > 0 {
		faults = append(faults, e.mendWatchdog(notWatched(all.unwatched), len(all.watched) > 0))
	}

	unarmed := e.cover(e.toRespawn()).where(func(w rule.Watch) bool { return w.Policy.NoRespawn })
	if len(unarmed) > 0 {
		check := broken("it is not armed, so it would not respawn %s", names(unarmed))
		faults = append(faults, e.mendWatchdog(check, true))
	}

	outdated := all.where(func(w rule.Watch) bool { return w.Version != e.Version })
	if len(outdated) > 0 {
		version := cmp.Or(outdated[0].Watch.Version, "0.2.0 or older")
		check := broken("the watchdog of %s is swarph %s, and this is %s", names(outdated), version, e.Version)
		faults = append(faults, e.mendWatchdog(check, true))
	}

	if len(all.unproven) > 0 {
		check := unchecked("the service is running, and has made no pass since %s was registered", names(all.unproven))
		faults = append(faults, check.withAdvice("run doctor again in "+span.Format(e.serviceEvery())))
	}

	if len(e.toWatch()) == 0 && e.adoptionHasStopped() {
		check := warning("its service is stopped, so new sessions will not be adopted")
		faults = append(faults, e.mendBySetup(check, e.job.Armed()))
	}

	if len(all.watched) == 0 {
		return orElse(faults, fine("no registered cell is up, so none needs one now"))
	}
	return orElse(faults, fine("it last made a pass %s ago", span.Format(time.Since(lastPass(e.reports)))))
}

// adoptionHasStopped reports whether config.yaml asks for adoption by a service that is not running.
func (e *examination) adoptionHasStopped() bool {
	isStopped := e.service.Installed && e.service.Reachable && !e.service.Running
	_, anotherAdopts := e.watchdogOfAll()
	return e.Config.Adopt && isStopped && !anotherAdopts
}

func lastPass(cells []watchdog.Report) (last time.Time) {
	for _, r := range cells {
		if r.Watch.Checked.After(last) {
			last = r.Watch.Checked
		}
	}
	return last
}

func notWatched(cells []watchdog.Report) Check {
	last := lastPass(cells)
	if last.IsZero() {
		return broken("no watchdog has ever checked %s", names(cells))
	}
	return broken("no watchdog is checking %s; the last pass was %s ago", names(cells), span.Format(time.Since(last)))
}

// mendWatchdog adds the way to have an armed watchdog of this version check every cell.
// isRunning says whether some watchdog is running now.
func (e *examination) mendWatchdog(check Check, isRunning bool) Check {
	servesAll := e.job.Has("--all") && e.job.Armed() && e.job.Args[0] == e.Binary
	switch {
	case isRunning && !e.service.Running:
		// A service would run beside that one, and the two would take turns.
		return check.withAdvice("end that watchdog, or its cron line, and run: swarph setup --arm-respawn")
	case !e.service.Reachable && e.service.Installed:
		return e.mendBySetup(check, true)
	case !e.service.Reachable:
		job := service.Job{Args: []string{e.Binary, "watchdog", "--check", "--all"}, Env: e.JobEnv}
		const advice = `there is no service manager, so add this line, which may respawn a client, with "crontab -e": `
		return check.withAdvice(advice + job.CronLine())
	case !e.service.Installed:
		return check.withFix("swarph watchdog --install-service --all --arm-respawn")
	case servesAll:
		return check.withFix(e.Service.Restart())
	}
	return e.mendBySetup(check, true)
}

func (e *examination) unreadableRecords() (faults []Check) {
	for _, r := range e.reports {
		if r.RecordErr == nil {
			continue
		}
		check := broken("%s is not watched: %v", r.Cell.Role, r.RecordErr)
		if errors.Is(r.RecordErr, store.ErrGarbled) {
			faults = append(faults, check.withFix("swarph watchdog release "+string(r.Cell.Role)))
		} else {
			const advice = "make that file readable, upgrade swarph, or remove the file to start afresh"
			faults = append(faults, check.withAdvice(advice))
		}
	}
	return faults
}

// names lists cells for a sentence.
func names(cells []watchdog.Report) string {
	var roles []string
	for _, r := range cells[:min(len(cells), maxNames)] {
		roles = append(roles, string(r.Cell.Role))
	}
	text := strings.Join(roles, ", ")
	if len(cells) > maxNames {
		text += fmt.Sprintf(" and %d more", len(cells)-maxNames)
	}
	return text
}
