package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/service"
)

// serviceJob is the watchdog as a service runs it, from no directory in particular.
func (c *call) serviceJob(flags []string) (service.Job, error) {
	binary, err := c.lastingBinary()
	if err != nil {
		return service.Job{}, err
	}
	return service.Job{Args: slices.Concat([]string{binary, "watchdog"}, flags), Env: c.jobEnv()}, nil
}

// jobEnv is what a service or a cron line keeps of this environment: the variables that say
// where things are.
func (c *call) jobEnv() []string {
	isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
	dirs := slices.DeleteFunc(filepath.SplitList(c.env("PATH")), isRelative)
	env := []string{"PATH=" + cmp.Or(strings.Join(dirs, ":"), "/usr/bin:/bin")}
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR"} {
		if c.env(name) != "" {
			env = append(env, name+"="+c.env(name))
		}
	}
	return env
}

// serviceFlags are the flags of an "--install-service" call, as its service is given them.
func serviceFlags(ctx *cli.Context, f *watchdogFlags, roles []cellyaml.Role) []string {
	flags := []string{service.DefaultEvery}
	if f.Every != 0 {
		flags = []string{"--every=" + duration{value: &f.Every}.String()}
	}
	if f.all {
		flags = append(flags, "--all")
	} else {
		for _, role := range roles {
			flags = append(flags, "--cell="+string(role))
		}
	}
	if !f.armRespawn {
		flags = append(flags, "--no-respawn")
	}
	for _, flag := range f.settings() {
		name := flag.Names()[0]
		if ctx.IsSet(name) {
			flags = append(flags, "--"+name+"="+ctx.String(name))
		}
	}
	return flags
}

// flagsForAllCells are an installed job's flags, changed so that it watches every cell.
// The job is the zero Job if there is no service.
func flagsForAllCells(old service.Job, arm bool) []string {
	every := service.DefaultEvery
	var kept []string
	for _, flag := range old.Flags() {
		switch service.NameOf(flag) {
		case "--every":
			every = flag
		case "--all", "--no-respawn": // These are decided below.
		case "--cell", "--cursor", "--activity-marker", "--tmux-session": // --all refuses these.
		default:
			kept = append(kept, flag)
		}
	}
	flags := []string{every, "--all"}
	if !arm && !isArmedForAll(old) {
		flags = append(flags, "--no-respawn")
	}
	return append(flags, kept...)
}

// isArmedForAll reports whether the operator has allowed a job to respawn any cell.
func isArmedForAll(job service.Job) bool { return job.Armed() && !job.NamesCells() }
