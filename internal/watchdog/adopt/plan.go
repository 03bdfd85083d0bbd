// Package adopt makes cells of the sessions that are already running, and forgets
// cells that are done with. It starts, stops and types nothing, and changes only
// swarph's own files: never a repository, a conversation or a journal's lines.
package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/internal/tmux"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/inventory"
)

// Standing is how far a session is from being a cell.
type Standing string

// Apply turns New into Adopted, or into Failed.
const (
	New     Standing = "new"
	Adopted Standing = "adopted"
	Failed  Standing = "failed"
	Known   Standing = "known"
	Skipped Standing = "skipped"
)

// Candidate is a live interactive session.
type Candidate struct {
	// Role is "" for one that is Skipped.
	Role        cellyaml.Role `json:"role"`
	Standing    Standing      `json:"standing"`
	Dir         string        `json:"dir"`
	PID         int           `json:"pid"`
	SessionID   string        `json:"session_id"`
	ConfigDir   string        `json:"config_dir"`
	TmuxSession string        `json:"tmux_session"`
	TmuxSocket  string        `json:"tmux_socket"`
	Protected   bool          `json:"protected"`
	// Unprotected says why not, and what to do. It is not yet known for one that is New.
	Unprotected string `json:"unprotected,omitempty"`
	// MovedFrom is set when it is a cell already, whose directory has been moved.
	MovedFrom string `json:"moved_from,omitempty"`

	client *inventory.Session
	pane   tmux.Pane
	// file is the registered file, if there is one already.
	file string
}

// Plan is what there is to adopt.
type Plan struct {
	Candidates []*Candidate

	dog   *watchdog.Watchdog
	inv   *inventory.Inventory
	cells *cells
}

// Survey finds the sessions and gives each new one a role. It changes nothing.
func Survey(ctx context.Context, w *watchdog.Watchdog) (*Plan, error) {
	inv := w.Machine.Inventory()
	cells, err := readCells(w.Machine.Env, inv)
	if err != nil {
		return nil, err
	}
	clients, err := people(inv)
	if err != nil {
		return nil, err
	}
	p := &Plan{dog: w, inv: inv, cells: cells}
	return p, p.consider(ctx, clients)
}

// people returns the live clients that a person runs, oldest first.
func people(inv *inventory.Inventory) ([]*inventory.Session, error) {
	live, err := inv.Live()
	return slices.DeleteFunc(slices.Clone(live), func(s *inventory.Session) bool { return !s.CanBeCell() }), err
}

// consider makes the plan's candidates of some clients.
func (p *Plan) consider(ctx context.Context, clients []*inventory.Session) error {
	var roles []cellyaml.Role
	for _, client := range clients {
		if role := p.cells.roleOf(client); role != "" {
			roles = append(roles, role)
		}
	}
	reports := p.reports(ctx, roles)

	p.Candidates = []*Candidate{}
	for _, client := range clients {
		p.Candidates = append(p.Candidates, p.examine(ctx, client, reports[p.cells.roleOf(client)]))
	}
	p.skipSeconds()
	err := p.name()
	slices.SortStableFunc(p.Candidates, func(a, b *Candidate) int { return cmp.Compare(a.Dir, b.Dir) })
	return err
}

// reports judges some cells, all from one look at the machine.
func (p *Plan) reports(ctx context.Context, roles []cellyaml.Role) map[cellyaml.Role]watchdog.Report {
	byRole := map[cellyaml.Role]watchdog.Report{}
	if len(roles) == 0 {
		return byRole
	}
	slices.Sort(roles)
	reports, _ := p.dog.Status(ctx, slices.Compact(roles)...) // Only the listing of every cell can fail.
	for _, report := range reports {
		byRole[report.Cell.Role] = report
	}
	return byRole
}

// Count is how many candidates have a standing.
func (p *Plan) Count(standing Standing) int { return len(p.with(standing)) }

func (p *Plan) with(standing Standing) []*Candidate {
	return slices.DeleteFunc(slices.Clone(p.Candidates), func(c *Candidate) bool { return c.Standing != standing })
}

func (c *Candidate) skip(format string, args ...any) {
	c.Role, c.Standing, c.Unprotected = "", Skipped, fmt.Sprintf(format, args...)
}

func (c *Candidate) fail(err error) { c.Standing, c.Unprotected = Failed, err.Error() }

func (c *Candidate) judge(report watchdog.Report) {
	c.Protected, c.Unprotected = report.Protected(), report.Unprotected
}

// isOwnOf reports whether the session is the live client of the cell in a report.
func (c *Candidate) isOwnOf(report watchdog.Report) bool {
	return report.Live && (report.Client.Process.PID == c.PID || report.Client.Place.Viewer.PID == c.PID)
}
