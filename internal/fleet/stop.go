package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/message"
	"swarph/internal/watchdog"
)

// changedSinceCensus reads again what is on this machine, the heartbeat file last.
// The census read that first, and may since have waited minutes on the network.
func (r *replacer) changedSinceCensus(ctx context.Context) bool {
	lane := *r.lane
	p := r.newProbes(r.census)
	p.findSessions(ctx, []*Lane{&lane})
	lane.Artifacts = []Artifact{p.readCell(ctx, &lane), p.readWorktree(ctx, &lane), p.readReport(ctx, &lane)}
	if info, err := os.Stat(lane.File); err == nil {
		lane.Beats.Version = heartbeat.Version{Size: info.Size(), Modified: info.ModTime()}
	}
	sameSession := fmt.Sprint(lane.Match.Local) == fmt.Sprint(r.lane.Match.Local)
	stillHung := len(lane.missingForHung(r.Config, time.Now())) == 0
	return !sameSession || !stillHung || lane.hasAnswered(lane.Ping)
}

// ensureStopped returns the evidence that the predecessor writes no more, or a refusal.
func (r *replacer) ensureStopped(ctx context.Context) (evidence string, err error) {
	evidence, err = r.stop(ctx)
	if err != nil {
		return "", refuse("lane %s must have stopped writing first: %w", r.lane.Name, err)
	}
	return evidence, nil
}

func (r *replacer) stop(ctx context.Context) (evidence string, err error) {
	match := r.lane.Match
	switch {
	case !match.HasCell() && !match.isNothing():
		return "", message.WithHint(errors.New(match.whyNoCell()), "adopt it and give --stop, or end it yourself")
	case r.lane.MayRunElsewhere() && !r.request.Stopped:
		err := errors.New("it has no cell on this machine")
		return "", message.WithHint(err, "stop its session yourself, then give --stopped")
	case match.isNothing():
		return "the operator vouches for it (--stopped); it has no cell on this machine", nil
	}
	evidence, err = r.watchdog(r.request.DryRun).Retire(ctx, match.role(), r.request.Stop)
	if errors.Is(err, watchdog.ErrLive) {
		err = message.WithHint(err, "give --stop to end it")
	}
	return "its cell is marked as replaced, and " + evidence, err
}

// MayRunElsewhere reports that this machine cannot show whether the lane's session has stopped.
func (l *Lane) MayRunElsewhere() bool {
	local := l.Match.Local
	if local == nil {
		return true
	}
	// A cell that is down in a successor's worktree may be only its predecessor's.
	isOwn := local.PID != 0 || local.hasNameOf(l) || local.isRegisteredAs(l)
	return l.Predecessor != nil && !isOwn
}
