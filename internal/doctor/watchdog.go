package doctor

import (
	"errors"
	"os"
	"time"

	"swarph/internal/command"
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

func (e examination) watchdog() (checks []Check) {
	// Installing again would drop the flags that the service was given.
	start := "swarph watchdog --install-service --all"
	if installed, _ := e.Service.Installed(); installed {
		start = e.Service.Restart()
	}
	if len(e.registered) == 0 {
		start = "swarph adopt && " + start
	}
	var last rule.Watch
	for _, r := range e.reports {
		if r.Watch.Checked.After(last.Checked) {
			last = r.Watch
		}
		if r.RecordErr != nil {
			checks = append(checks, found(Broken, e.mendRecord(r), "%s is not watched: %v", r.Cell.Role, r.RecordErr))
		}
		if r.BreakerOpen && !r.Held {
			checks = append(checks, found(Warning, "swarph watchdog release "+string(r.Cell.Role), "%s's breaker is open", r.Cell.Role))
		}
	}
	now := time.Now()
	ran := "it last ran " + span.Format(now.Sub(last.Checked)) + " ago"
	switch {
	case last.Checked.IsZero():
		return append(checks, found(Warning, start, "it has never checked a cell, other than in a dry run"))
	case last.Overdue(now):
		return append(checks, found(Warning, start, "%s", ran))
	case last.Policy.NoRespawn:
		ran += ", with respawn not armed"
	}
	// A cell that was registered since the last pass has not been passed over.
	for _, r := range e.reports {
		if r.RecordErr != nil || !running(r) || !r.Watch.Overdue(now) {
			continue
		}
		if info, err := os.Stat(e.registeredFile(r.Cell.Role)); err == nil && last.Checked.Sub(info.ModTime()) > time.Minute {
			checks = append(checks, found(Warning, "swarph watchdog --install-service --all  # and the other flags that it has now", "it checks other cells, but not %s", r.Cell.Role))
		}
	}
	return append(checks, fine("%s", ran))
}

func (e examination) mendRecord(r watchdog.Report) string {
	if errors.Is(r.RecordErr, store.ErrGarbled) {
		return "swarph watchdog release " + string(r.Cell.Role)
	}
	return "rm " + command.Word(store.RecordPath(e.env, r.Cell.Role)) + "  # starts afresh; or make it readable, or upgrade swarph"
}
