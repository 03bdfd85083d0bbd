package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"swarph/bundles"
	"swarph/installer"
	"swarph/internal/file"
	"swarph/internal/message"
)

// bundlePlan is an install or an uninstall of some bundles, before anything is written.
type bundlePlan struct {
	change installer.Change
	// preview is what the user reads before agreeing: the diff, and any local script that is not in it.
	preview string
	// summary says the same in one line.
	summary string
	// needsYes is set for a local bundle, whose script a person has to approve.
	needsYes bool
	// ifDone is printed after the change, and ifEmpty when there is none to make.
	ifDone, ifEmpty string
}

func (c *call) installBundles(ctx context.Context, args []string, f changeFlags) error {
	plan, err := c.planInstall(args, f)
	if err != nil {
		return err
	}
	return c.offerBundlePlan(ctx, plan, f)
}

func (c *call) uninstallBundles(ctx context.Context, args []string, f changeFlags) error {
	target, chosen, err := c.chosenBundles(args, f.settings)
	if err != nil {
		return err
	}
	for i, bundle := range chosen {
		// A local bundle's directory may have changed since it was installed.
		if installed, err := target.Named(bundle.Name); err == nil {
			chosen[i] = installed
		}
	}
	plan, err := planUninstall(target, chosen)
	if err != nil {
		return err
	}
	return c.offerBundlePlan(ctx, plan, f)
}

// planInstall plans to install the bundles that the arguments name.
func (c *call) planInstall(args []string, f changeFlags) (bundlePlan, error) {
	target, chosen, err := c.chosenBundles(args, f.settings)
	if err != nil {
		return bundlePlan{}, err
	}
	var plan bundlePlan
	for _, bundle := range chosen {
		if err := c.checkBundle(bundle, f); err != nil {
			return bundlePlan{}, err
		}
		if bundle.IsBuiltIn() {
			continue
		}
		plan.needsYes = true
		// The diff shows a script only if it is to be written.
		if status, _ := target.Status(bundle); status.Script == "" {
			plan.preview += fmt.Sprintf("Every session will run %s:\n\n%s\n", bundle.ScriptName, bundle.Script)
		}
	}
	plan.change, err = target.InstallAll(chosen)
	if err != nil {
		return bundlePlan{}, err
	}
	plan.preview += plan.change.Diff()
	plan.summary = fmt.Sprintf("Would bind %s in %s.", bundleNames(chosen), target.Settings)
	plan.ifDone = fmt.Sprintf("Installed %s. Running sessions pick %s up within seconds.",
		bundleNames(chosen), oneOrMany(chosen, "it", "them"))
	plan.ifEmpty = fmt.Sprintf("%s %s already installed in %s; nothing to change.",
		bundleNames(chosen), oneOrMany(chosen, "is", "are"), target.Settings)
	return plan, nil
}

func (c *call) checkBundle(bundle bundles.Bundle, f changeFlags) error {
	if bundle.IsBuiltIn() {
		_, err := c.lastingBinary()
		return err
	}
	if f.allowUnknownEvent {
		return nil
	}
	return bundle.CheckEvents()
}

// planUninstallAll plans to take every bundle, built-in or local, out of the settings.
func (c *call) planUninstallAll(settings string) (bundlePlan, error) {
	target, err := c.target(settings)
	if err != nil {
		return bundlePlan{}, err
	}
	plan, err := planUninstall(target, c.known(target))
	plan.ifEmpty = fmt.Sprintf("No hook of swarph's is installed in %s; nothing to change.", target.Settings)
	return plan, err
}

func planUninstall(target installer.Target, chosen []bundles.Bundle) (bundlePlan, error) {
	change, err := target.UninstallAll(chosen)
	if err != nil {
		return bundlePlan{}, err
	}
	plan := bundlePlan{change: change, preview: change.Diff()}
	plan.ifEmpty = fmt.Sprintf("%s %s not installed in %s; nothing to change.",
		bundleNames(chosen), oneOrMany(chosen, "is", "are"), target.Settings)

	var bound []bundles.Bundle
	var scripts []string
	for _, bundle := range chosen {
		if status, _ := target.Status(bundle); status.State != installer.Available {
			bound = append(bound, bundle)
			scripts = append(scripts, target.ScriptPath(bundle))
		}
	}
	plan.summary = fmt.Sprintf("Would take %s out of %s.", bundleNames(bound), target.Settings)
	plan.ifDone = fmt.Sprintf("Uninstalled %s. %s %s, for sessions that have yet to reload.",
		bundleNames(bound), strings.Join(scripts, " and "), oneOrMany(bound, "stays", "stay"))
	return plan, nil
}

// offerBundlePlan shows a plan, asks on a terminal, and applies it. Without a terminal
// the command itself is the consent, unless the plan needs a yes.
func (c *call) offerBundlePlan(ctx context.Context, plan bundlePlan, f changeFlags) error {
	if plan.change.Empty() {
		c.say("%s", plan.ifEmpty)
		return nil
	}
	fmt.Fprint(c.stdout, message.Text(plan.preview))
	switch {
	case f.dryRun:
		c.say("Dry run: nothing was written.")
		return nil
	case f.yes:
	case isTerminal(c.stdin):
		if err := c.confirm("This changes every running Claude Code session. Go ahead?"); err != nil {
			return err
		}
	case plan.needsYes:
		err := errors.New("a local bundle needs a yes; nothing was written")
		return message.WithHint(err, "read the script above, then give --yes")
	}
	return c.applyBundlePlan(ctx, plan)
}

// applyBundlePlan makes the change without asking.
func (c *call) applyBundlePlan(ctx context.Context, plan bundlePlan) error {
	backups, err := plan.change.Apply(ctx)
	for _, backup := range backups {
		c.say("Backup: %s", backup)
	}
	if err != nil {
		return err
	}
	c.say("%s", plan.ifDone)
	return nil
}

// chosenBundles returns the bundles that the arguments name. An argument that is repeated counts once.
func (c *call) chosenBundles(args []string, settings string) (installer.Target, []bundles.Bundle, error) {
	target, err := c.target(settings)
	if err != nil {
		return target, nil, err
	}
	var chosen []bundles.Bundle
	for i, arg := range args {
		if slices.Contains(args[:i], arg) {
			continue
		}
		bundle, err := c.chosenBundle(target, arg)
		if err != nil {
			return target, nil, err
		}
		chosen = append(chosen, bundle)
	}
	return target, chosen, nil
}

// chosenBundle returns the bundle that an argument names, or that is in the directory it names.
func (c *call) chosenBundle(target installer.Target, arg string) (bundles.Bundle, error) {
	if strings.Contains(arg, "/") || arg == "." || arg == ".." {
		return bundles.Load(arg)
	}
	// An install checks the binary's path for itself, and an uninstall does not need it.
	binary, _ := c.binary()
	for _, bundle := range bundles.BuiltIn(binary) {
		if bundle.Name == arg {
			return bundle, nil
		}
	}
	bundle, err := target.Named(arg)
	if errors.Is(err, fs.ErrNotExist) {
		return bundles.Bundle{}, c.unknownBundle(target, arg)
	}
	return bundle, err
}

func (c *call) unknownBundle(target installer.Target, arg string) error {
	var names []string
	for _, bundle := range c.known(target) {
		names = append(names, bundle.Name)
	}
	hint := message.DidYouMean(arg, names)
	if hint == "" || file.Exists(filepath.Join(arg, "hook.json")) {
		hint = `see "swarph hooks list"; a local bundle is given as a path, such as ./` + arg
	}
	return failure{message.WithHint(fmt.Errorf("unknown bundle %q", arg), hint), exitBadCall}
}

func bundleNames(list []bundles.Bundle) string {
	var names []string
	for _, bundle := range list {
		names = append(names, bundle.Name)
	}
	return strings.Join(names, " and ")
}

func oneOrMany(list []bundles.Bundle, one, many string) string {
	if len(list) == 1 {
		return one
	}
	return many
}
