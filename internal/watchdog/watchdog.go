// Package watchdog recovers hung and dead cells, and never disturbs a working one.
//
// It is the pass, and the operator's commands, which take the same path. Data goes
// one way: probe gathers evidence, rule decides, remedy acts, store remembers.
// What cannot be read is unknown, and unknown means no action. An action that
// cannot be recorded is not taken.
package watchdog

import (
	"time"

	"swarph/hooks"
	"swarph/internal/notify"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// DefaultDeadline bounds each probe and each of the operator's commands.
const DefaultDeadline = 20 * time.Second

// Watchdog watches cells from one environment.
type Watchdog struct {
	Machine  probe.Machine
	Policy   rule.Policy
	Commands Commands
	Notifier notify.Sender
	// Version is the release of swarph that is running.
	Version string

	// Every is the interval of a watchdog that keeps running.
	Every time.Duration
	// ByHand is set for a single pass that a person makes at a terminal.
	ByHand bool
	// DryRun decides and remembers the cell's session, but takes and records no action.
	DryRun bool

	// All is set when a command's cells were chosen with --all, and not by name.
	All bool
	// FollowWatchdog has everything but a pass judge a cell by the policy of the watchdog
	// that watches it, so that the answer is the same whoever asks.
	FollowWatchdog bool
	// CheckCredentials has Status rehearse each cell's launch, which runs the login shell.
	CheckCredentials bool
	// Warn, if it is set, is told what a forced start overrides.
	Warn func(error)

	// These outlast a pass, and are shared by the copies of a Watchdog.
	turns      *turns
	unrecorded *unrecordedCells
	launches   *launch.Memory

	// simulated takes the place of this computer in the simulation.
	simulated host
}

// New returns a watchdog with the default policy.
func New(env hooks.Env, environ []string) *Watchdog {
	machine := probe.Machine{Env: env, Environ: environ, Deadline: DefaultDeadline, Hung: &parallel.Stragglers{}}
	return &Watchdog{
		Machine:        machine,
		Policy:         rule.DefaultPolicy(),
		FollowWatchdog: true,
		turns:          &turns{},
		unrecorded:     &unrecordedCells{},
		launches:       &launch.Memory{},
	}
}
