package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/command"
	"swarph/internal/message"
	"swarph/internal/service"
)

func (c *call) serviceManager() service.Manager {
	if runtime.GOOS == "darwin" {
		return service.Launchd(c.env.Home(), os.Getuid())
	}
	return service.Systemd(c.env.ConfigHome())
}

// serviceJob is this command line as a service runs it: from no directory in
// particular, with the variables that say where things are.
func (c *call) serviceJob(ctx *cli.Context, f *watchdogFlags, roles []cellyaml.Role) (service.Job, error) {
	binary, err := c.lastingBinary()
	job := service.Job{Args: []string{binary, "watchdog", "--every=" + duration{value: new(cmp.Or(f.Every, time.Minute))}.String()}}
	if f.all {
		job.Args, roles = append(job.Args, "--all"), nil
	}
	for _, role := range roles {
		job.Args = append(job.Args, "--cell="+string(role))
	}
	if !f.armRespawn {
		job.Args = append(job.Args, "--no-respawn")
	}
	for _, flag := range f.settings() {
		if name := flag.Names()[0]; ctx.IsSet(name) {
			job.Args = append(job.Args, "--"+name+"="+ctx.String(name))
		}
	}

	dirs := slices.DeleteFunc(filepath.SplitList(c.env("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	job.Env = []string{"PATH=" + cmp.Or(strings.Join(dirs, ":"), "/usr/bin:/bin")}
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR"} {
		if value := c.env(name); value != "" {
			job.Env = append(job.Env, name+"="+value)
		}
	}
	return job, err
}

func (c *call) installService(ctx *cli.Context, f *watchdogFlags, roles []cellyaml.Role) error {
	if f.armRespawn && f.Policy.NoRespawn {
		return errors.New("give --arm-respawn or --no-respawn, not both")
	}
	manager := c.serviceManager()
	job, jobErr := c.serviceJob(ctx, f, roles)
	text, renderErr := manager.Render(job)
	_, foreignErr := manager.Installed()
	if err := cmp.Or(jobErr, renderErr, foreignErr); err != nil {
		return err
	}
	if f.DryRun {
		fmt.Fprint(c.stdout, message.Text(text))
		fmt.Fprintf(c.stderr, "Dry run: %s was not written.\n", message.Line(manager.Path))
		return nil
	}
	started, err := c.told(manager.Install(ctx.Context, text, c.environ), "started")
	if err != nil {
		return err
	}
	c.say("Wrote %s, which runs: %s", manager.Path, command.Join(job.Args...))
	if started {
		c.say("The service is running.")
	}
	if !f.armRespawn {
		c.say("It wakes, pings and interrupts, but is not armed. To let it respawn, run this again with --arm-respawn.")
	}
	if len(roles) == 0 {
		c.report(message.WithHint(errors.New("warning: no cell is registered, so it has nothing to watch yet"), howToRegister))
	}
	if runtime.GOOS == "linux" {
		c.say("To keep it running while you are logged out: loginctl enable-linger")
	}
	return nil
}

func (c *call) uninstallService(ctx context.Context, f *watchdogFlags) error {
	manager := c.serviceManager()
	installed, err := manager.Installed()
	switch err = cmp.Or(c.needHome(), err); {
	case err != nil:
	case f.installService:
		err = errors.New("give --install-service or --uninstall-service, not both")
	case !installed:
		c.say("There is no %s; nothing to change.", manager.Path)
	case f.DryRun:
		c.say("Dry run: the service would be stopped, and %s removed.", manager.Path)
	default:
		if _, err = c.told(manager.Uninstall(ctx, c.environ), "stopped"); err == nil {
			c.say("Removed %s. The cells go on running.", manager.Path)
		}
	}
	return err
}

// told turns a manager that could not be reached into a warning: over ssh or in
// an image build there often is none, and the file is still what was asked for.
func (c *call) told(err error, what string) (bool, error) {
	unreached, ok := errors.AsType[service.ManagerError](err)
	if ok {
		c.report(message.WithHint(fmt.Errorf("warning: the service was not %s: %w", what, unreached), "run: "+unreached.Steps))
		return false, nil
	}
	return err == nil, err
}
