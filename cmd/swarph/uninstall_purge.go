package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"swarph/bundles"
	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/installer"
	"swarph/internal/file"
	"swarph/internal/watchdog/spec"
)

// reloadTime is ample for a live session to notice that its settings have changed. Until
// then it still runs the hooks' scripts.
const reloadTime = 3 * time.Second

// purgeFiles removes swarph's files by name, and then the directories that are left empty.
// It spares anything else there, since the Python swarph uses the same directories.
func (u *uninstall) purgeFiles(_ context.Context, dryRun bool) error {
	paths := u.ownFiles()
	if len(paths) == 0 {
		u.say("There are no files of swarph's.")
	}
	if dryRun {
		for _, path := range paths {
			u.say("Would remove %s", u.short(path))
		}
		return nil
	}

	if live, _ := u.newWatchdog().Machine.Inventory().Live(); len(live) > 0 {
		time.Sleep(reloadTime)
		paths = u.ownFiles()
	}
	var failures []error
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			failures = append(failures, err)
			continue
		}
		u.say("Removed %s", u.short(path))
	}
	state, registry := u.env.StateDir(), u.env.RegistryDir()
	for _, dir := range []string{filepath.Join(state, "hooks"), state, registry, filepath.Dir(registry)} {
		u.removeIfEmpty(dir)
	}
	return errors.Join(failures...)
}

func (u *uninstall) removeIfEmpty(dir string) {
	// Unlike os.Remove, this leaves a link to a directory alone.
	if errors.Is(syscall.Rmdir(dir), syscall.ENOTEMPTY) {
		u.say("%s is kept, since it holds other files.", u.short(dir))
	}
}

// ownFiles lists the files and directories of swarph's that exist.
func (u *uninstall) ownFiles() []string {
	registered, _ := cellyaml.Registered(u.env.RegistryDir())
	paths := slices.Concat(u.defaultMarkers(), []string{spec.ConfigPath(u.env)}, registered)
	for _, name := range []string{
		"activity", "watchdog", "watchdog.log", "watchdog.log.1", "hook-errors.log", "hook-errors.log.1",
		"hook-errors.lost", "backups", "bundles", "install.lock",
	} {
		paths = append(paths, filepath.Join(u.env.StateDir(), name))
	}

	target := installer.Target{Home: u.env.Home()}
	local, _ := target.Local()
	for _, bundle := range slices.Concat(bundles.BuiltIn(""), local) {
		paths = append(paths, target.ScriptPath(bundle))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !file.Exists(path) })
}

// defaultMarkers leaves out a marker that a cell's file names, which may be another program's too.
func (u *uninstall) defaultMarkers() (markers []string) {
	resolver := hooks.NewResolver(u.env)
	roles, _ := resolver.Known()
	for _, role := range roles {
		cell, err := resolver.FromRole(role, "")
		if err == nil && !cell.NamesMarker() {
			markers = append(markers, cell.Marker)
		}
	}
	return markers
}
