package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/message"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

func parseRole(name string) (cellyaml.Role, error) {
	role, err := cellyaml.ParseRole(name)
	if err != nil {
		return "", badCall{err}
	}
	return role, nil
}

// parseRoles keeps the order, and drops a role that is given twice.
func parseRoles(names []string) (roles []cellyaml.Role, err error) {
	for _, name := range names {
		role, err := parseRole(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return roles, nil
}

func (c *call) knownRoles() (names []string) {
	known, _ := hooks.NewResolver(c.env).Known()
	for _, role := range known {
		names = append(names, string(role))
	}
	return names
}

// suggest adds the role that was probably meant.
func (c *call) suggest(err error, role cellyaml.Role) error {
	return message.WithHint(err, cmp.Or(message.DidYouMean(string(role), c.knownRoles()), howToList))
}

// checkKnown is an error for a role that swarph has never heard of. A role whose files
// have a fault is known, and the command that is given it reports that.
func (c *call) checkKnown(role cellyaml.Role) error {
	resolver := hooks.NewResolver(c.env)
	known, err := resolver.Known()
	if err != nil {
		return err
	}
	here, _ := resolver.FromDir(workDir())
	isThisDirectorys := here.Role == role && here.File != ""
	if slices.Contains(known, role) || isThisDirectorys {
		return nil
	}
	return badCall{c.suggest(fmt.Errorf("no cell %s is registered or has a journal", role), role)}
}

func (c *call) warnIfUnknown(roles ...cellyaml.Role) {
	for _, role := range roles {
		if err := c.checkKnown(role); err != nil {
			c.report(fmt.Errorf("warning: %w", err))
		}
	}
}

// selection is the cells that a command is given: by name, or with --all.
type selection struct{ all bool }

func (s *selection) flag() cli.Flag { return switchFlag("all", "every registered cell", &s.all) }

func (s *selection) roles(c *call, ctx *cli.Context) ([]cellyaml.Role, error) {
	named := ctx.Args().Present()
	switch {
	case named && s.all:
		return nil, badCall{errors.New("give roles or --all, not both")}
	case !named && !s.all:
		return nil, badCall{message.WithHint(errors.New("missing ROLE, or --all"), howToList)}
	case c.needHome() != nil:
		return nil, c.needHome()
	case named:
		return parseRoles(ctx.Args().Slice())
	}
	roles, err := hooks.NewResolver(c.env).Registered()
	if err == nil && len(roles) == 0 {
		err = errNoCells()
	}
	return roles, err
}

// knownRoles is roles for a command that does nothing if one of them is mistyped.
func (s *selection) knownRoles(c *call, ctx *cli.Context) ([]cellyaml.Role, error) {
	roles, err := s.roles(c, ctx)
	if err != nil || s.all {
		return roles, err
	}
	for _, role := range roles {
		if err := c.checkKnown(role); err != nil {
			return nil, err
		}
	}
	return roles, nil
}

const (
	howToRegister = "to make cells of the running sessions: swarph adopt"
	howToList     = "to list the cells: swarph status"
)

func errNoCells() error { return message.WithHint(errors.New("no cell is registered"), howToRegister) }

// each goes on past a cell that fails, and then exits with the given code.
func (c *call) each(roles []cellyaml.Role, failed exitCode, do func(cellyaml.Role) error) (result error) {
	for _, role := range roles {
		if err := do(role); err != nil {
			c.report(err)
			result = failed
		}
	}
	return result
}

// choose returns the cells of start, stop or restart, and a watchdog to act on them.
func (s *selection) choose(c *call, ctx *cli.Context) (*watchdog.Watchdog, []cellyaml.Role, error) {
	roles, err := s.knownRoles(c, ctx)
	if err != nil {
		return nil, nil, err
	}
	w, err := c.readyWatchdog()
	w.All = s.all
	return w, roles, err
}

// passesOver says so if --all leaves a cell as the operator wants it. That is no failure.
func (s *selection) passesOver(c *call, role cellyaml.Role, err error) bool {
	obstacle, isObstacle := errors.AsType[rule.Obstacle](err)
	if !s.all || !isObstacle {
		return false
	}
	switch {
	case obstacle.Kind == rule.ObstacleRunning:
		c.say("%s is already running.", role)
	case obstacle.Chosen():
		c.say("Passed over %s: %v", role, obstacle)
	default:
		return false
	}
	return true
}

// ofCell puts the role in front of an error, if there is one.
func ofCell(role cellyaml.Role, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", role, err)
}
