package remedy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

const (
	startPatience = 30 * time.Second
	// settleTime is how long a client must stay up, or away, for that to be believed.
	settleTime = 1500 * time.Millisecond
)

// Order is a respawn whose launch has been rehearsed.
type Order struct {
	Plan launch.Plan
	// Unfinished is the work that ends with the old client.
	Unfinished rule.Unfinished
	// Fresh begins a new conversation, and Force goes ahead beside another session.
	Fresh, Force bool
}

// Respawn stops the old client, if there is one, and starts a new one on the same
// conversation. It stops nothing that it does not know how to start again.
func (r Remedy) Respawn(ctx context.Context, order Order) error {
	if err := r.Stop(ctx, rule.RespawnBegun{Unfinished: order.Unfinished}); err != nil {
		return err
	}

	// A loop in the old pane, or a person, may start a client as soon as one ends. One look
	// can fall between a loop's sleep and its next client, so it takes two.
	var after rule.Evidence
	quiet := func() bool {
		after = r.Observe(ctx)
		return !after.Looping && after.Presence != rule.Starting
	}
	r.await(startPatience, func() bool {
		if first := quiet(); !first || !r.Record().Client.Known() {
			return first
		}
		r.Sleep(settleTime)
		return quiet()
	})
	// A client that is starting has no session file for a moment, which is a fault.
	r.await(termPatience, func() bool {
		if len(after.Faults) > 0 {
			after = r.Observe(ctx)
		}
		return len(after.Faults) == 0
	})
	switch {
	case len(after.Faults) > 0:
		return errors.New("no new client was started: " + after.Faults[0])
	case after.Presence == rule.Starting:
		return errors.New("no new client was started, as the command that ran the old one is still running")
	case !after.HasOwnSession() && (after.BlockingGuest != "" && !order.Force || after.OtherWriter && !order.Fresh):
		return errors.New("no new client was started, as " + after.BlockingGuest + " is live")
	}
	if err := r.Commit(rule.Launching{At: r.Now(), Origin: r.Origin}); err != nil {
		return err
	}
	if after.HasOwnSession() {
		return r.Commit(after.Observed)
	}
	if err := r.Open(ctx, r.Record().Client, order.Plan); err != nil {
		return err
	}
	return r.confirmStart(ctx)
}

// confirmStart waits until a new client is the cell's own and stays so.
func (r Remedy) confirmStart(ctx context.Context) error {
	var now rule.Evidence
	var up, absent bool
	var err error
	since := r.Now()
	settled := r.await(startPatience, func() bool {
		r.Sleep(pollInterval)
		now = r.Observe(ctx)
		if isUp, isAbsent := now.HasOwnSession(), !now.HasOwnSession() && now.Presence != rule.Starting && len(now.Faults) == 0; isUp != up || isAbsent != absent {
			if up, absent, since = isUp, isAbsent, r.Now(); up {
				err = r.Commit(now.Observed) // How it ends, even at once, is then its own story.
			}
		}
		return err != nil || now.CameAndWent || up && r.Now().Sub(since) > settleTime || absent && r.Now().Sub(since) > 2*settleTime
	})
	switch {
	case err != nil:
		return err
	case now.CameAndWent:
	case !settled:
		return fmt.Errorf("the new client has not come up after %v; look in the cell's tmux session", startPatience)
	case absent:
		return errors.New("the new client ended at once; its pane in the cell's tmux session shows why")
	}
	return r.Commit(now.Observed)
}
