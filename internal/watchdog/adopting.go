package watchdog

import (
	"context"

	"swarph/cellyaml"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/rule"
)

// RememberAll notes each cell's session and how it was launched, from one look at the
// machine. It acts on nothing.
func (w *Watchdog) RememberAll(ctx context.Context, roles []cellyaml.Role) []Result {
	taken := w.Machine.Snapshot()
	shared := w.observer(taken)
	return parallel.Map(roles, statusWorkers, func(role cellyaml.Role) (result Result) {
		result.Err = w.locked(ctx, role, func(c *cell) error {
			look := shared
			if c.record.Saved.After(taken.Sessions().Clock.Wall) {
				look = w.observer(w.Machine.Snapshot()) // The shared one has missed what another swarph did.
			}
			v := c.inspect(ctx, look)
			result.Report = c.report(v)
			if c.recordErr != nil {
				return c.recordErr
			}
			return c.commit(rule.Judged{Verdict: v, DryRun: true})
		})
		return result
	})
}
