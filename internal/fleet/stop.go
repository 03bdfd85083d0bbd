package fleet

import (
	"context"
	"errors"
	"os"
	"time"

	"swarph/cellyaml"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/message"
	"swarph/internal/watchdog"
)

// answeredMeanwhile reads again what is on this machine, the heartbeat file last.
// The census read that first, and may since have waited minutes on the network.
func (m *Monitor) answeredMeanwhile(ctx context.Context, lane Lane) bool {
	p := m.newProbes(ctx, time.Now(), []*Lane{&lane})
	lane.Artifacts = []Artifact{p.readCell(ctx, &lane), p.readWorktree(ctx, &lane), p.readReport(ctx, &lane)}
	if info, err := os.Stat(lane.File); err == nil {
		lane.Beats.Version = heartbeat.Version{Size: info.Size(), Modified: info.ModTime()}
	}
	return lane.answers(lane.Ping) || len(lane.missingForHung(m.Config, time.Now())) > 0
}

// ensureStopped returns the evidence that the predecessor writes no more, or a refusal.
func (m *Monitor) ensureStopped(ctx context.Context, lane *Lane, req ReplaceRequest) (evidence string, err error) {
	switch {
	case lane.Cell == nil && req.Stopped:
		return "the operator vouches for it (--stopped); it has no cell on this machine", nil
	case lane.Cell == nil:
		err = message.WithHint(errors.New("it has no cell on this machine"), "stop its session yourself, then give --stopped")
	default:
		evidence, err = m.cells(req.DryRun).Retire(ctx, cellyaml.Role(lane.Name), req.Stop)
	}
	if errors.Is(err, watchdog.ErrLive) {
		err = message.WithHint(err, "give --stop to end it")
	}
	if err != nil {
		return "", refuse("lane %s must have stopped writing first: %w", lane.Name, err)
	}
	return "its cell is on hold, and " + evidence, nil
}
