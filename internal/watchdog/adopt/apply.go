package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/watchdog/store"
)

// Apply adopts each new session, going on past one that fails. It returns the fallback
// roles that it has forgotten because nothing uses them any more.
func (p *Plan) Apply(ctx context.Context) (forgotten []cellyaml.Role, err error) {
	var left []cellyaml.Role
	for _, c := range p.with(New) {
		if err := p.adopt(ctx, c); err != nil {
			c.Standing, c.Unprotected = Failed, err.Error()
		} else if old := c.session.journal; old != "" && !slices.Contains(left, old) {
			left = append(left, old)
		}
	}
	// A session that was in the way of another may just have got a cell of its own.
	for _, c := range slices.Concat(p.with(Adopted), p.with(Known)) {
		reports, _ := p.w.Status(ctx, c.Role)
		c.judge(reports[0])
	}
	for _, role := range left {
		if !p.isGhost(role) {
			continue
		}
		if _, failure := Forget(ctx, p.w.Env, role); failure == nil {
			forgotten = append(forgotten, role)
		} else if !errors.Is(failure, ErrLive) {
			err = errors.Join(err, failure)
		}
	}
	return forgotten, err
}

func (p *Plan) adopt(ctx context.Context, c *Candidate) error {
	if err := register(p.w.Env, c); err != nil {
		return err
	}
	if old := c.session.journal; old != "" && old != c.Role {
		if err := moveHistory(p.w.Env, old, c.Role, c.Dir); err != nil {
			return fmt.Errorf("it is registered, but its history stays under %s: %w", old, err)
		}
		if record, _ := (store.Files{Env: p.w.Env}).Load(old); record.Held && file.SameDir(record.Client.Launch.Dir, c.Dir) {
			if err := p.w.Hold(ctx, c.Role); err != nil {
				return err
			}
		}
	}
	if _, err := p.w.Remember(ctx, c.Role); err != nil {
		return fmt.Errorf("it is registered, but its launch is not remembered: %w", err)
	}
	c.Standing = Adopted
	return nil
}

// isGhost reports whether a role has no cell file, and no conversation that the
// watchdog would bring back under it.
func (p *Plan) isGhost(role cellyaml.Role) bool {
	cell, cellErr := hooks.NewResolver(p.w.Env).FromRole(role, "")
	record, recordErr := store.Files{Env: p.w.Env}.Load(role)
	moved := slices.ContainsFunc(p.with(Adopted), func(c *Candidate) bool { return file.SameDir(c.Dir, record.Client.Launch.Dir) })
	return cellErr == nil && recordErr == nil && cell.File == "" && (!record.Client.Known() || moved)
}
