package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/internal/proc"
	"swarph/internal/watchdog/store"
)

// Apply adopts each new session, going on past one that fails. It returns the fallback
// roles that it has forgotten because their clients are now cells of their own.
func (p *Plan) Apply(ctx context.Context) (forgotten []cellyaml.Role, err error) {
	forgotten, err = p.adopt(ctx)

	// A session that was in the way of another may just have got a cell of its own.
	cells := slices.Concat(p.with(Adopted), p.with(Known))
	reports := p.reports(ctx, rolesOf(cells))
	for _, c := range cells {
		c.judge(reports[c.Role])
	}
	return forgotten, err
}

func rolesOf(candidates []*Candidate) (roles []cellyaml.Role) {
	for _, c := range candidates {
		roles = append(roles, c.Role)
	}
	return roles
}

func (p *Plan) adopt(ctx context.Context) (forgotten []cellyaml.Role, err error) {
	// All are registered before any is remembered, since one directory may lie inside another.
	for _, c := range p.with(New) {
		if err := p.register(c); err != nil {
			c.fail(err)
			continue
		}
		left, failure := p.leaveFallbackRoles(ctx, c)
		forgotten = append(forgotten, left...)
		err = errors.Join(err, failure)
	}
	p.remember(ctx, p.with(New))
	return forgotten, err
}

// leaveFallbackRoles ends the record that a fallback role has of the candidate's client, which
// would otherwise be respawned twice. A hold goes over to the new cell.
func (p *Plan) leaveFallbackRoles(ctx context.Context, c *Candidate) (left []cellyaml.Role, err error) {
	for _, old := range p.cells.owners[c.client.Running] {
		cell, err := p.inv.Resolver.FromRole(old, "")
		if err != nil || cell.File != "" || old == c.Role {
			continue
		}
		if p.cells.records[old].Held {
			if err := p.dog.Hold(ctx, c.Role); err != nil {
				return left, err
			}
		}
		if err := remove(ctx, p.dog.Machine.Env, old, []string{store.RecordPath(p.dog.Machine.Env, old)}); err != nil {
			return left, err
		}
		left = append(left, old)
	}
	return left, nil
}

// remember makes each candidate its cell's client, wherever its pane is.
func (p *Plan) remember(ctx context.Context, candidates []*Candidate) {
	if len(candidates) == 0 {
		return
	}
	dog := *p.dog
	dog.Machine.Adopting = map[cellyaml.Role]proc.ID{}
	for _, c := range candidates {
		dog.Machine.Adopting[c.Role] = c.client.Running
	}
	for i, result := range dog.RememberAll(ctx, rolesOf(candidates)) {
		switch c := candidates[i]; {
		case result.Err != nil:
			c.fail(fmt.Errorf("it is registered, but its launch is not remembered: %w", result.Err))
		case !c.isOwnOf(result.Report):
			c.fail(fmt.Errorf("it is registered, but is not the cell's client: %s", result.Evidence[0]))
		default:
			c.Standing = Adopted
		}
	}
}
