package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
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
	due := c.where(func(l *Lane) bool { return l.dueMessage().kind != "" })
	// The census has looked for the sessions of the stale lanes only.
	notStale := slices.DeleteFunc(slices.Clone(due), func(l *Lane) bool { return l.Stale })
	m.newProbes(c).findSessions(ctx, notStale)

	for _, lane := range due {
		nudge, err := m.nudge(ctx, lane, by, dryRun)
		if err != nil {
			return nudges, err
		}
		nudges = append(nudges, nudge)
	}
	return nudges, nil
}

// nudge sends a lane's due message. A message that is refused is no error.
func (m *Monitor) nudge(ctx context.Context, lane *Lane, by Delivery, dryRun bool) (Nudge, error) {
	msg, match := lane.dueMessage(), lane.Match
	nudge := Nudge{Lane: lane.Name, Class: lane.Class, Kind: msg.kind, Message: msg.text, Outcome: Sent}
	if dryRun {
		nudge.Outcome = WouldSend
	}
	byTyping := by.Command == ""

	var err error
	switch {
	case byTyping && !match.HasCell():
		err = refuse("%s; or give --via COMMAND", match.whyNoCell())
	case !dryRun:
		_, err = m.send(ctx, lane, msg, by)
	case byTyping:
		err = asRefusal(m.watchdog(true).Type(ctx, match.role(), msg.text))
	}
	if !IsRefusal(err) {
		return nudge, err
	}

	if byTyping && match.Local != nil && match.isAtWork() {
		nudge.Outcome = Deferred
		nudge.Reason = fmt.Sprintf("%s is %s", match.Local, match.State)
	} else {
		nudge.Outcome = NotSent
		nudge.Reason = err.Error()
	}
	return nudge, nil
}

// dueMessage is the message among a lane's next steps. It has no kind if none is due.
func (l *Lane) dueMessage() laneMessage {
	switch {
	case slices.Contains(l.Next, PingIt):
		return laneMessage{rundir.Pinged, pingText}
	case slices.Contains(l.Next, RemindIt):
		const reminder = "lane %s has had no heartbeat since %s; write one now, and carry on"
		return laneMessage{rundir.Reminded, fmt.Sprintf(reminder, l.Name, heartbeat.Stamp(l.Since))}
	case slices.Contains(l.Next, TellItCleared):
		return laneMessage{rundir.Unblocked, clearedText(l.Blockers)}
	}
	return laneMessage{}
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

// timeIfCurrent returns when a message was sent, or the zero time if it was about another occasion.
func (l *Lane) timeIfCurrent(sent rundir.Event) time.Time {
	if sent.Occasion != l.occasion(sent.Kind) {
		return time.Time{}
	}
	return sent.Time
}
