package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/internal/command"
	"swarph/internal/doctor"
	"swarph/internal/message"
	"swarph/internal/service"
	"swarph/internal/watchdog"
)

func (c *call) serviceManager() service.Manager {
	if runtime.GOOS == "darwin" {
		return service.Launchd(c.env.Home(), os.Getuid())
	}
	return service.Systemd(c.env.ConfigHome())
}

// installService is "swarph watchdog --install-service".
func (c *call) installService(ctx *cli.Context, f *watchdogFlags, roles []cellyaml.Role) error {
	if f.armRespawn && f.Policy.NoRespawn {
		return errors.New("give --arm-respawn or --no-respawn, not both")
	}
	job, err := c.serviceJob(serviceFlags(ctx, f, roles))
	if err != nil {
		return err
	}
	manager := c.serviceManager()
	text, err := manager.Render(job)
	if err != nil {
		return err
	}
	losses, err := serviceLosses(manager, job)
	if err != nil {
		return err
	}
	for _, loss := range losses {
		fmt.Fprintln(c.stderr, message.Line(loss))
	}
	if f.DryRun {
		fmt.Fprint(c.stdout, message.Text(text))
		fmt.Fprintf(c.stderr, "Dry run: %s was not written.\n", message.Line(manager.Path))
		return nil
	}
	if len(losses) > 0 && !ctx.Bool("yes") {
		if err := c.confirmServiceLosses(); err != nil {
			return err
		}
	}
	c.warnOfOtherWatchdog(ctx.Context)
	if err := c.startService(ctx.Context, job, text); err != nil {
		return err
	}
	if !f.armRespawn {
		c.say("It wakes, pings and interrupts, but is not armed. To let it respawn, run this again with --arm-respawn.")
	}
	if len(roles) == 0 {
		warning := errors.New("warning: no cell is registered, so it has nothing to watch yet")
		c.report(message.WithHint(warning, howToRegister))
	}
	c.turnOnLingering(ctx.Context, false)
	return nil
}

// serviceLosses says, a sentence each, what the installed service has that a new job lacks.
func serviceLosses(manager service.Manager, job service.Job) ([]string, error) {
	old, err := manager.Job()
	if errors.Is(err, service.ErrEdited) {
		return []string{"This would drop the changes that were made by hand to " + manager.Path + "."}, nil
	}
	var losses []string
	for _, setting := range slices.Concat(job.Dropped(old), job.DroppedEnv(old)) {
		losses = append(losses, "This would drop what the service has now: "+command.Word(setting))
	}
	return losses, err
}

func (c *call) confirmServiceLosses() error {
	if isTerminal(c.stdin) {
		return c.confirm("Install it all the same?")
	}
	err := errors.New("the service would lose what is listed above; nothing was written")
	return message.WithHint(err, "give those again to keep them, or --yes to drop them")
}

// setUpService is the service's part of "swarph setup". It keeps the flags of an
// installed service, but lets no permission for some cells spread to the others.
func (c *call) setUpService(ctx context.Context, armRespawn, dryRun bool) error {
	manager := c.serviceManager()
	old, err := manager.Job()
	if errors.Is(err, service.ErrEdited) {
		return message.WithHint(err, `to replace it: swarph watchdog --install-service --all`)
	}
	if err != nil {
		return err
	}
	job, err := c.serviceJob(flagsForAllCells(old, armRespawn))
	if err != nil {
		return err
	}
	job.Env = append(job.Env, job.DroppedEnv(old)...)

	state := manager.State(ctx, c.environ)
	if !state.Reachable {
		c.sayNoManager(job, state)
		return nil
	}
	if err := old.CheckForAllCells(); err != nil {
		return err
	}
	if err := c.checkNoOtherWatchdog(ctx, state.PID); err != nil {
		return err
	}
	text, err := manager.Render(job)
	if err != nil {
		return err
	}
	if old.NamesCells() {
		c.sayWidening(old, job)
	}
	installed, _ := manager.Text()
	switch {
	case text == installed && state.Running && state.Enabled:
		c.say("The service is already running: %s", command.Join(job.Args...))
	case dryRun:
		c.say("Would write %s, and start: %s", c.short(manager.Path), command.Join(job.Args...))
		c.sayPaneDropIn("Would write")
	default:
		if err := c.startService(ctx, job, text); err != nil {
			return err
		}
	}
	c.turnOnLingering(ctx, dryRun)
	return nil
}

// checkNoOtherWatchdog is an error while a watchdog that is not the service is running. That one is
// the operator's to end. A cron line cannot be seen, so a single pass gets only a reminder.
func (c *call) checkNoOtherWatchdog(ctx context.Context, servicePID int) error {
	if pid := doctor.OtherWatchdog(c.env.Home(), servicePID); pid != 0 {
		err := fmt.Errorf("a watchdog that is not the service is still running (pid %d)", pid)
		return message.WithHint(err, fmt.Sprintf("to end it: kill %d", pid))
	}
	reports, _ := c.newWatchdog().Status(ctx) // What cannot be read shows no watchdog.
	mayBeCron := func(r watchdog.Report) bool { return r.Watched && r.Watch.Every == 0 }
	if slices.ContainsFunc(reports, mayBeCron) {
		c.say(`A watchdog has made a single pass lately. If cron runs it, remove its line with "crontab -e".`)
	}
	return nil
}

// warnOfOtherWatchdog is for "--install-service", whose cells may be apart from that watchdog's.
func (c *call) warnOfOtherWatchdog(ctx context.Context) {
	state := c.serviceManager().State(ctx, c.environ)
	if !state.Reachable {
		return // The service's own pid is not known.
	}
	if err := c.checkNoOtherWatchdog(ctx, state.PID); err != nil {
		c.report(fmt.Errorf("warning: %w", err))
	}
}

// sayWidening says what changes when a service for some cells becomes one for all.
func (c *call) sayWidening(old, job service.Job) {
	if job.Armed() {
		c.say("The service has watched only the cells that it names. From now on it may respawn every cell.")
	} else {
		c.say("The service has watched only the cells that it names. From now on it watches every cell.")
	}
	for _, flag := range job.Dropped(old) {
		c.say("The service loses %s, which was only for those cells.", command.Word(flag))
	}
}

func (c *call) sayNoManager(job service.Job, state service.State) {
	if state.Installed {
		c.say("The service is installed, but its manager cannot be reached from this shell, so it is left as it is.")
		return
	}
	c.say(`No service manager can be reached. To have cron run the watchdog, add this line with "crontab -e":`)
	c.say("  %s", job.CronLine())
}

// startService writes the service's file and starts it, or starts it again.
func (c *call) startService(ctx context.Context, job service.Job, text string) error {
	manager := c.serviceManager()
	installErr := manager.Install(ctx, text, c.environ)
	if err := c.warnOfManager(installErr, "started"); err != nil {
		return err
	}
	c.say("Wrote %s, which runs: %s", c.short(manager.Path), command.Join(job.Args...))
	c.sayPaneDropIn("Wrote")
	if installErr == nil {
		c.say("The service is running.")
	}
	return nil
}

func (c *call) sayPaneDropIn(verb string) {
	path := c.serviceManager().PaneDropIn
	if path != "" {
		c.say("%s %s, so that a tool that runs out of memory does not take its pane with it.", verb, c.short(path))
	}
}

// turnOnLingering sees to it that the service outlives a logout and starts at boot.
func (c *call) turnOnLingering(ctx context.Context, dryRun bool) {
	if c.serviceManager().State(ctx, c.environ).Lingering != service.LingerOff {
		return
	}
	const purpose = "so that the service and its cells outlive a logout, and start at boot"
	if dryRun {
		c.say("Would turn on lingering, %s.", purpose)
		return
	}
	if err := service.Linger(ctx, c.environ); err != nil {
		err = fmt.Errorf("warning: lingering is off, so a logout would end the service and its cells: %w", err)
		c.report(message.WithHint(err, "run: "+service.LingerCommandAsRoot))
		return
	}
	c.say("Turned on lingering, %s.", purpose)
}

// uninstallService is "swarph watchdog --uninstall-service".
func (c *call) uninstallService(ctx context.Context, f *watchdogFlags) error {
	if f.installService {
		return errors.New("give --install-service or --uninstall-service, not both")
	}
	return c.removeService(ctx, f.DryRun)
}

// removeService stops the service and removes its files. Lingering stays on, since
// the cells that the service started would end at the next logout without it.
func (c *call) removeService(ctx context.Context, dryRun bool) error {
	if err := c.needHome(); err != nil {
		return err
	}
	manager := c.serviceManager()
	job, _ := manager.Job() // A file that was edited by hand gives none.
	installed, err := manager.Installed()
	switch {
	case err != nil:
		return err
	case !installed:
		c.say("There is no %s; nothing to change.", manager.Path)
		return nil
	case dryRun:
		c.say("Would stop the service, and remove %s.", manager.Path)
		c.sayLostJob(job)
		return nil
	}
	if err := c.warnOfManager(manager.Uninstall(ctx, c.environ), "stopped"); err != nil {
		return err
	}
	c.say("Removed %s. The cells go on running.", manager.Path)
	c.sayLostJob(job)
	if manager.State(ctx, c.environ).Lingering == service.LingerOn {
		c.say("Lingering stays on, so that the cells outlive a logout. To turn it off: loginctl disable-linger")
	}
	return nil
}

// sayLostJob gives the command line of a service that is being removed, since no other file has it.
func (c *call) sayLostJob(job service.Job) {
	if len(job.Args) == 0 {
		return
	}
	again := append([]string{"swarph", "watchdog", "--install-service"}, job.Flags()...)
	if job.Armed() {
		again = append(again, "--arm-respawn")
	}
	c.say("The service's command line goes with it: %s", command.Join(job.Args...))
	c.say("To have the same service again: %s", command.Join(again...))
}

// warnOfManager turns a manager that could not be reached into a warning, and returns any
// other error. In an image build there is no manager, and the file is still what was asked for.
func (c *call) warnOfManager(err error, notDone string) error {
	unreached, ok := errors.AsType[service.ManagerError](err)
	if !ok {
		return err
	}
	warning := fmt.Errorf("warning: the service was not %s: %w", notDone, unreached)
	c.report(message.WithHint(warning, "run: "+unreached.Steps))
	return nil
}
