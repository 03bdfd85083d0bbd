package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"swarph/bundles"
	"swarph/installer"
	"swarph/internal/claude"
	"swarph/internal/message"
)

func settingsFlag(value *string) cli.Flag {
	return &cli.StringFlag{
		Name:        "settings",
		Usage:       "use this `FILE`, not the user's settings.json",
		TakesFile:   true,
		Destination: value,
	}
}

// changeFlags are those of install and uninstall.
type changeFlags struct {
	settings          string
	dryRun            bool
	yes               bool
	allowUnknownEvent bool
}

func (f *changeFlags) flags() []cli.Flag {
	return []cli.Flag{
		settingsFlag(&f.settings),
		switchFlag("dry-run", "print the diff and write nothing", &f.dryRun),
		yesFlag(&f.yes),
	}
}

// reportFlags are those of the commands that only read the settings.
type reportFlags struct {
	settings string
	json     bool
}

func (f *reportFlags) flags() []cli.Flag {
	return []cli.Flag{settingsFlag(&f.settings), jsonFlag(&f.json)}
}

func (c *call) installCommand() *node {
	var f changeFlags
	allowUnknownEvent := switchFlag("allow-unknown-event",
		"bind an event that only a newer Claude Code knows", &f.allowUnknownEvent)
	return &node{
		Command: cli.Command{
			Name:    "install",
			Aliases: []string{"add"},
			Usage:   "write each bundle's script and bind it in settings.json",
			Flags:   append(f.flags(), allowUnknownEvent),
			Action:  func(ctx *cli.Context) error { return c.installBundles(ctx.Context, ctx.Args().Slice(), f) },
		},
		args: "BUNDLE...",
		about: "A BUNDLE is activity-marker, session-events, or the path of a directory with a hook.json.\n" +
			"It prints the diff. The change reaches every live session at once, so on a terminal it asks first.",
		example: "swarph hooks install activity-marker session-events --dry-run\n" +
			"swarph hooks install ./my-bundle --yes",
	}
}

func (c *call) uninstallCommand() *node {
	var f changeFlags
	return &node{
		Command: cli.Command{
			Name:    "uninstall",
			Aliases: []string{"remove"},
			Usage:   "take each bundle's entries out of settings.json",
			Flags:   f.flags(),
			Action:  func(ctx *cli.Context) error { return c.uninstallBundles(ctx.Context, ctx.Args().Slice(), f) },
		},
		args:    "BUNDLE...",
		example: "swarph hooks uninstall activity-marker session-events",
	}
}

func (c *call) listCommand() *node {
	var f reportFlags
	return &node{
		Command: cli.Command{
			Name:   "list",
			Usage:  "show each bundle as installed, partly installed, outdated or available",
			Flags:  f.flags(),
			Action: func(*cli.Context) error { return c.listBundles(f) },
		},
		example: "swarph hooks list --json",
	}
}

// target is where bundles are installed: in the given settings file or, for "", in the user's own.
func (c *call) target(settings string) (installer.Target, error) {
	settings, err := filepath.Abs(cmp.Or(settings, claude.SettingsPath(c.env)))
	return installer.Target{Home: c.env.Home(), Settings: settings}, cmp.Or(c.needHome(), err)
}

// known returns the bundles that can be named: the built-in ones, then the local ones.
func (c *call) known(target installer.Target) []bundles.Bundle {
	local, localErr := target.Local()
	binary, binaryErr := c.binary()
	if err := errors.Join(localErr, binaryErr); err != nil {
		c.report(fmt.Errorf("warning: %w", err))
	}
	return append(bundles.BuiltIn(binary), local...)
}

// bundleRow is a row of "hooks list".
type bundleRow struct {
	Name        string          `json:"name"`
	State       installer.State `json:"state"`
	Description string          `json:"description"`
	Problem     string          `json:"problem,omitempty"`
}

func (c *call) listBundles(f reportFlags) error {
	target, err := c.target(f.settings)
	if err != nil {
		return err
	}
	var rows []bundleRow
	for _, bundle := range c.known(target) {
		status, err := target.Status(bundle)
		if err != nil {
			return err
		}
		row := bundleRow{Name: bundle.Name, State: status.State, Description: bundle.Description}
		if status.State != installer.Available {
			row.Problem = cmp.Or(status.Bindings, status.Script)
		}
		rows = append(rows, row)
	}
	if f.json {
		return c.printJSON(map[string][]bundleRow{"bundles": rows})
	}
	table := message.Table{{"BUNDLE", "STATE", "NOTE"}}
	for _, row := range rows {
		table = append(table, []string{row.Name, string(row.State), cmp.Or(row.Problem, row.Description)})
	}
	_, err = fmt.Fprint(c.stdout, table)
	return err
}
