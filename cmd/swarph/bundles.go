package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"swarph/bundles"
	"swarph/installer"
	"swarph/internal/claude"
	"swarph/internal/display"
	"swarph/internal/hint"
	"swarph/internal/suggest"
)

func settingsFlag() cli.Flag {
	return &cli.StringFlag{Name: "settings", Usage: "use this `FILE`, not the user's settings.json", TakesFile: true}
}

func changeFlags() []cli.Flag {
	yes := switchFlag("yes", "do not ask")
	yes.Aliases = []string{"y"}
	return []cli.Flag{settingsFlag(), switchFlag("dry-run", "print the diff and write nothing"), yes}
}

func (c *call) installCommand() *node {
	return &node{
		Command: cli.Command{
			Name: "install", Aliases: []string{"add"}, Usage: "write a bundle's script and bind it in settings.json",
			Flags: changeFlags(), Action: c.install,
		},
		args:    "BUNDLE",
		about:   "Prints the diff. It reaches every live session at once, so on a terminal it asks first.",
		example: "swarph hooks install activity-marker --dry-run",
	}
}

func (c *call) uninstallCommand() *node {
	return &node{
		Command: cli.Command{
			Name: "uninstall", Aliases: []string{"remove"}, Usage: "take a bundle's entries out of settings.json",
			Flags: changeFlags(), Action: c.uninstall,
		},
		args:    "BUNDLE",
		example: "swarph hooks uninstall activity-marker",
	}
}

func (c *call) listCommand() *node {
	return &node{
		Command: cli.Command{
			Name: "list", Usage: "show each bundle as installed, partly installed, outdated or available",
			Flags: []cli.Flag{settingsFlag(), jsonFlag()}, Action: c.listBundles,
		},
		example: "swarph hooks list --json",
	}
}

// catalog returns where bundles go, and those that can be named.
func (c *call) catalog(ctx *cli.Context) (installer.Target, []bundles.Bundle, error) {
	settings, err := filepath.Abs(cmp.Or(ctx.String("settings"), claude.SettingsPath(c.env)))
	binary, binaryErr := c.binary()
	target := installer.Target{Home: c.env.Home(), Settings: settings}
	return target, []bundles.Bundle{bundles.ActivityMarker(binary)}, cmp.Or(c.needHome(), err, binaryErr)
}

func findBundle(name string, known []bundles.Bundle) (bundles.Bundle, error) {
	var names []string
	for _, b := range known {
		if b.Name == name {
			return b, nil
		}
		names = append(names, b.Name)
	}
	nearest := cmp.Or(suggest.Nearest(name, names), bundles.ActivityMarkerName)
	return bundles.Bundle{}, failure{hint.Wrap(fmt.Errorf("unknown bundle %q", name), fmt.Sprintf("did you mean %q?", nearest)), exitBadCall}
}

func (c *call) install(ctx *cli.Context) error {
	target, known, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	bundle, err := findBundle(ctx.Args().First(), known)
	if err != nil {
		return err
	}
	if _, err := c.lastingBinary(); err != nil {
		return err
	}
	change, err := target.Install(bundle)
	if err != nil {
		return err
	}
	if change.Empty() {
		c.say("%s is already installed in %s; nothing to change.", bundle.Name, target.Settings)
		return nil
	}
	return c.apply(ctx, change, fmt.Sprintf("Installed %s. Running sessions pick it up within seconds.", bundle.Name))
}

func (c *call) uninstall(ctx *cli.Context) error {
	target, known, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	bundle, err := findBundle(ctx.Args().First(), known)
	if err != nil {
		return err
	}
	change, err := target.Uninstall(bundle)
	if err != nil {
		return err
	}
	if change.Empty() {
		c.say("%s is not installed in %s; nothing to change.", bundle.Name, target.Settings)
		return nil
	}
	return c.apply(ctx, change, fmt.Sprintf("Uninstalled %s. %s stays, for sessions that have yet to reload.", bundle.Name, target.ScriptPath(bundle)))
}

func (c *call) apply(ctx *cli.Context, change installer.Change, done string) error {
	fmt.Fprint(c.stdout, display.Text(change.Diff()))
	if ctx.Bool("dry-run") {
		c.say("Dry run: nothing was written.")
		return nil
	}
	if !ctx.Bool("yes") && isTerminal(c.stdin) {
		if err := c.confirm("This changes every running Claude Code session. Go ahead?"); err != nil {
			return err
		}
	}
	backups, err := change.Apply(ctx.Context)
	for _, backup := range backups {
		c.say("Backup: %s", backup)
	}
	if err == nil {
		c.say("%s", done)
	}
	return err
}

func (c *call) listBundles(ctx *cli.Context) error {
	target, known, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	type row struct {
		Name        string          `json:"name"`
		State       installer.State `json:"state"`
		Description string          `json:"description"`
		Problem     string          `json:"problem,omitempty"`
	}
	var rows []row
	table := display.Table{{"BUNDLE", "STATE", "NOTE"}}
	for _, bundle := range known {
		status, err := target.Status(bundle)
		if err != nil {
			return err
		}
		r := row{Name: bundle.Name, State: status.State, Description: bundle.Description}
		if status.State != installer.Available {
			r.Problem = cmp.Or(status.Bindings, status.Script)
		}
		rows, table = append(rows, r), append(table, []string{r.Name, string(r.State), cmp.Or(r.Problem, r.Description)})
	}
	if ctx.Bool("json") {
		return c.printJSON(map[string][]row{"bundles": rows})
	}
	_, err = fmt.Fprint(c.stdout, table)
	return err
}
