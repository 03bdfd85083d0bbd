package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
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

// Ping delivers one ping for a lane's present silence, and records it.
func (m *Monitor) Ping(ctx context.Context, name string, by Delivery) (rundir.Event, error) {
	unlock, err := m.Config.Root.Lock(ctx)
	if err != nil {
		return rundir.Event{}, err
	}
	defer unlock()
	c, lane, err := m.readLane(name)
	if err == nil {
		// Stale or not, its artifacts show whether its last ping has been answered.
		lane.Artifacts = m.newProbes(ctx, c.Time, []*Lane{lane}).readArtifacts(ctx, lane)
		err = cmp.Or(lane.Unread, m.classifyAll(c))
	}
	switch {
	case err != nil:
		return rundir.Event{}, err
	case lane.Retired != "":
		return rundir.Event{}, refuse("%s", retirement(lane.Lane))
	case !lane.Ping.Time.IsZero():
		return rundir.Event{}, refuse("lane %s was already pinged in this silence, at %s", name, heartbeat.Stamp(lane.Ping.Time))
	}
	ping, err := m.send(ctx, lane, rundir.Pinged, pingText, by)
	if _, undelivered := errors.AsType[RefusalError](err); undelivered {
		err = fmt.Errorf("lane %s was not pinged: %w", name, err)
	}
	return ping, err
}

// send delivers a message and then records it, since a ping on record is evidence
// against the lane. One that was not delivered is a refusal.
func (m *Monitor) send(ctx context.Context, lane *Lane, kind rundir.EventKind, text string, by Delivery) (rundir.Event, error) {
	// All of this is from before the delivery, so the quickest answer still counts.
	event := rundir.Event{
		Time: time.Now(), Kind: kind, Lane: lane.Name, Occasion: lane.occasion(kind),
		File: lane.Beats.Version, RemoteHead: lane.remoteHead, Worktree: lane.worktreeState,
	}
	err := m.Config.Root.CanRecord()
	switch {
	case err != nil:
		return event, err
	case by.Sent:
		event.Via = "operator"
	case by.Command != "":
		event.Via, err = "command", m.runDelivery(ctx, by.Command, lane, text)
	case lane.Cell != nil:
		event.Via, err = "cell", m.Cells.Type(ctx, cellyaml.Role(lane.Name), text)
	default:
		err = message.WithHint(errors.New("it is not a cell on this machine"), fmt.Sprintf("give --via COMMAND, or send %q yourself and give --sent", text))
	}
	if err != nil {
		return event, RefusalError{err}
	}
	return event, m.Config.Root.Record(event)
}

// runDelivery runs one of the operator's commands, with the message on its stdin and in
// its environment.
func (m *Monitor) runDelivery(ctx context.Context, line string, lane *Lane, text string, variables ...string) error {
	variables = append(variables, "SWARPH_LANE="+string(lane.Name), "SWARPH_SESSION="+string(lane.Row.Session), "SWARPH_MESSAGE="+text)
	cmd := command.Shell(line, slices.Concat(m.Environ, variables), m.Deadline)
	cmd.Stdin = text + "\n"
	_, err := cmd.Output(ctx)
	return err
}
