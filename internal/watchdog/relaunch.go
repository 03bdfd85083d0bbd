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
	conversation, left := c.found.leftBy(earlier)
	addsNothing := conversation == "" || conversation == known.Conversation && !left.Any()
	if known.Phase != rule.PhaseNone && (known.Old == earlier.Process.ProcessID || addsNothing) {
		return
	}
	c.record.Apply(rule.ClientLost{
		Client:       earlier.Process.ProcessID,
		Conversation: conversation,
		Resume:       c.resumeCommand(earlier.Conversation.ConfigDir, conversation),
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
	loss.Resume = c.resumeCommand(client.Conversation.ConfigDir, conversation)
	if c.earlierLossStands(conversation) {
		loss.Unfinished = c.record.Respawn.Unfinished
		return loss
	}
	loss.Unfinished = c.found.Unfinished()
	// A client that was ended in good order leaves no status, but the last pass saw one.
	wasAtDialog := c.record.Watch.State == rule.Blocked.String() && c.record.Watch.Checked.After(c.seen.Turn.Moved)
	if wasAtDialog && loss.Unfinished.Fate == rule.CallCutShort {
		loss.Unfinished.Fate = rule.CallMayNotHaveRun
	}
	return loss
}

// earlierLossStands reports that the record knows of unfinished work, and that the
// conversation has had no response since. The traces of that work may be gone by now.
func (c *cell) earlierLossStands(conversation string) bool {
	earlier, client := c.record.Respawn, c.record.Client.Process
	if !earlier.Unfinished.Any() || cmp.Or(earlier.Conversation, conversation) != conversation {
		return false
	}
	successorBegan := earlier.Launched
	if client.ProcessID != earlier.Old {
		successorBegan = client.Started
	}
	return successorBegan.IsZero() || !c.seen.Turn.Responded.After(successorBegan)
}

// resumeCommand is what a person types to resume a conversation of the cell's.
func (c *cell) resumeCommand(configDir, conversation string) string {
	client := "claude"
	if !file.SameDir(configDir, claude.DefaultConfigDir(c.dog.Machine.Env.Home())) {
		client = "CLAUDE_CONFIG_DIR=" + command.Word(configDir) + " claude"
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
		order.Loss.Unfinished = rule.Unfinished{}
	} else if start.conversation != "" {
		if daemons := c.found.daemons(c.record); len(daemons) > 0 {
			order.Loss.Unfinished.Daemons = daemons
		}
		start.prompt = order.Loss.Unfinished.Prompt()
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
