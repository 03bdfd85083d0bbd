package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/notify"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// watch is one run of "swarph watchdog", for one pass or for many.
type watch struct {
	call  *call
	flags *watchdogFlags
	// isSet reports whether a flag was given.
	isSet   func(name string) bool
	printer *resultPrinter

	// config is in force. It is the last good config.yaml, if this run has seen one.
	config spec.Config
	// lastRead is config.yaml as it was last read, good or bad.
	lastRead spec.Config
	// toldTrouble is the last notice of a bad config.yaml that arrived.
	toldTrouble string
	// lastNotice is the last notice about the watchdog itself, and lastFailure is why it failed.
	lastNotice  rule.Message
	lastFailure string
}

func (c *call) newWatch(f *watchdogFlags, isSet func(string) bool) *watch {
	return &watch{call: c, flags: f, isSet: isSet, printer: c.newResultPrinter(f), config: c.config, lastRead: c.config}
}

// once makes a single pass, and returns its exit code.
func (w *watch) once(ctx context.Context) error {
	w.flags.ByHand = isTerminal(w.call.stdin) || isTerminal(w.call.stdout)
	dog, roles, err := w.prepare(ctx)
	if err != nil {
		return err
	}
	if len(roles) == 0 && !w.config.Adopt {
		return errNoCells()
	}
	results := dog.Check(ctx, roles)
	if err := w.printer.print(results); err != nil {
		return err
	}
	outcome := watchdog.Worst(results)
	if w.config.Fault != nil {
		outcome = max(outcome, watchdog.CouldNotAct)
	}
	return exitCode(outcome)
}

// keepRunning makes passes until ctx ends. No error ends it, not even one in printing.
func (w *watch) keepRunning(ctx context.Context) error {
	stopWatchingServers := w.watchTmuxServers(ctx)
	upgrade := w.call.newUpgrade()
	ticks := time.Tick(w.flags.Every)
	for ctx.Err() == nil {
		w.followConfig()
		// An upgrade waits for a good config.yaml, since the new process would not have the last one.
		if w.lastRead.Fault == nil && upgrade.isReady(ctx) {
			w.finishTurns(ctx)
			stopWatchingServers()
			upgrade.follow(ctx)
			stopWatchingServers = w.watchTmuxServers(ctx) // The upgrade has failed.
		}
		dog, roles, err := w.prepare(ctx)
		w.printer.trouble("cells", err)
		results := dog.Check(ctx, roles)
		// If every cell's turn is still under way, an empty list would say that there are no cells.
		if len(results) > 0 || len(roles) == 0 {
			w.print(ctx, results)
		}
		w.tellOfBadConfig(ctx)
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	w.finishTurns(ctx)
	stopWatchingServers()
	return w.explainEnd(ctx)
}

// watchTmuxServers has the passes watch for a crash of each cell's tmux server. Call stop
// before the process ends or is replaced, or the tmux commands that do so stay behind.
func (w *watch) watchTmuxServers(ctx context.Context) (stop func()) {
	const timeToKillThem = 200 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	w.flags.Machine.WatchTmuxServers(ctx)
	return func() {
		cancel()
		time.Sleep(timeToKillThem)
	}
}

// finishTurns waits for the cells that are still being acted on from an earlier pass.
func (w *watch) finishTurns(ctx context.Context) {
	if late := w.flags.Wait(); len(late) > 0 {
		w.print(ctx, late)
	}
}

// print prints the results of a watchdog that keeps running. Once it has been asked to end,
// a look may have been cut short, so only the actions that it saw through are printed.
func (w *watch) print(ctx context.Context, results []watchdog.Result) {
	if ctx.Err() != nil {
		results = slices.DeleteFunc(results, func(r watchdog.Result) bool { return r.Action == "" })
		if len(results) == 0 {
			return
		}
	}
	w.printer.trouble("output", w.printer.print(results))
}

// explainEnd is an error if nobody meant to end the watchdog. Its terminal is gone by
// then, so only a notice can reach the operator.
func (w *watch) explainEnd(ctx context.Context) error {
	if !errors.Is(context.Cause(ctx), errHangup) {
		return nil
	}
	const remedy = "To keep one running: swarph setup"
	_, err := w.tell(context.WithoutCancel(ctx), "watchdog-ended", "swarph: "+errHangup.Error()+". "+remedy)
	return errors.Join(message.WithHint(errHangup, remedy), err)
}

// prepare returns the watchdog and the cells for the next pass.
func (w *watch) prepare(ctx context.Context) (*watchdog.Watchdog, []cellyaml.Role, error) {
	dog := w.watchdog()
	if w.flags.all {
		w.printer.trouble("adoption", adopt.BeforePass(ctx, dog, w.config.Adopt))
	}
	roles, err := w.call.chosenCells(w.flags)
	return dog, roles, err
}

// watchdog joins the flags with the config.yaml that is in force. A flag beats the file.
func (w *watch) watchdog() *watchdog.Watchdog {
	given := w.flags.Watchdog
	dog := *given
	w.call.applyConfig(&dog, w.config)
	if w.isSet("threshold") {
		dog.Policy.Threshold = given.Policy.Threshold
	}
	if w.isSet("cycle") {
		dog.Policy.Cycle = given.Policy.Cycle
	}
	if w.isSet("tool-ceiling") {
		dog.Policy.ToolCeiling = given.Policy.ToolCeiling
	}
	if w.isSet("tool-limit") {
		dog.Policy.ToolLimit = given.Policy.ToolLimit
	}
	if w.isSet("respawn-cmd") {
		dog.Machine.Defaults.Command = ""
	}
	if w.isSet("pending-cmd") {
		dog.Machine.Defaults.PendingCmd = ""
	}
	dog.Notifier = w.sender()
	return &dog
}

func (w *watch) sender() notify.Sender {
	sender := w.call.sender(w.config, w.flags.notifyCmd)
	sender.Deadline = w.flags.Machine.Deadline
	return sender
}

// tell logs and sends a notice about the watchdog itself. A dry run does neither.
func (w *watch) tell(ctx context.Context, kind rule.Notice, text string) (arrived bool, err error) {
	if w.flags.DryRun {
		return false, nil
	}
	m := rule.Message{Notice: kind, Text: text}
	if m != w.lastNotice {
		w.lastFailure = ""
	}
	sent := w.watchdog().Announce(ctx, "", m, w.lastFailure)
	w.lastNotice = m
	w.lastFailure = sent.Failure
	if sent.Failure != "" {
		err = errors.New(sent.Failure)
	}
	return sent.Arrived, err
}

// followConfig takes up a changed config.yaml. If the file has gone bad, the last good one
// stays in force.
func (w *watch) followConfig() {
	read, changed := w.readChangedConfig()
	if !changed {
		return
	}
	w.lastRead = read
	// With no good file to keep, a newer bad one may at least give a way to notify.
	if read.Fault == nil || w.config.Fault != nil {
		w.config = read
	}
	if read.Fault != nil {
		w.printer.note("%s", w.configTrouble())
		return
	}
	w.toldTrouble = ""
	w.printer.note("%s has changed; going on with its new settings.", spec.ConfigPath(w.call.env))
}

// configTrouble says what is wrong with config.yaml, and what follows from that.
func (w *watch) configTrouble() string {
	consequence := "goes on with the settings that it had"
	if w.config.Fault != nil {
		consequence = "leaves every cell alone"
	}
	return fmt.Sprintf("Until config.yaml is mended, the watchdog %s. %v", consequence, w.lastRead.Fault)
}

// tellOfBadConfig sends one notice for each fault. It tries on each pass until that arrives.
func (w *watch) tellOfBadConfig(ctx context.Context) {
	if w.lastRead.Fault == nil || w.toldTrouble == w.configTrouble() {
		return
	}
	arrived, err := w.tell(ctx, "bad-config", w.configTrouble())
	w.printer.trouble("notice", err)
	if arrived {
		w.toldTrouble = w.configTrouble()
	}
}

// readChangedConfig trusts a change only once it has lasted for a moment. While an editor
// saves the file, it is missing or empty, and that must not lift a "respawn: false".
func (w *watch) readChangedConfig() (config spec.Config, changed bool) {
	const saveTime = 500 * time.Millisecond
	config = spec.ReadConfig(w.call.env)
	if reflect.DeepEqual(config, w.lastRead) {
		return config, false
	}
	time.Sleep(saveTime)
	return config, reflect.DeepEqual(config, spec.ReadConfig(w.call.env))
}
