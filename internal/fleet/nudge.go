package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"swarph/cellyaml"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/watchdog/rule"
)

// Outcome is what came of a message that was due.
type Outcome string

// The outcomes. A message that is not Sent is still due at the next run.
const (
	Sent      Outcome = "sent"
	WouldSend Outcome = "would send"
	// Deferred is for a cell that is at work, which is nothing to worry about.
	Deferred Outcome = "deferred"
	NotSent  Outcome = "not sent"
)

// Nudge is a message that was due to a lane.
type Nudge struct {
	Lane    rundir.Name      `json:"lane"`
	Class   Class            `json:"class"`
	Kind    rundir.EventKind `json:"kind"`
	Message string           `json:"message"`
	Outcome Outcome          `json:"outcome"`
	// Reason says why it was not sent.
	Reason string `json:"reason,omitempty"`
}

// Nudge takes a census and sends each message that is due. It holds the run's lock
// throughout, so a second run at the same time finds them sent.
func (m *Monitor) Nudge(ctx context.Context, by Delivery, dryRun bool) (nudges []Nudge, err error) {
	unlock, err := m.Config.Root.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c, err := m.Census(ctx)
	if err != nil {
		return nil, err
	}
	due := c.where(func(l *Lane) bool { kind, _ := l.dueMessage(); return kind != "" })
	// The census looks only for the cells of stale lanes.
	m.findCells(ctx, slices.DeleteFunc(slices.Clone(due), func(l *Lane) bool { return l.Stale }))
	for _, lane := range due {
		n := Nudge{Lane: lane.Name, Class: lane.Class, Outcome: Sent}
		n.Kind, n.Message = lane.dueMessage()
		switch cell := lane.Cell; {
		case by.Command == "" && cell == nil:
			n.Outcome, n.Reason = NotSent, "it is not a cell on this machine; give --via COMMAND"
		case by.Command == "" && (cell.State == rule.Working || cell.State == rule.InTool):
			n.Outcome, n.Reason = Deferred, "its cell is "+cell.State.String()
		case dryRun && by.Command != "":
			n.Outcome = WouldSend
		case dryRun:
			n.Outcome = WouldSend
			if err := m.cells(true).Type(ctx, cellyaml.Role(lane.Name), n.Message); err != nil {
				n.Outcome, n.Reason = NotSent, err.Error()
			}
		default:
			_, err := m.send(ctx, lane, n.Kind, n.Message, by)
			if undelivered, ok := errors.AsType[RefusalError](err); ok {
				n.Outcome, n.Reason = NotSent, undelivered.Error()
			} else if err != nil {
				return nudges, err
			}
		}
		nudges = append(nudges, n)
	}
	return nudges, nil
}

// dueMessage is the message among a lane's next steps, if it has a kind.
func (l *Lane) dueMessage() (rundir.EventKind, string) {
	switch {
	case slices.Contains(l.Next, PingIt):
		return rundir.Pinged, pingText
	case slices.Contains(l.Next, RemindIt):
		return rundir.Reminded, fmt.Sprintf("lane %s has had no heartbeat since %s; write one now, and carry on", l.Name, heartbeat.Stamp(l.Since))
	case slices.Contains(l.Next, TellItCleared):
		return rundir.Unblocked, clearedText(l.Blockers)
	}
	return "", ""
}

// clearedText is made of references, times and our own words, since anyone can write
// on the forge. It stays short enough to be seen whole in a prompt.
func clearedText(blockers []Blocker) string {
	const most = 3
	var parts []string
	for _, b := range blockers[:min(len(blockers), most)] {
		part := fmt.Sprintf("%.150s %s", b.Reference, b.how)
		if !b.Time.IsZero() {
			part += " at " + heartbeat.Stamp(b.Time)
		}
		parts = append(parts, part)
	}
	if len(blockers) > most {
		parts = append(parts, fmt.Sprint("and ", len(blockers)-most, " more"))
	}
	return "what you wait for has cleared (" + strings.Join(parts, ", ") + "); heartbeat, and carry on"
}

// occasion names what a message of this kind would be about now: one silence, or one
// wait with its blockers. A message is sent once for each.
func (l *Lane) occasion(kind rundir.EventKind) string {
	switch kind {
	case rundir.Reminded:
		return "silent since " + heartbeat.Stamp(l.Since)
	case rundir.Unblocked:
		text := "waiting since " + heartbeat.Stamp(l.Beats.WaitBegan) + " for"
		for _, b := range l.Blockers {
			text += " " + b.Reference
		}
		return text
	}
	return ""
}
