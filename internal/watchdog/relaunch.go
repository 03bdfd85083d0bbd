package watchdog

import (
	"cmp"
	"context"
	"fmt"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
)

// startOrder is what is asked of a new client.
type startOrder struct {
	// action is Respawn, Restart or Start. Only Start leaves unfinished work unmentioned.
	action       rule.Action
	prompt       string
	fresh, force bool
}

// noteSuccession follows a conversation from a client that has died to whichever comes next.
func (c *cell) noteSuccession(earlier rule.Client) {
	respawn := c.record.Respawn
	client := c.record.Client.Process.ProcessID
	cannotTell := len(c.seen.Faults) > 0 || c.seen.OnlyGuests
	lossIsNoted := respawn.Phase != rule.PhaseNone && client == respawn.Old
	if cannotTell || lossIsNoted {
		return
	}
	startedByAnother := c.seen.HasOwnSession() && c.seen.Observed.OwnPane.PID == 0
	switch {
	case respawn.InProgress() && startedByAnother:
		c.record.Apply(rule.Overtaken{})
	case respawn.InProgress():
		return
	case c.seen.Predecessor.Died():
		c.notePredecessor(earlier)
	case c.seen.Predecessor.StaysDown():
		c.record.Apply(rule.LossSettled{})
	}

	isNew := c.seen.HasOwnSession() && client != earlier.Process.ProcessID
	if isNew && c.record.Respawn.Phase == rule.PhaseLost {
		c.record.Apply(rule.SuccessorDiffers(c.seen.ChangedVariables))
	}
	if c.seen.Presence == rule.Lost && c.record.Want == rule.Up {
		conversation, _ := c.conversation()
		c.record.Apply(rule.ClientLost(c.loss(conversation)))
	}
}

// notePredecessor records the loss of a client that died, and was followed by another, between two looks.
func (c *cell) notePredecessor(earlier rule.Client) {
	known := c.record.Respawn
	conversation, left := c.found.LeftBy(earlier)
	addsNothing := conversation == "" || conversation == known.Conversation && !left.Any()
	if known.Phase != rule.PhaseNone && (known.Old == earlier.Process.ProcessID || addsNothing) {
		return
	}
	c.record.Apply(rule.ClientLost{
		Client:       earlier.Process.ProcessID,
		Conversation: conversation,
		Resume:       c.resumeCommand(earlier.Conversation.ConfigDir, conversation, left),
		Unfinished:   left,
	})
}

// conversation is the one that a new client would resume, or "" if it has had no turn.
func (c *cell) conversation() (string, rule.Refusal) {
	id, err := c.found.Resumable()
	if err == nil {
		// A blank conversation that came up in the old one's place is no loss.
		return cmp.Or(id, c.record.Respawn.Conversation), rule.Refusal{}
	}
	fresh := fmt.Sprintf("swarph start %s --fresh", c.role)
	if c.seen.Presence == rule.Live {
		fresh = fmt.Sprintf("swarph stop %s --force && %s", c.role, fresh)
	}
	return "", rule.Refusal{
		Cause:  "its conversation cannot be read: " + err.Error(),
		Advice: "put its transcript back, or begin a new one with " + fresh,
	}
}

// loss is what ends, or has ended, with the cell's client.
func (c *cell) loss(conversation string) rule.Loss {
	client := c.record.Client
	loss := rule.Loss{Client: client.Process.ProcessID}
	if conversation == "" {
		return loss // A conversation that starts afresh has nothing to carry on with.
	}
	loss.Conversation = conversation
	loss.Unfinished = c.unfinished(conversation)
	loss.Resume = c.resumeCommand(client.Conversation.ConfigDir, conversation, loss.Unfinished)
	return loss
}

func (c *cell) unfinished(conversation string) rule.Unfinished {
	if c.earlierLossStands(conversation) {
		return c.record.Respawn.Unfinished
	}
	left := c.found.Unfinished()
	// A client that was ended in good order leaves no status, but the last pass saw one.
	wasAtDialog := c.record.Watch.State == rule.Blocked.String() && c.record.Watch.Checked.After(c.seen.Turn.Moved)
	if wasAtDialog && left.Fate == rule.CallCutShort {
		left.Fate = rule.CallMayNotHaveRun
	}
	return left
}

// earlierLossStands reports that the record knows of unfinished work, and that the
// conversation has had no response since. The traces of that work may be gone by now.
func (c *cell) earlierLossStands(conversation string) bool {
	earlier, client := c.record.Respawn, c.record.Client.Process
	lostNothing := !earlier.Unfinished.Any() && earlier.Unfinished.Dir == ""
	if lostNothing || cmp.Or(earlier.Conversation, conversation) != conversation {
		return false
	}
	successorBegan := earlier.Launched
	if client.ProcessID != earlier.Old {
		successorBegan = client.Started
	}
	return successorBegan.IsZero() || !c.seen.Turn.Responded.After(successorBegan)
}

// resumeCommand is what a person types to resume a conversation of the cell's.
func (c *cell) resumeCommand(configDir, conversation string, left rule.Unfinished) string {
	client := "claude"
	if !file.SameDir(configDir, claude.DefaultConfigDir(c.dog.Machine.Env.Home())) {
		client = "CLAUDE_CONFIG_DIR=" + command.Word(configDir) + " claude"
	}
	if left.GoBack() != "" {
		client += " " + command.Word(left.GoBack())
	}
	return fmt.Sprintf("cd %s && %s --resume %s", command.Word(c.found.identity().Cell.Dir), client, conversation)
}

// prepare rehearses a launch. It stops and starts nothing.
func (c *cell) prepare(ctx context.Context, asked startOrder) (order remedy.Order, refusal rule.Refusal) {
	start := launchOrder{prompt: asked.prompt, fresh: asked.fresh, force: asked.force}
	if !asked.fresh {
		start.conversation, refusal = c.conversation()
	}
	if refusal.Cause != "" {
		return order, refusal
	}

	order.Loss = c.loss(start.conversation)
	if asked.action == rule.Start {
		order.Loss.Unfinished = rule.Unfinished{Dir: order.Loss.Unfinished.Dir}
	} else if start.conversation != "" {
		if daemons := c.found.daemons(c.record); len(daemons) > 0 {
			order.Loss.Unfinished.Daemons = daemons
		}
		start.prompt = order.Loss.Unfinished.Prompt()
	}
	if left := order.Loss.Unfinished; left.GoBack() != "" {
		if asked.prompt != "" {
			cause := "its first prompt has to be the /cd that takes it back to " + left.Dir
			return order, rule.Refusal{Cause: cause, Advice: "start it without --prompt"}
		}
		start.prompt = left.GoBack()
	}
	// After the stop, the gate is asked as for a plain start. The breaker and --no-respawn have
	// been passed already, so only another session or a fault can stand in the way then.
	order.Gate = func(seen rule.Evidence) []rule.Obstacle {
		seen.Rehearsal = rule.Rehearsal{}
		request := rule.Request{Action: rule.Start, Origin: rule.ByOperator, Force: asked.force, Fresh: asked.fresh}
		return rule.Gate(seen, c.policy(), rule.Dead, request, c.host.Now())
	}
	order.Plan, refusal = c.found.rehearse(ctx, start)
	return order, refusal
}
