package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"swarph/cellyaml"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// registeredFile is the file that registers a role, which need not be named after it.
func (e examination) registeredFile(role cellyaml.Role) string {
	paths, _ := cellyaml.Registered(e.env.RegistryDir())
	for _, path := range paths {
		if f, _ := cellyaml.LoadRegistered(path, e.env.Home()); f.Role == role {
			return path
		}
	}
	return filepath.Join(e.env.RegistryDir(), string(role)+".yaml")
}

// running is true too of a cell with only guests, and of a live client that the watchdog can make nothing of.
func running(r watchdog.Report) bool {
	return r.Live || r.Guest && len(r.Guests) > 0 || r.State == rule.Unknown && r.Client.Known() && proc.ID(r.Client.Process.ProcessID).Alive()
}

// gravity is Broken when a registered cell has a live session to lose.
func (e examination) gravity(r watchdog.Report) Status {
	if running(r) && slices.Contains(e.registered, r.Cell.Role) {
		return Broken
	}
	return Warning
}

func (e examination) policies() (faults []Check) {
	for _, r := range e.reports {
		if r.SpecErr != nil {
			faults = append(faults, found(Broken, editNamed(r.SpecErr, edit(e.registeredFile(r.Cell.Role))), "%s gets no action: %v", r.Cell.Role, r.SpecErr))
		}
	}
	return orElse(faults, fine(`every "watchdog:" block is valid`))
}

func (e examination) protection(ctx context.Context) []Check {
	reports := slices.DeleteFunc(slices.Clone(e.reports), func(r watchdog.Report) bool {
		// Other checks give these causes.
		return !slices.Contains(e.registered, r.Cell.Role) || r.SpecErr != nil || r.RecordErr != nil || r.Cell.Marker == ""
	})
	specs, live := spec.NewReader(e.env), 0
	faults := slices.Concat(parallel.Map(reports, 2*parallel.Cores(), func(r watchdog.Report) []Check {
		own, _ := specs.Read(r.Cell.Role, r.Cell)
		return e.protect(ctx, r, own.NoRespawn)
	})...)
	for _, r := range reports {
		if r.Live {
			live++
		}
	}
	return orElse(faults, fine("%d of %d registered cell(s) are live, and each of those would come back as itself, after a reboot too", live, len(reports)))
}

// protect rehearses a cell's launch, and then gives whatever else would keep a pass from recovering it.
func (e examination) protect(ctx context.Context, r watchdog.Report, noRespawn bool) (faults []Check) {
	role, reason := r.Cell.Role, r.Unprotected
	if r.Client.Known() && r.State != rule.Unknown && !noRespawn {
		err := e.Cells.Rehearse(ctx, role)
		if refusal, refused := errors.AsType[*launch.Refusal](err); refused {
			fix := "swarph doctor"
			if strings.Contains(refusal.Remedy, "registered file") {
				fix = edit(e.registeredFile(role))
			}
			faults = append(faults, found(e.gravity(r), fix+"  # "+refusal.Remedy, "%s would not come back as itself: %s", role, refusal.Cause))
		} else if err != nil {
			faults = append(faults, advised(e.gravity(r), role, string(role)+" could not be started again: "+err.Error()))
		}
		if err != nil && err.Error() == reason {
			return faults
		}
	}
	switch {
	case reason == "", !running(r) && r.State != rule.Dead:
	case noRespawn && !r.Guest && r.State != rule.Unknown && !r.Held:
		faults = append(faults, found(Warning, edit(e.registeredFile(role))+"  # unless that is meant", "%s is not protected: %s", role, reason))
	case r.Held, r.BreakerOpen:
		faults = append(faults, advised(Warning, role, string(role)+" is not protected: "+reason))
	case r.Guest:
		faults = append(faults, found(e.gravity(r), "swarph adopt  # takes a session that is interactive and in tmux", "%s is not protected: %s", role, reason))
	default:
		faults = append(faults, advised(e.gravity(r), role, string(role)+" is not protected: "+reason))
	}
	return faults
}

// advised takes its fix from the end of the watchdog's own words, if they end with a command.
func advised(status Status, role cellyaml.Role, text string) Check {
	if parts := regexp.MustCompile(`^(.*)[;.] [^;.]*: (swarph [-\w. ]+)$`).FindStringSubmatch(text); parts != nil {
		return found(status, parts[2], "%s", parts[1])
	}
	return found(status, "swarph status --cell "+string(role), "%s", text)
}

// hookRan faults only a hook that has had a reason to run since its settings last changed.
func (e examination) hookRan() (faults []Check) {
	ran, waiting := 0, 0
	for _, r := range e.reports {
		info, err := os.Stat(e.clientOf(r).settings)
		switch {
		case !r.Live:
		case r.HookGone && (err != nil || info.ModTime().Before(r.Life.At)):
			faults = append(faults, found(e.gravity(r), "swarph restart "+string(r.Cell.Role)+" --when-idle  # if no check above gives the cause",
				"%s has taken a turn that the hook did not record", r.Cell.Role))
		case r.HookRan:
			ran++
		default:
			waiting++
		}
	}
	return orElse(faults, fine("it has run for %d live session(s), and %d have given it no cause to yet", ran, waiting))
}

// strays are the live sessions that belong to no registered cell.
func (e examination) strays(ctx context.Context) (faults []Check) {
	plan, err := adopt.Survey(ctx, e.Cells)
	if err != nil {
		return []Check{found(CouldNotCheck, "swarph adopt --dry-run", "%v", err)}
	}
	for _, c := range plan.Candidates {
		if !slices.ContainsFunc(e.reports, func(r watchdog.Report) bool {
			return slices.Contains(e.registered, r.Cell.Role) && running(r) && slices.Contains([]int{r.PID, r.Client.Process.PID, r.Client.Place.Viewer.PID}, c.PID)
		}) {
			faults = append(faults, found(Warning, "swarph adopt", "the session in %s (pid %d) belongs to no registered cell, so nothing would bring it back", c.Dir, c.PID))
		}
	}
	return orElse(faults, fine("every live interactive session belongs to a registered cell"))
}
