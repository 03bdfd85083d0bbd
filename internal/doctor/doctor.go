// Package doctor says whether the hook works, since it fails in silence, and whether
// every cell would be recovered tonight. It changes nothing of the user's, and starts
// no client.
package doctor

import (
	"context"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/installer"
	"swarph/internal/notify"
	"swarph/internal/service"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/spec"
)

// Doctor examines one user's set-up.
type Doctor struct {
	Target installer.Target
	// Cells gives the environment, and what the watchdog remembers.
	Cells   *watchdog.Watchdog
	Config  spec.Config
	Service service.Manager
	// JobEnv is the environment that a new service or cron line would be given.
	JobEnv []string
	// TestNotice, unless it is nil, is asked to send a test notice.
	TestNotice *notify.Sender
	// Binary and Version are this program's.
	Binary, Version string
}

// examination holds what several checks need. Each thing is read once, so that the
// cost grows with the number of cells and no faster.
type examination struct {
	Doctor
	env      hooks.Env
	resolver *hooks.Resolver

	// registered maps each registered role to its file, which need not be named after it.
	registered map[cellyaml.Role]string
	reports    []watchdog.Report
	strays     []watchdog.Stray
	// listErr is why reports may be missing cells.
	listErr error
	// resolved are the reports whose cells resolve, and the current directory's cell.
	resolved []watchdog.Report
	// clients has one for each resolved cell, or one that stands for any session if there is none.
	clients []client

	service service.State
	job     service.Job
	// jobErr is why the service's file gives no job. Such a service is judged by its passes alone.
	jobErr error
}

// Run makes every check. One that finds several faults gives a Check for each.
func (d Doctor) Run(ctx context.Context) Diagnosis {
	e := d.examine(ctx)
	var checks []Check
	seen := map[Check]bool{}
	add := func(name string, findings ...Check) {
		for _, check := range findings {
			check.Name = name
			if !seen[check] {
				checks = append(checks, check)
			}
			seen[check] = true
		}
	}

	add("settings", e.eachTarget(e.settings)...)
	add("bindings", e.eachTarget(e.bindings)...)
	add("session-events", e.eachTarget(e.sessionEvents)...)
	add("hooks-enabled", e.hooksEnabled()...)
	add("script", e.script(ctx))
	add("bundles", e.bundleRecords()...)
	add("fire", e.fire(ctx))
	add("client", e.clientVersion(ctx))
	add("cell-files", e.cellFiles()...)
	add("hook-errors", e.hookErrors())
	add("shared-roles", e.sharedRoles()...)
	add("marker-paths", e.markerPaths()...)
	add("hook-ran", e.hookRan()...)

	add("home", e.home())
	add("config", e.config())
	add("policies", e.policies()...)
	add("protected", e.protection()...)
	add("sessions", e.otherSessions()...)
	add("watchdog", e.watchdog()...)
	add("service", e.serviceChecks()...)
	add("notify", e.notices(ctx)...)
	return e.diagnose(checks)
}

func (d Doctor) examine(ctx context.Context) *examination {
	e := &examination{Doctor: d, env: d.Cells.Machine.Env, resolver: hooks.NewResolver(d.Cells.Machine.Env)}
	e.registered = e.registeredFiles()
	e.service = d.Service.State(ctx, d.Cells.Machine.Environ)
	e.job, e.jobErr = d.Service.Job()
	e.awaitFirstPass(ctx)

	e.reports, e.strays, e.listErr = d.Cells.Overview(ctx)
	e.resolved = e.resolvedCells()
	for _, r := range e.resolved {
		e.clients = append(e.clients, e.clientOf(r))
	}
	if len(e.clients) == 0 {
		e.clients = []client{e.clientOf(watchdog.Report{})}
	}
	return e
}

func (e *examination) resolvedCells() (resolved []watchdog.Report) {
	here, err := e.resolver.FromDir(e.Cells.Machine.WorkDir)
	addHere := err == nil && here.File != ""
	for _, r := range e.reports {
		if r.Cell.Marker != "" {
			resolved = append(resolved, r)
			addHere = addHere && r.Cell.Dir != here.Dir
		}
	}
	if addHere {
		resolved = append(resolved, watchdog.Report{Identity: probe.Identity{Cell: here}})
	}
	return resolved
}

func (e *examination) isRegistered(r watchdog.Report) bool { return e.registered[r.Cell.Role] != "" }
