package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"swarph/bundles"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/watchdog/store"
)

// bindBundles installs both built-in bundles in every settings file in use. It never asks.
// A dry run prints the plan and changes nothing.
func (c *call) bindBundles(ctx context.Context, dryRun bool) error {
	builtIn := []string{bundles.ActivityMarkerName, bundles.SessionEventsName}
	return c.changeEverywhere(ctx, dryRun, func(settings string) (bundlePlan, error) {
		return c.planInstall(builtIn, changeFlags{settings: settings})
	})
}

// unbindEverything takes every bundle, local ones too, out of every settings file in use.
// It never asks. A dry run prints the plan and changes nothing.
func (c *call) unbindEverything(ctx context.Context, dryRun bool) error {
	return c.changeEverywhere(ctx, dryRun, c.planUninstallAll)
}

// changeEverywhere plans a change for each settings file. A fault in one file does not hold up the others.
func (c *call) changeEverywhere(ctx context.Context, dryRun bool, planFor func(string) (bundlePlan, error)) error {
	var failures []error
	for _, settings := range c.settingsInUse() {
		plan, err := planFor(settings)
		switch {
		case err != nil:
			failures = append(failures, err)
		case plan.change.Empty():
			c.say("%s", plan.ifEmpty)
		case dryRun:
			c.say("%s", plan.summary)
		default:
			failures = append(failures, c.applyBundlePlan(ctx, plan))
		}
	}
	return errors.Join(failures...)
}

// settingsInUse returns this shell's settings file, then that of each other config directory in use.
func (c *call) settingsInUse() []string {
	own := claude.SettingsPath(c.env)
	files := []string{own}
	seen := map[string]bool{file.RealPath(own): true}
	for _, dir := range c.configDirsInUse() {
		settings := claude.SettingsPath(c.env.With("CLAUDE_CONFIG_DIR", dir))
		if filepath.IsAbs(dir) && file.Exists(dir) && !seen[file.RealPath(settings)] {
			seen[file.RealPath(settings)] = true
			files = append(files, settings)
		}
	}
	return files
}

// configDirsInUse returns the default config directory, each live session's, and the one that
// each cell last used. What cannot be read is left out; doctor reports it.
func (c *call) configDirsInUse() []string {
	dirs := []string{claude.DefaultConfigDir(c.env.Home())}
	inventory := c.newWatchdog().Machine.Inventory()
	sessions, _ := inventory.Live()
	for _, session := range sessions {
		dirs = append(dirs, session.ConfigDir)
	}
	roles, _ := inventory.Resolver.Known()
	for _, role := range roles {
		record, _ := store.Files{Env: c.env}.Load(role)
		last, _ := hooks.LastEntry(c.env, role)
		dirs = append(dirs, record.Client.Conversation.ConfigDir, claude.ConfigDirOf(last.Transcript))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
