package watchdog

import (
	"cmp"
	"context"
	"errors"

	"swarph/internal/proc"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// This file has every call that the watchdog makes into package launch.

// launchMemory is what a running watchdog keeps of its cells' launches, and never stores.
type launchMemory struct{}

// launchOrder says how a client is to be started.
type launchOrder struct {
	// conversation is the one to resume, or "" for a new one.
	conversation string
	// prompt starts a turn, unless it is "".
	prompt string
	// fresh is set when the operator asks for a new conversation.
	fresh bool
	force bool
}

// noteLaunch reads how the cell's client was started, if no look has yet.
func (c *realCell) noteLaunch(context.Context) error {
	was, client := c.record.Client, &c.seen.Observed.Client
	inPane := cmp.Or(client.Place.Viewer, client.Process.ProcessID)
	known := was.Process.Boot == c.Boot() && inPane == cmp.Or(was.Place.Viewer, was.Process.ProcessID)
	if known && client.Launch.Salt != "" || !c.Table().Has(proc.ID(inPane)) {
		return nil
	}
	dir := c.Identity.Cell.Dir
	if known {
		dir = client.Launch.Dir
	}
	noted, err := launch.Capture(inPane.PID, c.Table(), dir)
	if err == nil {
		client.Launch = noted
	}
	return err
}

func (c *realCell) request(order launchOrder) launch.Request {
	client, cell := c.seen.Observed.Client, c.Identity.Cell
	state := rule.Dead
	if c.seen.Presence == rule.Live {
		state = rule.Stalled
	}
	return launch.Request{
		Launch: client.Launch, Role: cell.Role, Dir: cell.Dir, ConfigDir: client.Conversation.ConfigDir,
		SessionID: order.conversation, Prompt: order.prompt,
		Command: cmp.Or(c.Settings.Command, c.dog.Defaults.Command), RespawnCmd: c.dog.Commands.Respawn, Variables: c.variables(state),
		FallbackRole: cell.File == "", Live: c.seen.Presence == rule.Live,
		// A cell that has never run has no self to differ from.
		Force:   order.force || len(client.Launch.Program) == 0 && !client.Known(),
		Environ: c.Environ, ScriptPath: store.ScriptPath(c.Env, cell.Role), Deadline: c.Deadline,
	}
}

// checkLaunch makes the checks that run no program, for the watchdog that is running.
func (c *realCell) checkLaunch() rule.Rehearsal {
	r := c.request(launchOrder{})
	if c.Watched && c.record.Watch.RespawnCmd {
		r.RespawnCmd = cmp.Or(r.RespawnCmd, "the running watchdog's")
	}
	return rule.Rehearsal{Refusal: refusalOf(launch.Check(r))}
}

// forecast says, for status and doctor, whether the watchdog that is running would bring
// the cell back as itself, after a crash and after a reboot. It starts no client.
func (c *realCell) forecast(ctx context.Context) rule.Rehearsal {
	if c.Watched && c.record.Watch.RespawnCmd {
		return c.checkLaunch()
	}
	_, refusal := c.rehearse(ctx, launchOrder{})
	return rule.Rehearsal{Read: true, Refusal: refusal}
}

// rehearse works out how this process would start the cell's client. It starts nothing.
func (c *realCell) rehearse(ctx context.Context, order launchOrder) (launch.Plan, rule.Refusal) {
	plan, err := launch.Prepare(ctx, c.request(order))
	return plan, refusalOf(err)
}

func refusalOf(err error) rule.Refusal {
	if refusal, ok := errors.AsType[*launch.Refusal](err); ok {
		return rule.Refusal{Cause: refusal.Cause, Advice: refusal.Remedy, Forcible: true}
	}
	if err != nil {
		return rule.Refusal{Cause: err.Error()}
	}
	return rule.Refusal{}
}
