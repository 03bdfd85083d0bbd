package watchdog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
)

// startOrder is what is asked of a new client. The zero value is the watchdog's own respawn.
type startOrder struct {
	// byHand starts no turn except with prompt, whatever the old client left unfinished.
	byHand       bool
	prompt       string
	fresh, force bool
}

// conversation is the one that a new client would resume, or "" if it has had no turn.
func (c *cell) conversation() (string, rule.Refusal) {
	id, err := c.found.Resumable()
	if err == nil {
		return id, rule.Refusal{}
	}
	fix := fmt.Sprintf("swarph start %s --fresh", c.role)
	if c.seen.Presence == rule.Live {
		fix = fmt.Sprintf("swarph stop %s --force && %s", c.role, fix)
	}
	return "", rule.Refusal{Cause: "its conversation cannot be read: " + err.Error(), Fix: fix}
}

// prepare rehearses a launch. It stops and starts nothing.
func (c *cell) prepare(ctx context.Context, asked startOrder) (order remedy.Order, refusal rule.Refusal) {
	order = remedy.Order{Fresh: asked.fresh, Force: asked.force}
	start := launchOrder{prompt: asked.prompt, force: asked.force}
	if !asked.fresh {
		start.conversation, refusal = c.conversation()
		if refusal.Cause != "" {
			return order, refusal
		}
	}
	// A conversation that starts afresh has nothing to carry on with.
	if !asked.byHand && start.conversation != "" {
		order.Unfinished = c.unfinished()
		start.prompt = order.Unfinished.Prompt()
		if queued := claude.Undelivered(c.record.Client.Conversation.ConfigDir, start.conversation); len(queued) > 0 && start.prompt != "" {
			start.prompt += fmt.Sprintf("\n\nThese messages were queued and never reached you:\n\n%.16000s", strings.Join(queued, "\n\n"))
		}
	}
	order.Plan, refusal = c.found.rehearse(ctx, start)
	return order, refusal
}

// unfinished is the work that ends, or has ended, with the client.
func (c *cell) unfinished() rule.Unfinished {
	begun := c.record.Respawn
	cameUp := c.record.Client.Process.ProcessID != begun.Old && c.seen.Turn.Responded.After(c.record.Client.Process.Started)
	if begun.Begun && begun.Unfinished.Any() && !c.seen.CameAndWent && !cameUp {
		return begun.Unfinished
	}
	return c.found.Unfinished()
}

func (c *cell) refused(r rule.Refusal) error {
	switch {
	case r.Cause == "":
		return nil
	case r.Forcible:
		return &launch.Refusal{Role: c.role, Cause: r.Cause, Remedy: r.Advice, Live: c.seen.Presence == rule.Live}
	case r.Fix != "":
		return errors.New(r.Cause + ". To start a new one: " + r.Fix)
	}
	return errors.New(r.Cause)
}
