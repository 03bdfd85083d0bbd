// Package doctor says whether the hook works, since it fails in silence, and whether
// each cell could be recovered. It changes nothing of the user's, and starts no client.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/installer"
	"swarph/internal/service"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/probe"
)

// Status is a check's outcome.
type Status string

// The outcomes. CouldNotCheck says nothing either way.
const (
	OK            Status = "ok"
	Warning       Status = "warning"
	Broken        Status = "broken"
	CouldNotCheck Status = "could-not-check"
)

// Check is one finding. Every one that is not OK has a Fix, which is a shell line.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func found(status Status, fix, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

func fine(format string, args ...any) Check { return found(OK, "", format, args...) }

// Doctor examines one user's set-up.
type Doctor struct {
	Target installer.Target
	// Cells gives the environment, and what the watchdog remembers.
	Cells   *watchdog.Watchdog
	Service service.Manager
	// Binary and Version are this program's.
	Binary, Version string
}

// examination is what several checks share.
type examination struct {
	Doctor
	env      hooks.Env
	resolver *hooks.Resolver
	reports  []watchdog.Report
	// listErr is why reports may be missing cells.
	listErr error
	// cells are those that resolve, with the current directory's if it is one.
	cells      []hooks.Cell
	registered []cellyaml.Role
	// clients are those cells', or one that stands for any session if there is no cell.
	clients []client
}

// Run makes every check. One that finds several faults gives a Check for each.
func (d Doctor) Run(ctx context.Context) (checks []Check) {
	e := examination{Doctor: d, env: d.Cells.Env, resolver: hooks.NewResolver(d.Cells.Env)}
	e.reports, e.listErr = d.Cells.Status(ctx)
	e.registered, _ = e.resolver.Registered() // listErr has the same cause.
	e.cells = e.findCells()
	for _, cell := range e.cells {
		r := watchdog.Report{Identity: probe.Identity{Cell: cell}}
		if i := slices.IndexFunc(e.reports, func(r watchdog.Report) bool { return r.Cell.Marker == cell.Marker && r.Cell.Dir == cell.Dir }); i >= 0 {
			r = e.reports[i]
		}
		e.clients = append(e.clients, e.clientOf(r))
	}
	if len(e.clients) == 0 {
		e.clients = []client{e.clientOf(watchdog.Report{})}
	}
	add := func(name string, findings ...Check) {
		for _, check := range findings {
			if check.Name = name; !slices.Contains(checks, check) {
				checks = append(checks, check)
			}
		}
	}
	add("settings", e.eachTarget(examination.settings)...)
	add("bindings", e.eachTarget(examination.bindings)...)
	add("hooks-enabled", e.hooksEnabled()...)
	add("script", e.script(ctx))
	add("bundles", e.bundleRecords()...)
	add("fire", e.fire(ctx))
	add("client", e.client(ctx))
	add("cell-files", e.cellFiles()...)
	add("hook-errors", e.hookErrors())
	add("shared-roles", e.sharedRoles()...)
	add("marker-paths", e.markerPaths()...)
	add("hook-ran", e.hookRan()...)
	add("policies", e.policies()...)
	add("protected", e.protection(ctx)...)
	add("sessions", e.strays(ctx)...)
	add("watchdog", e.watchdog()...)
	add("notify", e.testNotice(ctx)...)
	return checks
}

// orElse returns the faults, or the one check that says there are none.
func orElse(faults []Check, none Check) []Check {
	if len(faults) == 0 {
		return []Check{none}
	}
	return faults
}
