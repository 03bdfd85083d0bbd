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

// Delivery is how a ping gets to a lane. The zero value types it into the lane's cell.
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

	// All of this is from before the delivery, so the quickest answer still counts.
	ping := rundir.Event{Time: time.Now(), Kind: rundir.Pinged, Lane: lane.Name, File: lane.Beats.Version, RemoteHead: lane.remoteHead, Worktree: lane.worktreeState}
	switch {
	case by.Sent:
		ping.Via = "operator"
	case by.Command != "":
		ping.Via, err = "command", m.runDelivery(ctx, by.Command, lane, pingText)
	case lane.Cell != nil:
		ping.Via, err = "cell", m.Cells.Type(ctx, cellyaml.Role(name), pingText)
	default:
		err = message.WithHint(errors.New("it is not a cell on this machine"), fmt.Sprintf("give --via COMMAND, or send %q yourself and give --sent", pingText))
	}
	if err != nil {
		return rundir.Event{}, refuse("lane %s was not pinged: %w", name, err)
	}
	return ping, m.Config.Root.Record(ping)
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
