package remedy

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"swarph/internal/watchdog/rule"
)

// termPatience is how long a process has to end by itself, and then after SIGKILL.
const termPatience = 3 * time.Second

// Stop ends the recorded client and its tool processes, and confirms that they
// are gone. It looks again after each round, for what was started meanwhile.
func (r Remedy) Stop() error {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGKILL, 0} {
		ids, err := r.ProcessesToStop(r.Record())
		if err != nil || len(ids) == 0 {
			return err
		}
		if signal == 0 {
			break
		}
		if err := r.Commit(rule.Stopping(ids)); err != nil {
			return err
		}
		for _, id := range ids {
			if err := errors.Join(r.Signal(id, signal), r.Signal(id, syscall.SIGCONT)); err != nil {
				return fmt.Errorf("stopping pid %d: %w", id.PID, err)
			}
		}
		r.await(termPatience, func() bool { return !slices.ContainsFunc(ids, r.Alive) })
	}
	return fmt.Errorf("pid %d is still alive after SIGKILL, so no second writer was started", r.Record().Stopping[0].PID)
}
