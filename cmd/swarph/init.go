package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/message"
)

func (c *call) initCommand() *node {
	return &node{
		Command: cli.Command{
			Name: "init", Usage: "make this directory a cell", Action: c.initCell,
			Flags: []cli.Flag{switchFlag("register", "write the file under ~/.config/swarph/cells, where \"watchdog --all\" finds it", nil)},
		},
		args:    "[ROLE]",
		about:   "Writes ./cell.yaml, and never overwrites. The role defaults to the directory's name.",
		example: "swarph init researcher --register",
	}
}

func (c *call) initCell(ctx *cli.Context) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	resolver := hooks.NewResolver(c.env)
	here, hereErr := resolver.FromDir(dir)
	real, _ := filepath.EvalSymlinks(dir)
	isCell := hereErr == nil && here.File != "" && here.Dir == real

	name := filepath.Base(dir)
	if isCell {
		name = string(here.Role)
	}
	role, err := cellyaml.ParseRole(cmp.Or(ctx.Args().First(), name))
	if err != nil {
		return failure{message.WithHint(err, "name one: swarph init ROLE"), exitBadCall}
	}
	path := filepath.Join(dir, cellyaml.Name)
	if ctx.Bool("register") {
		if c.env.RegistryDir() == "" {
			return c.needHome()
		}
		path = filepath.Join(c.env.RegistryDir(), string(role)+".yaml")
	}
	if _, err := os.Lstat(path); err != nil && isCell && here.Role != role {
		return fmt.Errorf("this directory is already cell %s, by %s; nothing was written", here.Role, here.File)
	}
	other, otherErr := resolver.FromRole(role, "")

	if err := cellyaml.Create(path, role, dir); errors.Is(err, fs.ErrExist) {
		return message.WithHint(fmt.Errorf("%s already exists, and is unchanged", path), "edit it, or remove it first")
	} else if err != nil {
		return err
	}
	c.say("Wrote %s: this directory is cell %s.", path, role)
	if otherErr == nil && other.File != "" && other.Dir != real {
		c.report(message.WithHint(fmt.Errorf("warning: %s is also the role of %s", role, other.Dir),
			"two cells with one role keep each other's marker fresh; give this one another"))
	}
	return nil
}
