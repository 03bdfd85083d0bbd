package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

const (
	startPatience = 30 * time.Second
	// settleTime is how long a client must stay up, or away, for that to be believed.
	settleTime = 1500 * time.Millisecond
	// restoreTime takes its place on a new tmux server. tmux-continuum restores the old
	// panes a moment after a server starts, and may resume the same conversation in one.
	restoreTime = 8 * time.Second
)

var (
	// ErrStillStarting is a client that is slow to come up. A later pass judges it.
	ErrStillStarting = errors.New("the new client has not come up yet")
	// ErrDisplaced is a respawn at which another conversation came up.
	ErrDisplaced = errors.New("the client that came up holds another conversation")
)

// Order is a respawn whose launch has been rehearsed.
type Order struct {
	Plan launch.Plan
	Loss rule.Loss
	// Gate says what stands in the way of a new client, given a fresh look.
	Gate func(rule.Evidence) []rule.Obstacle
}

// Respawn stops the old client, if there is one, and starts a new one on the same conversation.
func (r Remedy) Respawn(ctx context.Context, order Order) error {
	if err := r.Stop(ctx, rule.RespawnBegun(order.Loss)); err != nil {
		return err
	}
	seen := r.awaitOtherStarters(ctx)
	if !seen.HasOwnSession() {
		if obstacles := order.Gate(seen); len(obstacles) > 0 {
			return fmt.Errorf("no new client was started: %w", obstacles[0])
		}
	}
	// A client that a loop in the pane has started counts as a respawn too, or the breaker would never open.
	if err := r.Commit(rule.Launching{At: r.Now(), Origin: r.Origin}); err != nil {
		return err
	}
	if seen.HasOwnSession() {
		return r.judgeStart(ctx, settleTime)
	}

	client := r.Record().Client
	settle := settleTime
	if client.Known() && (client.Process.Boot != r.Record().Clock.Boot || !r.Alive(client.Place.Server)) {
		settle = restoreTime
	}
	if err := r.Open(ctx, order.Plan); err != nil {
		return err
	}
	return r.judgeStart(ctx, settle)
}

// awaitOtherStarters gives a loop in the old pane, or a person, the time to start a client
// as soon as the old one has ended. It returns the last look.
func (r Remedy) awaitOtherStarters(ctx context.Context) (seen rule.Evidence) {
	quiet := func() bool {
		seen = r.Observe(ctx)
		return !seen.Looping && seen.Presence != rule.Starting
	}
	r.await(startPatience, func() bool {
		if !quiet() {
			return false
		}
		if !r.Record().Client.Known() {
			return true
		}
		// One look can fall between a loop's sleep and its next client, so it takes two.
		r.Sleep(settleTime)
		return quiet()
	})
	// A client that is starting has no session file for a moment, which is a fault.
	r.await(termPatience, func() bool {
		if len(seen.Faults) > 0 {
			seen = r.Observe(ctx)
		}
		return len(seen.Faults) == 0
	})
	return seen
}

// judgeStart ends every respawn. It has succeeded only if a new client holds the old conversation.
func (r Remedy) judgeStart(ctx context.Context, settle time.Duration) error {
	seen, err := r.awaitSettled(ctx, settle)
	if err != nil {
		return err
	}
	switch seen.RespawnOutcome() {
	case rule.CameBack:
		if !isOurs(seen) {
			return nil // The next pass gives it the prompt.
		}
		if r.Record().Respawn.Unfinished.GoBack() != "" {
			return r.Commit(rule.WentBack{}) // The next pass gives it the prompt too.
		}
		return r.Commit(rule.LossSettled{})
	case rule.Displaced:
		resume := r.Record().Respawn.Resume
		err := fmt.Errorf("%w. To resume the old one: %s", ErrDisplaced, resume)
		return errors.Join(err, r.Commit(rule.LostItsPlace{Role: seen.Role}))
	case rule.NoNewClient:
	}
	switch {
	case seen.Presence == rule.ExitedCleanly:
		return nil // It came up, and a person has left it already.
	case seen.Presence == rule.Lost && len(seen.Faults) == 0:
		return errors.New("the new client ended at once; its pane in the cell's tmux session shows why")
	}
	return ErrStillStarting
}

// startState is as much of a look as has to stay the same for a start to have settled.
type startState struct {
	presence rule.Presence
	client   rule.ProcessID
	outcome  rule.RespawnOutcome
	unsure   bool
}

// awaitSettled looks until a client has been up, or none has been there, for a while.
func (r Remedy) awaitSettled(ctx context.Context, settle time.Duration) (seen rule.Evidence, err error) {
	var last startState
	since := r.Now()
	r.await(startPatience+settle, func() bool {
		r.Sleep(pollInterval)
		seen = r.Observe(ctx)
		if isOurs(seen) && seen.OtherWriter {
			err = r.leaveOneWriter(ctx, seen)
			return err != nil
		}
		now := startState{
			presence: seen.Presence, client: seen.Record.Client.Process.ProcessID,
			outcome: seen.RespawnOutcome(), unsure: len(seen.Faults) > 0 || seen.Presence == rule.Starting,
		}
		if now != last {
			last = now
			since = r.Now()
			// Save a new client now, so that an immediate exit is attributed to it.
			err = r.Commit(seen.Observed)
		}
		steady := r.Now().Sub(since)
		switch {
		case err != nil, now.presence == rule.ExitedCleanly:
			return true
		case now.unsure:
			return false
		case now.outcome != rule.NoNewClient:
			return steady > settle
		}
		return !seen.HasOwnSession() && steady > settle+settleTime
	})
	return seen, err
}

// isOurs reports whether the cell's live client is the one that this respawn started.
func isOurs(seen rule.Evidence) bool {
	return seen.HasOwnSession() && seen.Record.Respawn.Phase == rule.PhaseLaunched
}

// leaveOneWriter ends one of two clients that have resumed the conversation at the same
// moment. swarph's own has the cell's flags and variables, so the other goes if nothing
// would be lost with it. One that has yet to say what it is doing is looked at again.
func (r Remedy) leaveOneWriter(ctx context.Context, seen rule.Evidence) error {
	// The other's pane has not been read, so a person anywhere on the server may be typing in it.
	personIsThere := r.Now().Sub(seen.Pane.LastServerInput) < r.InputGrace
	i := slices.IndexFunc(seen.Guests, func(g rule.Guest) bool { return g.ID == seen.Session.ID })
	if i >= 0 && !personIsThere && r.Origin == rule.ByWatchdog {
		copied := seen.Guests[i]
		if copied.Replays || copied.Status == rule.StatusIdle {
			return r.signalAll(ctx, []rule.ProcessID{copied.Process}, syscall.SIGTERM)
		}
		if copied.Status == "" {
			return nil
		}
	}
	r.Unguarded = true // It is seconds old, and nobody has been at it.
	return r.Stop(ctx, rule.GivingWay{})
}
