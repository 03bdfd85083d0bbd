package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/notify"
	"swarph/internal/watchdog"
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
	// toldFault is the fault in config.yaml that the operator has had a notice of.
	toldFault string
}

func (c *call) newWatch(f *watchdogFlags, isSet func(string) bool) *watch {
	return &watch{call: c, flags: f, isSet: isSet, printer: c.newResultPrinter(f), config: c.config, lastRead: c.config}
}

func (w *watch) once(ctx context.Context) error {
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
	upgrade := w.call.newUpgrade()
	for ticks := time.Tick(w.flags.Every); ctx.Err() == nil; {
		w.followConfig(ctx)
		// A new process would not have the last good config.yaml.
		if w.lastRead.Fault == nil {
			upgrade.follow(ctx)
		}
		dog, roles, err := w.prepare(ctx)
		w.printer.trouble("cells", err)
		results := dog.Check(ctx, roles)
		if ctx.Err() == nil {
			w.printer.trouble("output", w.printer.print(results))
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	return w.explainEnd(ctx)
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
		dog.Defaults.Command = ""
	}
	if w.isSet("pending-cmd") {
		dog.Defaults.PendingCmd = ""
	}
	dog.Commands.Notify = w.sender().Command
	return &dog
}

func (w *watch) sender() notify.Sender {
	sender := w.call.sender(w.config, w.flags.notifyCmd)
	sender.Deadline = w.flags.Deadline
	return sender
}

// tell sends a notice about the watchdog itself. A dry run sends none.
func (w *watch) tell(ctx context.Context, kind, text string) (arrived bool, err error) {
	if w.flags.DryRun {
		return false, nil
	}
	return w.sender().Send(ctx, notify.Notice{Kind: kind, Text: text})
}

// followConfig takes up a changed config.yaml. If the file has gone bad, the last good one
// stays in force, and the operator gets one notice.
func (w *watch) followConfig(ctx context.Context) {
	read, settled := w.readSettledConfig()
	if !settled {
		return
	}
	changed := !sameConfig(read, w.lastRead)
	w.lastRead = read
	if read.Fault == nil {
		if changed {
			w.printer.note("%s has changed; going on with its new settings.", spec.ConfigPath(w.call.env))
		}
		w.config, w.toldFault = read, ""
		return
	}

	consequence := "The watchdog goes on with the settings that it had"
	if w.config.Fault != nil {
		w.config = read // It may give a way to notify that the earlier one did not.
		consequence = "The watchdog leaves every cell alone"
	}
	text := fmt.Sprintf("%v. %s until the file is mended.", read.Fault, consequence)
	if changed {
		w.printer.note("%s", text)
	}
	if w.toldFault != read.Fault.Error() {
		arrived, err := w.tell(ctx, "bad-config", text)
		w.printer.trouble("notice", err)
		if arrived {
			w.toldFault = read.Fault.Error()
		}
	}
}

// readSettledConfig trusts a change only once it has lasted for a moment. While an editor
// saves the file, it is missing or empty, and that must not lift a "respawn: false".
func (w *watch) readSettledConfig() (config spec.Config, settled bool) {
	const saveTime = 500 * time.Millisecond
	config = spec.ReadConfig(w.call.env)
	if sameConfig(config, w.lastRead) {
		return config, true
	}
	time.Sleep(saveTime)
	return config, sameConfig(config, spec.ReadConfig(w.call.env))
}

func sameConfig(a, b spec.Config) bool { return reflect.DeepEqual(a, b) }
