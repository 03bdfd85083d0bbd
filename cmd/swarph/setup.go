package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/internal/watchdog/spec"
)

// setup is one run of "swarph setup".
type setup struct {
	*call
	planFlags
	armRespawn bool
}

func (c *call) setupCommand() *node {
	s := &setup{call: c}
	arm := switchFlag("arm-respawn", "let the watchdog replace a dead or hung client", &s.armRespawn)
	return &node{
		Command: cli.Command{
			Name:   "setup",
			Usage:  "protect the running sessions, and every one that you start from now on",
			Flags:  append(s.flags(), arm),
			Action: func(ctx *cli.Context) error { return s.run(ctx.Context) },
		},
		about: "Installs the hooks, adopts the running sessions, turns on adopt, offers notices and starts the\n" +
			"watchdog as a service. It shows the plan, asks once, and can be run again. It restarts no session.\n" +
			"It ends with doctor's verdict, and exits 1 if that finds a cell unprotected or if a step failed.",
		example: "swarph setup\nswarph setup --arm-respawn --yes",
	}
}

func (s *setup) run(ctx context.Context) error {
	if err := s.needHome(); err != nil {
		return err
	}
	if s.config.Fault != nil {
		return errors.New("setup needs a good config.yaml; nothing was written")
	}
	steps := []step{
		{"Hooks", s.bindHooks},
		{"Sessions", s.adoptNowAndLater},
		{"Notices", s.setUpNotices},
		{"Watchdog", s.startWatchdog},
	}
	// With --yes there is nobody to read a plan, and each step says what it did.
	if s.dryRun || !s.yes {
		err := s.runSteps(ctx, steps, true)
		if s.dryRun {
			s.say("Dry run: nothing was written.")
			return err
		}
		if err := s.ask(); err != nil {
			return err
		}
	}
	err := s.runSteps(ctx, steps, false)
	s.say("== Verdict")
	if verdict := s.doctorVerdict(ctx); !errors.Is(verdict, exitOK) {
		return verdict
	}
	return err
}

// ask is the one question. A plain yes never arms respawn.
func (s *setup) ask() error {
	if err := s.needTerminal(); err != nil {
		return err
	}
	if s.armed() {
		return s.confirm("Go ahead?")
	}
	fmt.Fprint(s.stderr, `Go ahead? Answer "arm" to allow respawns as well. [y/arm/N] `)
	switch strings.ToLower(s.readLine()) {
	case "arm":
		s.armRespawn = true
	case "y", "yes":
	default:
		return errNotConfirmed
	}
	s.say("")
	return nil
}

// armed reports whether the service that setup leaves may respawn.
func (s *setup) armed() bool {
	job, _ := s.serviceManager().Job()
	return s.armRespawn || isArmedForAll(job)
}

func (s *setup) bindHooks(ctx context.Context, dryRun bool) error {
	err := s.bindBundles(ctx, dryRun)
	if dryRun && err == nil {
		s.say("To see the diff: swarph hooks install activity-marker session-events --dry-run")
	}
	return err
}

func (s *setup) adoptNowAndLater(ctx context.Context, dryRun bool) error {
	path := s.short(spec.ConfigPath(s.env))
	if s.config.RefusesAdopt {
		s.say(`%s says "adopt: false", so no session is adopted. To adopt those that run now: swarph adopt`, path)
		return nil
	}
	adoptErr := s.adoptRunning(ctx, dryRun)
	const effect = "so that the watchdog adopts each new session in tmux"
	switch {
	case s.config.Adopt:
		s.say(`%s already says "adopt: true", %s.`, path, effect)
	case dryRun:
		s.say(`Would add "adopt: true" to %s, %s.`, path, effect)
	default:
		if err := spec.TurnOnAdopt(s.env); err != nil {
			return errors.Join(adoptErr, err)
		}
		s.config = spec.ReadConfig(s.env)
		s.say(`Added "adopt: true" to %s, %s.`, path, effect)
	}
	return adoptErr
}

func (s *setup) startWatchdog(ctx context.Context, dryRun bool) error {
	if err := s.setUpService(ctx, s.armRespawn, dryRun); err != nil {
		return err
	}
	state := s.serviceManager().State(ctx, s.environ)
	switch {
	case state.Reachable && s.armed():
		s.say("Respawn is armed: a dead or hung client is replaced, on the same conversation.")
	case state.Reachable:
		s.say("Respawn is not armed: the watchdog pings and interrupts a hung client, but replaces none.")
		s.say("To arm it: swarph setup --arm-respawn")
	case !state.Installed && !s.armRespawn:
		s.say("With that line no client is replaced. For a line that respawns: swarph setup --arm-respawn")
	}
	return nil
}
