package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"swarph/internal/watchdog/rule"
)

const (
	// termPatience is how long a process has to end by itself, and then after SIGKILL.
	termPatience = 3 * time.Second
	// jobPatience outlasts the background service's own wait for a frozen session.
	jobPatience = 15 * time.Second
)

// Stop ends the recorded client and its tool processes, and confirms that they are gone.
// The event that says why goes on record once the guard is passed.
func (r Remedy) Stop(ctx context.Context, why rule.Event) error {
	if _, err := r.Guard(ctx, rule.Stop); err != nil {
		return err
	}
	if err := r.Commit(why); err != nil {
		return err
	}
	// Each round looks again, for what was started during the one before.
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGKILL} {
		ids, err := r.ProcessesToStop(r.Record())
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := r.signalAll(ctx, ids, signal); err != nil {
			return err
		}
	}
	left, err := r.ProcessesToStop(r.Record())
	if err != nil || len(left) == 0 {
		return err
	}
	return fmt.Errorf("pid %d is still alive after SIGKILL, so no second writer was started", left[0].PID)
}

// signalAll signals some processes, and waits a while for them to end.
func (r Remedy) signalAll(ctx context.Context, ids []rule.ProcessID, signal syscall.Signal) error {
	if err := r.Commit(rule.Stopping(ids)); err != nil {
		return err
	}
	if err := r.stopJob(ctx, ids); err != nil {
		return err
	}
	for _, id := range ids {
		// A suspended process acts on SIGTERM only once it is continued.
		if err := errors.Join(r.Signal(id, signal), r.Signal(id, syscall.SIGCONT)); err != nil {
			return fmt.Errorf("stopping pid %d: %w", id.PID, err)
		}
	}
	r.await(termPatience, func() bool { return !slices.ContainsFunc(ids, r.Alive) })
	return nil
}

// stopJob ends a parked session through the client's own command. Only its tools are
// then left to be signalled.
func (r Remedy) stopJob(ctx context.Context, ids []rule.ProcessID) error {
	c := r.Record().Client
	if c.Place.Job == "" || !slices.Contains(ids, c.Process.ProcessID) {
		return nil
	}
	if err := r.StopJob(ctx, c); err != nil {
		return fmt.Errorf("stopping background session %s: %w", c.Place.Job, err)
	}
	if !r.await(jobPatience, func() bool { return !r.Alive(c.Process.ProcessID) }) {
		return fmt.Errorf("background session %s is still running after it was told to stop", c.Place.Job)
	}
	return nil
}
