package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/fleet/rundir"
	"swarph/internal/watchdog"
)

// cellAddress is the address of a successor that is started as a cell.
func cellAddress(role cellyaml.Role) rundir.Session { return rundir.Session("cell " + role) }

func (r *replacer) successorRole() cellyaml.Role { return cellyaml.Role(r.done.Successor) }

// predecessorRole is the role of the cell that is replaced, if the lane has or had one.
func (r *replacer) predecessorRole() cellyaml.Role {
	if r.lane.Match.HasCell() {
		return r.lane.Match.role()
	}
	return cmp.Or(ruledCell(r.census.rulings[r.lane.Name]), cellyaml.Role(r.lane.Name))
}

// knownRoles ignores a failure to list them, which has already barred HUNG.
func (r *replacer) knownRoles() []cellyaml.Role {
	known, _ := hooks.NewResolver(r.Cells.Machine.Env).Known()
	return known
}

// namesOfCells lists the names that a successor's own cell could not have.
func (r *replacer) namesOfCells() []rundir.Name {
	if !r.request.Start {
		return nil // The operator may have made a cell for it already.
	}
	var names []rundir.Name
	for _, role := range r.knownRoles() {
		names = append(names, rundir.Name(role))
	}
	return names
}

// startOptions has a successor launched as its predecessor was, if that was a cell here.
func (r *replacer) startOptions(h handover) watchdog.StartOptions {
	// The client reads a file that the prompt mentions with "@" and asks no permission.
	const prompt = `You are lane %s, and succeed %s. Heartbeat, then carry on from your brief: @"%s"`
	brief := r.Config.Root.Brief(r.done.Successor)
	options := watchdog.StartOptions{Prompt: fmt.Sprintf(prompt, r.done.Successor, r.lane.Name, brief)}
	if _, err := os.Lstat(h.aside); err == nil || r.lane.Match.HasCell() {
		options.Like = r.predecessorRole()
	}
	return options
}

// checkStart finds what would keep a successor from starting, while the predecessor
// can still be spared.
func (r *replacer) checkStart(ctx context.Context) error {
	h, err := r.planHandover(ctx)
	options := r.startOptions(h)
	if err == nil && options.Like != "" {
		err = r.watchdog(true).Start(ctx, r.successorRole(), options)
	}
	if err != nil && !errors.Is(err, watchdog.ErrRunning) {
		return refuse("%s could not be started: %w", r.done.Successor, err)
	}
	return nil
}

// start registers the successor's cell and starts it on its brief, unless it has begun
// already, by this means or another.
func (r *replacer) start(ctx context.Context) error {
	successor, succeededEarlier := r.census.byName[r.done.Successor]
	if succeededEarlier {
		if successor.State != "" || !successor.isCurrent() {
			return nil
		}
		r.findRuledCell(ctx)
	}
	h, err := r.planHandover(ctx)
	if err != nil {
		return r.notStarted(err)
	}
	// The predecessor may have been started again since an earlier run stopped it.
	if succeededEarlier && !h.registered && r.lane.Match.HasCell() {
		if _, err := r.ensureStopped(ctx); err != nil {
			return err
		}
	}
	if r.request.DryRun {
		r.done.StartedIn = h.dir
		return nil
	}

	if err := h.apply(); err != nil {
		return r.notStarted(err)
	}
	err = r.Cells.Start(ctx, r.successorRole(), r.startOptions(h))
	switch {
	case errors.Is(err, watchdog.ErrRunning):
		return nil
	case err != nil:
		return r.notStarted(err)
	}
	r.done.StartedIn = h.dir
	return nil
}

// findRuledCell finds a retired lane's cell by the role in its ruling. Its worktree is no
// guide, since that may by now hold its successor.
func (r *replacer) findRuledCell(ctx context.Context) {
	role := r.predecessorRole()
	if !slices.Contains(r.knownRoles(), role) {
		return
	}
	reports, _ := r.Cells.Status(ctx, role) // It fails only when it has to list the roles.
	cell := &Local{Report: reports[0], IsCell: true}
	if cell.hasNameOf(r.lane) {
		// A ruling names no cell that has the lane's name, so this one may be another project's.
		r.lane.Match.Local = r.census.match(r.lane, "", r.repositoryOf(r.lane), []*Local{cell}).Local
		return
	}
	r.lane.Match = Match{Local: cell}
}

func (r *replacer) notStarted(cause error) error {
	return interrupted(fmt.Errorf("%s is the successor, but was not started: %w", r.done.Successor, cause))
}
