package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// Relaunch is a launch that has been rehearsed.
type Relaunch struct {
	launch.Plan
	Unfinished rule.Unfinished

	order Order
}

// Order says how a client is to be started. The zero value is the watchdog's own.
type Order struct {
	// ByHand starts no turn but with Prompt, whatever was lost.
	ByHand       bool
	Prompt       string
	Fresh, Force bool
}

func (o *Cell) request(order Order) (launch.Request, error) {
	c := o.client
	r := launch.Request{
		Launch: c.Launch, Role: o.Cell.Role, Dir: o.Cell.Dir, ConfigDir: c.Conversation.ConfigDir, Prompt: order.Prompt,
		Command: o.spec.Command, RespawnCmd: o.Commands.Respawn, FallbackRole: o.Cell.File == "", Live: o.seen.Presence == rule.Live,
		// A cell that has never run has no self to differ from.
		Force:   order.Force || len(c.Launch.Program) == 0 && !c.Known(),
		Environ: o.Environ, ScriptPath: store.ScriptPath(o.Env, o.Cell.Role), Deadline: o.Deadline,
	}
	if r.Variables = o.Variables(rule.Dead); r.Live {
		r.Variables = o.Variables(rule.Stalled)
	}
	if order.Fresh || c.Conversation.ID == "" {
		return r, nil
	}
	resumable, err := o.seen.Turn.Fault == "", error(nil)
	if !resumable {
		resumable, err = claude.Resumable(c.Conversation.ConfigDir, c.Conversation.ID)
	}
	if resumable {
		r.SessionID = c.Conversation.ID
	} else if err == nil && !o.newest(func(e hooks.Entry) bool { return e.SessionID == c.Conversation.ID }).Time.IsZero() {
		err = errors.New(o.seen.Turn.Fault + ", though it has had a turn")
	}
	if err == nil {
		return r, nil
	}
	wayOut := "swarph start " + string(r.Role) + " --fresh"
	if r.Live {
		wayOut = "swarph stop " + string(r.Role) + " --force && " + wayOut
	}
	return r, fmt.Errorf("its conversation cannot be read: %w. To start a new one: %s", err, wayOut)
}

// checkLaunch makes the checks that run no program, for the watchdog that is running.
func (o *Cell) checkLaunch() string {
	r, err := o.request(Order{})
	if o.Watched && o.record.Watch.RespawnCmd {
		r.RespawnCmd = cmp.Or(r.RespawnCmd, "the running watchdog's")
	}
	if err == nil {
		err = launch.Check(r)
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func (o *Cell) rehearse(ctx context.Context) rule.Rehearsal {
	if _, err := o.Rehearse(ctx, Order{}); err != nil {
		return rule.Rehearsal{Read: true, Refusal: err.Error()}
	}
	return rule.Rehearsal{Read: true}
}

// Rehearse works out how to start the cell's client, and starts nothing.
func (o *Cell) Rehearse(ctx context.Context, order Order) (plan Relaunch, err error) {
	if o.rehearsed != nil && order == o.rehearsed.order {
		return *o.rehearsed, nil
	}
	r, err := o.request(order)
	if err != nil {
		return plan, err
	}
	// A conversation that starts afresh has nothing to carry on with.
	if !order.ByHand && r.SessionID != "" {
		plan.Unfinished = o.unfinished()
		r.Prompt = plan.Unfinished.Prompt()
		if queued := claude.Undelivered(r.ConfigDir, r.SessionID); len(queued) > 0 && r.Prompt != "" {
			r.Prompt += fmt.Sprintf("\n\nThese messages were queued and never reached you:\n\n%.16000s", strings.Join(queued, "\n\n"))
		}
	}
	if plan.Plan, err = launch.Prepare(ctx, r); err == nil {
		plan.order, o.rehearsed = order, &plan
	}
	return plan, err
}

// unfinished is what ends, or has ended, with the client.
func (o *Cell) unfinished() (u rule.Unfinished) {
	if begun := o.record.Respawn; begun.Begun && begun.Unfinished.Any() && !o.seen.CameAndWent && !o.cameUp() {
		return begun.Unfinished
	}
	turn, status := o.seen.Turn, rule.Status(o.session.Status)
	if u.Turn = !turn.Over && turn.Moved.After(o.born()); status != "" {
		u.Turn = !status.AtRest()
	}
	if u.Turn {
		u.Tool = turn.Open.Name
	}
	left, _ := claude.ReadUnfinished(o.transcript, o.born()) // What cannot be read cannot be told.
	for _, task := range left.Tasks[max(len(left.Tasks)-20, 0):] {
		u.Tasks = append(u.Tasks, rule.Excerpt(task, 80))
	}
	if u.Tasks == nil && status == rule.StatusShell {
		u.Tasks = []string{"a background command"}
	}
	scheduled := o.newest(endsTurn).ScheduledWakeUps
	u.WakeUp = !left.WakeUp.IsZero() || scheduled != nil && *scheduled > 0
	return u
}

// cameUp reports that the live client is a respawn's, and has had a response.
func (o *Cell) cameUp() bool {
	return o.client.Process.ProcessID != o.record.Respawn.Old && o.seen.Turn.Responded.After(o.born())
}
