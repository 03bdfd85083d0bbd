package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/bundles"
	"swarph/installer"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/message"
)

func settingsFlag(value *string) cli.Flag {
	return &cli.StringFlag{Name: "settings", Usage: "use this `FILE`, not the user's settings.json", TakesFile: true, Destination: value}
}

// changeFlags are those of install and uninstall.
type changeFlags struct {
	settings                       string
	dryRun, yes, allowUnknownEvent bool
}

func (f *changeFlags) flags() []cli.Flag {
	return []cli.Flag{settingsFlag(&f.settings), switchFlag("dry-run", "print the diff and write nothing", &f.dryRun), yesFlag(&f.yes)}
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
	return &node{
		Command: cli.Command{
			Name: "install", Aliases: []string{"add"}, Usage: "write a bundle's script and bind it in settings.json",
			Flags:  append(f.flags(), switchFlag("allow-unknown-event", "bind an event that only a newer Claude Code knows", &f.allowUnknownEvent)),
			Action: func(ctx *cli.Context) error { return c.install(ctx.Context, ctx.Args().First(), f) },
		},
		args: "BUNDLE",
		about: "BUNDLE is activity-marker, or the path of a directory with a hook.json. It prints the diff.\n" +
			"That reaches every live session at once, so on a terminal it asks first.",
		example: "swarph hooks install activity-marker --dry-run\nswarph hooks install ./my-bundle --yes",
	}
}

func (c *call) uninstallCommand() *node {
	var f changeFlags
	return &node{
		Command: cli.Command{
			Name: "uninstall", Aliases: []string{"remove"}, Usage: "take a bundle's entries out of settings.json",
			Flags: f.flags(), Action: func(ctx *cli.Context) error { return c.uninstall(ctx.Context, ctx.Args().First(), f) },
		},
		args:    "BUNDLE",
		example: "swarph hooks uninstall activity-marker",
	}
}

func (c *call) listCommand() *node {
	var f reportFlags
	return &node{
		Command: cli.Command{
			Name: "list", Usage: "show each bundle as installed, partly installed, outdated or available",
			Flags: f.flags(), Action: func(*cli.Context) error { return c.listBundles(f) },
		},
		example: "swarph hooks list --json",
	}
}

func (c *call) target(settings string) (installer.Target, error) {
	settings, err := filepath.Abs(cmp.Or(settings, claude.SettingsPath(c.env)))
	return installer.Target{Home: c.env.Home(), Settings: settings}, cmp.Or(c.needHome(), err)
}

// known returns the bundles that can be named: the built-in, then the local ones.
func (c *call) known(target installer.Target) []bundles.Bundle {
	local, err := target.Local()
	binary, binaryErr := c.binary()
	if err = errors.Join(err, binaryErr); err != nil {
		c.report(fmt.Errorf("warning: %w", err))
	}
	return append([]bundles.Bundle{bundles.ActivityMarker(binary)}, local...)
}

func isPath(arg string) bool { return strings.Contains(arg, "/") || arg == "." || arg == ".." }

// chosenBundle is the one that the argument names, or that is in the directory it names.
func (c *call) chosenBundle(arg, settings string) (installer.Target, bundles.Bundle, error) {
	target, err := c.target(settings)
	if err != nil {
		return target, bundles.Bundle{}, err
	}
	if isPath(arg) {
		bundle, err := bundles.Load(arg)
		return target, bundle, err
	}
	if bundle, err := target.Named(arg); arg != bundles.ActivityMarkerName && !errors.Is(err, fs.ErrNotExist) {
		return target, bundle, err
	}
	var names []string
	for _, bundle := range c.known(target) {
		if bundle.Name == arg {
			return target, bundle, nil
		}
		names = append(names, bundle.Name)
	}
	remedy := `see "swarph hooks list"; a local bundle is given as a path, such as ./` + arg
	switch {
	case file.Exists(filepath.Join(arg, "hook.json")):
	case arg == "cell-resilience":
		remedy = "only the Python swarph has it, and its entries are left alone; here activity-marker journals rate limits"
	default:
		remedy = cmp.Or(message.DidYouMean(arg, names), remedy)
	}
	return target, bundles.Bundle{}, failure{message.WithHint(fmt.Errorf("unknown bundle %q", arg), remedy), exitBadCall}
}

func (c *call) install(ctx context.Context, arg string, f changeFlags) error {
	target, bundle, err := c.chosenBundle(arg, f.settings)
	local := bundle.Name != bundles.ActivityMarkerName
	switch {
	case err != nil:
	case !local:
		_, err = c.lastingBinary()
	case !f.allowUnknownEvent:
		err = bundle.CheckEvents()
	}
	if err != nil {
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
	// The diff shows the whole of a new script, and only of a new one.
	if local && file.Exists(target.ScriptPath(bundle)) {
		fmt.Fprint(c.stdout, message.Text(fmt.Sprintf("Every session will run %s:\n\n%s\n", bundle.ScriptName, bundle.Script)))
	}
	return c.apply(ctx, f, change, local, fmt.Sprintf("Installed %s. Running sessions pick it up within seconds.", bundle.Name))
}

func (c *call) uninstall(ctx context.Context, arg string, f changeFlags) error {
	target, bundle, err := c.chosenBundle(arg, f.settings)
	if err != nil {
		return err
	}
	if installed, err := target.Named(bundle.Name); err == nil {
		bundle = installed // The directory may have changed since.
	}
	change, err := target.Uninstall(bundle)
	if err != nil {
		return err
	}
	if change.Empty() {
		c.say("%s is not installed in %s; nothing to change.", bundle.Name, target.Settings)
		return nil
	}
	return c.apply(ctx, f, change, false, fmt.Sprintf("Uninstalled %s. %s stays, for sessions that have yet to reload.", bundle.Name, target.ScriptPath(bundle)))
}

// apply shows a change and makes it. Without a terminal the command itself is the
// consent, unless the change needs a yes.
func (c *call) apply(ctx context.Context, f changeFlags, change installer.Change, needsYes bool, done string) error {
	fmt.Fprint(c.stdout, message.Text(change.Diff()))
	switch {
	case f.dryRun:
		c.say("Dry run: nothing was written.")
		return nil
	case f.yes:
	case isTerminal(c.stdin):
		if err := c.confirm("This changes every running Claude Code session. Go ahead?"); err != nil {
			return err
		}
	case needsYes:
		return message.WithHint(errors.New("a local bundle needs a yes; nothing was written"), "read the script above, then give --yes")
	}
	backups, err := change.Apply(ctx)
	for _, backup := range backups {
		c.say("Backup: %s", backup)
	}
	if err == nil {
		c.say("%s", done)
	}
	return err
}

func (c *call) listBundles(f reportFlags) error {
	target, err := c.target(f.settings)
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
	table := message.Table{{"BUNDLE", "STATE", "NOTE"}}
	for _, bundle := range c.known(target) {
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
	if f.json {
		return c.printJSON(map[string][]row{"bundles": rows})
	}
	_, err = fmt.Fprint(c.stdout, table)
	return err
}
