package remedy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"swarph/internal/watchdog/rule"
)

const (
	startPatience = 30 * time.Second
	// settleTime is how long a client must stay up, or away, for that to be believed.
	settleTime = 1500 * time.Millisecond
)

// Respawn stops the old client and starts a new one on the same conversation. It
// stops nothing that it does not know how to start again.
func (r Remedy) Respawn(ctx context.Context, state rule.State) error {
	start, err := r.Prepare(r.Record(), state)
	if err != nil {
		return err
	}
	if err := r.Commit(rule.RespawnBegun{}); err != nil {
		return err
	}
	if err := r.Stop(); err != nil {
		return err
	}

	// A loop in the old pane, or a person, may start a client as soon as one ends.
	r.Sleep(settleTime)
	switch after := r.Observe(ctx); {
	case after.Presence == rule.Live:
		return errors.Join(r.Commit(after.Observed), r.Commit(rule.Launching{At: r.Now()}))
	case len(after.Faults) > 0:
		return errors.New("no new client was started: " + after.Faults[0])
	case after.BlockingGuest != "":
		return errors.New("no new client was started, as " + after.BlockingGuest + " has come")
	}
	if err := r.Commit(rule.Launching{At: r.Now()}); err != nil {
		return err
	}
	if err := start(ctx); err != nil {
		return err
	}
	return r.confirmStart(ctx)
}

// confirmStart waits until a new client is the cell's own and stays so.
func (r Remedy) confirmStart(ctx context.Context) error {
	presence, since := rule.Starting, r.Now()
	for deadline := since.Add(startPatience); r.Now().Before(deadline); r.Sleep(2 * pollInterval) {
		now := r.Observe(ctx)
		if now.Presence != presence {
			presence, since = now.Presence, r.Now()
		}
		switch stayed := r.Now().Sub(since); {
		case presence == rule.Live && stayed > settleTime:
			return r.Commit(now.Observed)
		case presence == rule.Lost && stayed > 2*settleTime:
			return errors.New("the new client ended at once; its pane in the cell's tmux session shows why")
		}
	}
	return fmt.Errorf("the new client has not come up after %v; look in the cell's tmux session", startPatience)
}
