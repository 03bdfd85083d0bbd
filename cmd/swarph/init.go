package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/message"
)

func (c *call) initCommand() *node {
	var register bool
	return &node{
		Command: cli.Command{
			Name:  "init",
			Usage: "make this directory a cell",
			Flags: []cli.Flag{
				switchFlag("register",
					`write the file under ~/.config/swarph/cells, where "watchdog --all" finds it`, &register),
			},
			Action: func(ctx *cli.Context) error { return c.initCell(ctx.Args().First(), register) },
		},
		args:    "[ROLE]",
		about:   "Writes ./cell.yaml, and never overwrites. The role defaults to the directory's name.",
		example: "swarph init researcher --register",
	}
}

func (c *call) initCell(name string, register bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	resolver := hooks.NewResolver(c.env)
	role, err := cellyaml.ParseRole(cmp.Or(name, resolver.DefaultRole(dir)))
	if err != nil {
		return failure{message.WithHint(err, "name one: swarph init ROLE"), exitBadCall}
	}
	path := filepath.Join(dir, cellyaml.Name)
	if register {
		if c.env.RegistryDir() == "" {
			return c.needHome()
		}
		path = filepath.Join(c.env.RegistryDir(), string(role)+".yaml")
	}
	sharedWith, err := resolver.Create(path, role, dir)
	if err != nil {
		return err
	}
	// The first resolver read the registered files before this one was written.
	if _, err := hooks.NewResolver(c.env).FromDir(dir); err != nil {
		c.say("Wrote %s.", path)
		c.report(fmt.Errorf("warning: the hook will touch nothing here: %w", err))
		return nil
	}
	c.say("Wrote %s: this directory is cell %s.", path, role)
	if sharedWith != "" {
		c.report(message.WithHint(fmt.Errorf("warning: %s is also the role of %s", role, sharedWith),
			"two cells with one role keep each other's marker fresh; give this one another"))
	}
	return nil
}
