package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/internal/command"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
)

const pingText = "heartbeat now"

// Delivery is how a message gets to a lane. The zero value types it into the lane's cell.
type Delivery struct {
	// Command is the operator's shell line.
	Command string
	// Sent means that the operator has sent it some other way.
	Sent bool
}

// laneMessage is a message to a lane.
type laneMessage struct {
	kind rundir.EventKind
	text string
}

// Ping delivers one ping for a lane's present silence, and records it.
func (m *Monitor) Ping(ctx context.Context, name string, by Delivery) (rundir.Event, error) {
	unlock, err := m.Config.Root.Lock(ctx)
	if err != nil {
		return rundir.Event{}, err
	}
	defer unlock()

	lane, err := m.readLaneToPing(ctx, name)
	switch {
	case err != nil:
		return rundir.Event{}, err
	case !lane.isCurrent():
		return rundir.Event{}, refuse("%s", retirement(lane.Lane))
	case !lane.Ping.Time.IsZero():
		at := heartbeat.Stamp(lane.Ping.Time)
		return rundir.Event{}, refuse("lane %s was already pinged in this silence, at %s", name, at)
	}
	ping, err := m.send(ctx, lane, laneMessage{rundir.Pinged, pingText}, by)
	if IsRefusal(err) {
		err = fmt.Errorf("lane %s was not pinged: %w", name, err)
	}
	return ping, err
}

// readLaneToPing reads a lane's artifacts even if it is not stale, since they show whether
// its last ping has been answered.
func (m *Monitor) readLaneToPing(ctx context.Context, name string) (*Lane, error) {
	c, lane, err := m.readLane(name)
	if err != nil {
		return nil, err
	}
	if lane.Unread != nil {
		return nil, lane.Unread
	}
	p := m.newProbes(c)
	p.prepare(ctx, []*Lane{lane})
	lane.Artifacts = p.readArtifacts(ctx, lane)
	return lane, m.classifyAll(c)
}

// send delivers a message and only then records it, since a ping on record is evidence
// against the lane. One that was not delivered is a refusal.
func (m *Monitor) send(ctx context.Context, lane *Lane, msg laneMessage, by Delivery) (rundir.Event, error) {
	// All of this is from before the delivery, so the quickest answer still counts.
	event := rundir.Event{
		Time:       time.Now(),
		Kind:       msg.kind,
		Lane:       lane.Name,
		Occasion:   lane.occasion(msg.kind),
		File:       lane.Beats.Version,
		RemoteHead: lane.remoteHead,
		Worktree:   lane.worktreeState,
	}
	err := m.Config.Root.CanRecord()
	if err != nil {
		return event, err
	}
	switch {
	case by.Sent:
		event.Via = "operator"
	case by.Command != "":
		event.Via = "command"
		err = m.runDelivery(ctx, by.Command, lane, msg.text)
	case lane.Match.HasCell():
		event.Via = "cell"
		err = m.Cells.Type(ctx, lane.Match.role(), msg.text)
	default:
		hint := fmt.Sprintf("give --via COMMAND, or send %q yourself and give --sent", msg.text)
		err = message.WithHint(errors.New(lane.Match.whyNoCell()), hint)
	}
	if err != nil {
		return event, refusal{err}
	}
	return event, m.Config.Root.Record(event)
}

// runDelivery runs one of the operator's commands, with the message on its stdin and in
// its environment.
func (m *Monitor) runDelivery(ctx context.Context, line string, lane *Lane, text string, variables ...string) error {
	variables = append(variables,
		"SWARPH_LANE="+string(lane.Name),
		"SWARPH_SESSION="+string(lane.Row.Session),
		"SWARPH_MESSAGE="+text)
	cmd := command.Shell(line, slices.Concat(m.Environ, variables), m.Deadline)
	cmd.Stdin = text + "\n"
	_, err := cmd.Output(ctx)
	return err
}
